"""What a search takes, its limits, and about how long it runs. Light enough for a web process."""

from collections.abc import Mapping
from math import comb
from typing import Any, Literal

from pydantic import BaseModel, Field

from biomarker_science.refusal import Refusal

PENALTIES = (0, 0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 1024, 4096)
MOST_SUBSETS = 2**18 - 1
MOST_PREDICTORS = 50
# The filter: a signature needs more events per variable than this, and a smaller p than that.
EVENTS_PER_VARIABLE, ALPHA = 3, 0.05
SEARCHES = {
    "all_subsets": "All subsets",
    "r_square": "R-square reduction",
    "backward": "Backward elimination",
    "pairwise": "Largest AUC, pairwise",
    "stepwise": "Largest AUC, stepwise",
    "fixed": "No search: every feature",
}


class SearchOptions(BaseModel):
    """To mix into an analysis's settings."""

    search: Literal["all_subsets", "r_square", "backward", "pairwise", "stepwise", "fixed"] = Field(
        default="all_subsets",
        title="Search",
        description="How the signature is chosen among the candidates.",
        json_schema_extra={"labels": {**SEARCHES}},
    )
    candidates: int = Field(
        default=10,
        ge=1,
        le=MOST_PREDICTORS,
        title="Candidates",
        description="Features are first screened down to this many, by their own AUC. Each one "
        "more doubles the time that all subsets take.",
    )
    largest: int | None = Field(
        default=None,
        ge=1,
        le=MOST_PREDICTORS,
        title="Largest signature",
        description="The most candidates that a signature may hold. By default, any number.",
        json_schema_extra={"advanced": True},
    )
    r_square: float = Field(
        default=0.95,
        ge=0.5,
        le=1,
        title="R-square to keep",
        description="For the R-square reduction: how much of the full model's score must remain.",
        json_schema_extra={"advanced": True},
    )


class Plan(SearchOptions):
    """`always` has the columns that are in every signature, beside the candidates."""

    always: list[int] = []
    penalties: list[float] = Field(default=[*PENALTIES], min_length=1)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Plan":
        """Other options are ignored, and a missing one takes its default."""
        return cls.model_validate(dict(options))

    def screened(self, features: int) -> int:
        """How many candidates there are, at most, among this many features in all."""
        free = features - len(set(self.always))
        return free if self.search == "fixed" else min(free, self.candidates)

    def subsets(self, features: int) -> int:
        """How many sets of predictors are fitted, at most."""
        k = self.screened(features)
        if self.search == "all_subsets":
            return max(1, sum(comb(k, size + 1) for size in range(min(k, self.largest or k))))
        return 1 + k * (k + 1) // 2 if self.search == "backward" else 1

    def require_feasible(self, features: int) -> None:
        k = self.screened(features)
        if (size := k + len(set(self.always))) > MOST_PREDICTORS:
            raise Refusal(
                f"The model would start from {size:,} predictors, and the limit is "
                f"{MOST_PREDICTORS}. Choose fewer.",
                field="features" if self.search == "fixed" else "candidates",
            )
        if (subsets := self.subsets(features)) > MOST_SUBSETS:
            raise Refusal(
                f"{k} candidates make {subsets:,} subsets, and the limit is {MOST_SUBSETS:,}. "
                f"Ask for {MOST_SUBSETS.bit_length()} candidates or fewer, set a small largest "
                "signature, or use another search.",
                field="candidates",
            )


def seconds(rows: int, features: int, options: Mapping[str, Any]) -> float:
    """About how long one search takes on one core, screening included."""
    plan = Plan.of(options)
    k = plan.screened(features)
    size = 1 + len(plan.always) + min(k / 2, plan.largest or k)
    fitting = plan.subsets(features) * (1e-5 + 5e-7 * size**2 + rows * (2e-7 + 4e-9 * size**2))
    fitting *= (len(plan.penalties) + 6) / (len(PENALTIES) + 6)
    if plan.search == "r_square":
        fitting += 6e-5 * k * k
    if plan.search in ("pairwise", "stepwise"):
        fitting += (k + len(plan.always)) * (5e-4 + 2e-5 * rows)
    return 3e-3 + 5e-8 * rows * features + fitting
