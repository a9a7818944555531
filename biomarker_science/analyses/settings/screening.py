from typing import Annotated, Literal

from pydantic import Field

from biomarker_science.analyses.settings.common import Confidence, OutcomeSettings
from biomarker_science.analyses.settings.features import Features

Compare = Annotated[
    Literal["cases", "groups"],
    Field(
        title="Compare",
        description="Cases against controls, or all their outcome groups with each other.",
        json_schema_extra={
            "labels": {"cases": "Cases against controls", "groups": "Each outcome group apart"}
        },
    ),
]


class ScreeningSettings(OutcomeSettings):
    features: Features = []
    compare: Compare = "cases"
    within_site: bool = Field(
        default=False,
        title="Compare within sites",
        description="Compares people only with others from their site, so that a difference "
        "between sites cannot pass for one between groups.",
    )
    false_discovery_rate: float = Field(
        default=0.05,
        gt=0,
        le=0.5,
        title="False-discovery rate",
        description="The share of the hits that may be chance, on average: 0.05 for 5%.",
    )
    effect: Literal["auto", "ratio", "log2", "difference"] = Field(
        default="auto",
        title="Size of a difference",
        description="By default a fold change for qPCR, and for a panel whose values are all above "
        "0; otherwise a difference.",
        json_schema_extra={
            "advanced": True,
            "labels": {
                "auto": "Automatic",
                "ratio": "Fold change of plain values",
                "log2": "Fold change of values that are in log2",
                "difference": "Difference",
            },
        },
    )
    confidence: Confidence = 0.95
