"""What several analyses take."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Confidence = Annotated[
    float,
    Field(
        ge=0.5,
        le=0.999,
        title="Confidence level",
        description="Of every two-sided interval: 0.95 for 95%.",
        json_schema_extra={"advanced": True},
    ),
]
Interval = Annotated[
    Literal["exact", "wilson"],
    Field(
        title="Interval for proportions",
        description="Exact (Clopper-Pearson), or Wilson's score interval, which is narrower.",
        json_schema_extra={"advanced": True},
    ),
]
Resamples = Annotated[
    int,
    Field(
        ge=200,
        le=100_000,
        title="Resamples",
        description="How often participants are resampled, when some have several samples.",
        json_schema_extra={"advanced": True},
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
        "patient, subject, donor, person or the like; else id or sample.",
        json_schema_extra={"choose": "column"},
    )
    where: list[str] = Field(
        default=[],
        title="Row filters",
        description="Keep only the rows that pass every filter, such as collected>=1996-01-01, "
        "age<70 or site=North|South. The rows left out are counted.",
        json_schema_extra={"advanced": True},
    )
    seed: int = Field(
        default=1,
        ge=0,
        lt=2**31,
        title="Seed",
        description="The same seed gives the same resamples, and so the same numbers.",
        json_schema_extra={"advanced": True},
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
        description="Where each sample was collected. By default, a column named site, "
        "centre, hospital, clinic or the like.",
        json_schema_extra={"choose": "column"},
    )
