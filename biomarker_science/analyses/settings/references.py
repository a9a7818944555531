from typing import Any, Literal

from pydantic import Field

from biomarker_science.analyses.settings.common import OutcomeSettings
from biomarker_science.analyses.settings.features import Features
from biomarker_science.analyses.settings.screening import Compare

ADVANCED: dict[str, Any] = {"advanced": True}


class ReferencesSettings(OutcomeSettings):
    case: list[str] = Field(
        default=[],
        title="Cases",
        description="With none, every sample is used and each outcome group stands apart.",
        json_schema_extra={"choose": "group"},
    )
    control: list[str] = Field(
        default=[],
        title="Controls",
        description="The outcome groups to set against the cases. By default, all the others.",
        json_schema_extra={"choose": "group"},
    )
    compare: Compare = "cases"
    features: Features = []
    values: Literal["cq", "quantity"] = Field(
        default="cq",
        title="Values",
        description="Cq values, or relative quantities on a linear scale.",
    )
    detection_limit: float = Field(
        default=35,
        gt=0,
        title="Detection limit",
        description="A Cq at or above it is a non-detect.",
    )
    spike_ins: list[str] = Field(
        default=[],
        title="Spike-ins",
        description="Left out altogether, as are those with a usual name such as cel-miR-39.",
    )
    haemolysis_affected: list[str] = Field(
        default=[], title="Affected by haemolysis", description="These are no candidates."
    )
    most_references: int = Field(
        default=6, ge=2, le=20, title="Most references", description="The largest set to try."
    )
    alpha: float = Field(
        default=0.05,
        gt=0,
        le=0.5,
        title="Significance level",
        description="A miRNA differs between groups if its unadjusted p-value is below this.",
        json_schema_extra=ADVANCED,
    )
    steadiest: float = Field(
        default=0.2,
        gt=0,
        le=1,
        title="Steadiest share",
        description="Only this share of the candidates, those that vary least, may be chosen.",
        json_schema_extra=ADVANCED,
    )
    correlation: float = Field(
        default=0.8,
        gt=0,
        le=1,
        title="Highest correlation",
        description="Of two candidates with a higher rank correlation, only the better is kept.",
        json_schema_extra=ADVANCED,
    )
    kappa_slack: float = Field(
        default=0.02,
        ge=0,
        le=0.5,
        title="Kappa given up",
        description="A smaller set is preferred if its kappa is within this of the best.",
        json_schema_extra=ADVANCED,
    )
    close_enough: float = Field(
        default=0.15,
        gt=0,
        title="Close enough (cycles)",
        description="Where kappa cannot decide, the smallest set is chosen whose mean follows the "
        "global mean with this SD or less.",
        json_schema_extra=ADVANCED,
    )
