from typing import Literal

from pydantic import Field

from biomarker_science.analyses.settings.breakdown import BreakdownSettings
from biomarker_science.analyses.settings.common import (
    Confidence,
    Interval,
    OutcomeSettings,
    Resamples,
)


class AccuracySettings(BreakdownSettings, OutcomeSettings):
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
