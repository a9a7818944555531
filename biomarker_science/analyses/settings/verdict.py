from typing import Annotated, Any, Literal

from pydantic import Field

from biomarker_science.analyses.settings.common import OutcomeSettings

# With a feature step, in place of any of the rules below.
COMBINED = "The {} of their features gets one score"
REPLICATES = {
    "majority": "The call of most of them; a tie is indeterminate",
    "mean": "The call of their mean",
    "any_positive": "Positive if any is",
    "all_positive": "Positive only if all are",
    "first": "The call of the first that has one",
}
INDETERMINATE = {
    "exclude": "Left out, and counted",
    "wrong": "Counted as wrong",
    "positive": "Counted as positive",
    "negative": "Counted as negative",
}
# The column that a frozen model's scores go into.
SCORE = "model_score"
# A score has to pass its threshold by this much, which is more than any rounding error.
ABOVE = 1e-10
FROZEN_HELP = "On the command line, the model's file."
IndexVisit = Annotated[
    str | None,
    Field(
        max_length=100,
        title="Index visit",
        description="Each participant counts once, at the visit of this name. By default, at "
        "their earliest.",
    ),
]


def dictated(sha256: str, threshold: float) -> dict[str, Any]:
    """The settings that follow from putting a frozen model on trial."""
    return {"frozen": sha256, "marker": SCORE, "direction": "higher", "threshold": threshold}


class CallSettings(OutcomeSettings):
    """What gives each participant one call."""

    marker: str = Field(
        min_length=1,
        title="Marker",
        description="The result that is on trial.",
        json_schema_extra={"choose": "marker"},
    )
    direction: Literal["higher", "lower"] = Field(
        default="higher",
        title="Direction",
        description="Whether higher or lower values point to a case.",
    )
    threshold: float = Field(
        title="Threshold", description="A result at or beyond this is positive."
    )
    visit: IndexVisit = None
    replicates: Literal["majority", "mean", "any_positive", "all_positive", "first"] = Field(
        default="majority",
        title="Replicates",
        description="How a visit's several results become one. Those with no call are passed over.",
        json_schema_extra={"labels": dict(REPLICATES)},
    )
    frozen: str | None = Field(
        default=None,
        title="Frozen model",
        description=f"{FROZEN_HELP} It takes the place of marker, direction and threshold.",
    )


class VerdictSettings(CallSettings):
    min_sensitivity: float = Field(
        gt=0,
        lt=1,
        title="Least acceptable sensitivity",
        description="What the lower bound has to clear: 0.7 for 70%.",
    )
    min_specificity: float = Field(
        gt=0,
        lt=1,
        title="Least acceptable specificity",
        description="What the lower bound has to clear: 0.7 for 70%.",
    )
    indeterminate: Literal["exclude", "wrong", "positive", "negative"] = Field(
        default="exclude",
        title="Indeterminate results",
        description="The worst case, with all of them wrong, is always shown beside the verdict.",
        json_schema_extra={"labels": dict(INDETERMINATE)},
    )
    bound: float = Field(
        default=0.975,
        ge=0.8,
        le=0.9995,
        title="Confidence of each bound",
        description="One-sided and exact (Clopper-Pearson): 0.975 for 97.5%.",
        json_schema_extra={"advanced": True},
    )
