from typing import Literal

from pydantic import Field

from biomarker_science.analyses.settings.common import (
    Confidence,
    Settings,
)
from biomarker_science.msa.settings import default_panel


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
