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
        description="The share of cases among those who would be tested: 0.05 for 5%. Without it, "
        "predictive values are the sample's own, and a case-control cohort has none.",
    )
    compare: list[str] = Field(
        default=[],
        max_length=5,
        title="Other markers",
        description="Their AUCs are compared with the marker's, on the samples that have both.",
        json_schema_extra={"choose": "marker", "advanced": True},
    )
    opposite: list[str] = Field(
        default=[],
        title="Other markers that point the opposite way",
        description="The rest are taken to have the marker's direction.",
        json_schema_extra={"choose": "marker", "advanced": True},
    )
    test: list[str] = Field(
        default=[],
        max_length=4,
        title="Qualitative tests",
        description="Columns of positive and negative, such as cytology or a visual reading. Each "
        "is drawn on both curves, matched to a threshold, and compared with the marker.",
        json_schema_extra={"choose": "column"},
    )
    test_positive: list[str] = Field(
        default=[],
        title="Other values of those tests that count as positive",
        description="Needed when a test has other values than positive and negative, such as "
        "atypical or suspicious. The rest count as negative. If all do, write positive.",
        json_schema_extra={"advanced": True},
    )
    at_sensitivity: float = Field(
        default=0.9,
        gt=0,
        le=1,
        title="Sensitivity to aim for",
        description="The report finds the most specific threshold that reaches it: 0.9 for 90%.",
        json_schema_extra={"advanced": True},
    )
    at_specificity: float = Field(
        default=0.9,
        gt=0,
        le=1,
        title="Specificity to aim for",
        description="The report finds the most sensitive threshold that reaches it: 0.9 for 90%.",
        json_schema_extra={"advanced": True},
    )
    partial_from: float = Field(
        default=0.8,
        ge=0,
        lt=1,
        title="Partial AUC from specificity",
        description="The partial AUC covers specificities from this to 1.",
        json_schema_extra={"advanced": True},
    )
    confidence: Confidence = 0.95
    interval: Interval = "exact"
    resamples: Resamples = 2000
