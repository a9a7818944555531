"""Each analysis's settings. Forms, the API schema and the command line are made from these.

Settings are flat: scalars, Literals and lists of text. `choose` says where a form finds a field's
choices: among the columns, the numeric columns (`marker`) or the outcome groups.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from biomarker_science.msa.settings import default_panel

Confidence = Annotated[
    float,
    Field(
        ge=0.5,
        le=0.999,
        title="Confidence level",
        description="Of every two-sided interval: 0.95 for 95%.",
    ),
]
Interval = Annotated[
    Literal["exact", "wilson"],
    Field(
        title="Interval for proportions",
        description="Exact (Clopper-Pearson), or Wilson's score interval, which is narrower.",
    ),
]
Resamples = Annotated[
    int,
    Field(
        ge=200,
        le=100_000,
        title="Resamples",
        description="How often participants are resampled, when some have several samples.",
    ),
]


class Settings(BaseModel):
    """What every analysis takes."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
    )

    participant: str | None = Field(
        default=None,
        title="Participant column",
        description="Says which rows are one person's. By default, a column named participant, "
        "patient, subject, id or sample.",
        json_schema_extra={"choose": "column"},
    )
    where: list[str] = Field(
        default=[],
        title="Row filters",
        description="Keep only the rows that pass every filter, such as collected>=1996-01-01, "
        "age<70 or site=North|South. The rows left out are counted.",
    )
    seed: int = Field(
        default=1,
        ge=0,
        lt=2**31,
        title="Seed",
        description="The same seed gives the same resamples, and so the same numbers.",
    )


class OutcomeSettings(Settings):
    """What every analysis of cases against controls takes."""

    outcome: str = Field(
        default="outcome",
        title="Outcome column",
        description="The reference outcome. A blank is pending, and is counted as left out.",
        json_schema_extra={"choose": "column"},
    )
    case: list[str] = Field(
        min_length=1,
        title="Cases",
        description="The outcome groups that the test should call positive.",
        json_schema_extra={"choose": "group"},
    )
    control: list[str] = Field(
        default=[],
        title="Controls",
        description="The outcome groups that it should call negative. By default, all the others.",
        json_schema_extra={"choose": "group"},
    )
    site: str | None = Field(
        default=None,
        title="Site column",
        description="Where each sample was collected. By default, a column named site.",
        json_schema_extra={"choose": "column"},
    )


class AccuracySettings(OutcomeSettings):
    marker: str = Field(
        min_length=1,
        title="Marker",
        description="The numeric result to judge. A blank is an indeterminate result.",
        json_schema_extra={"choose": "marker"},
    )
    direction: Literal["higher", "lower"] = Field(
        default="higher",
        title="Direction",
        description="Whether higher or lower values point to a case. Never chosen from the data.",
    )
    threshold: float | None = Field(
        default=None,
        title="Threshold",
        description="A result at or beyond this is positive. Without one there is no 2×2 table.",
    )
    prevalence: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        title="Prevalence",
        description="The share of cases among those who would be tested: 0.05 for 5%. By default, "
        "predictive values are at the sample's own prevalence.",
    )
    confidence: Confidence = 0.95
    interval: Interval = "exact"
    resamples: Resamples = 2000


class AgreementSettings(Settings):
    marker: str | None = Field(
        default=None,
        title="Headline marker",
        description="The marker whose calls are compared in full; the others get a line each. "
        "Needed when the table holds several.",
        json_schema_extra={"choose": "marker"},
    )
    replicates: Literal["unanimous", "majority", "any_positive"] = Field(
        default="unanimous",
        title="Replicates within a lab",
        description="How a lab's repeated calls on a sample become one: they must all agree "
        "(unanimous), most must (majority), or one positive is enough (any_positive).",
    )
    confidence: Confidence = 0.95
    interval: Interval = "exact"
    resamples: Resamples = 2000


class CutoffsSettings(Settings):
    outcome: str = Field(
        default="outcome",
        title="Outcome column",
        description="The reference outcome, which says who is healthy.",
        json_schema_extra={"choose": "column"},
    )
    control: list[str] = Field(
        min_length=1,
        title="Healthy groups",
        description="The outcome groups whose blood and urine should not differ.",
        json_schema_extra={"choose": "group"},
    )
    method: Literal["log_sd", "sd", "percentile"] = Field(
        default="log_sd",
        title="Method",
        description="On the log scale the loss of either allele counts alike. Percentiles assume "
        "no shape, but need many more pairs.",
        json_schema_extra={
            "labels": {
                "log_sd": "Mean ± k SD of the log ratio",
                "sd": "Mean ± k SD of the ratio",
                "percentile": "Percentiles",
            }
        },
    )
    k: float = Field(
        default=3,
        ge=1,
        le=10,
        title="k",
        description="How many standard deviations each limit lies from the mean.",
    )
    percentile: float = Field(
        default=2.5,
        ge=0.01,
        le=25,
        title="Lower percentile",
        description="For percentiles: 2.5 puts the limits at the 2.5th and the 97.5th.",
    )
    min_pairs: int = Field(
        default=20,
        ge=10,
        le=100_000,
        title="Ratios needed",
        description="A marker with fewer measured ratios gets no new limits.",
    )
    markers: list[str] = Field(
        default=[marker.name for marker in default_panel()],
        min_length=1,
        title="Markers",
        description="The columns of ratios. In the portal, always the round's panel.",
        json_schema_extra={"choose": "marker"},
    )
    current: list[str] = Field(
        default=[f"{m.name}:{m.lower}:{m.upper}" for m in default_panel()],
        title="Current limits",
        description="Each as marker:lower:upper. In the portal, always the round's own.",
    )
    confidence: Confidence = 0.95
