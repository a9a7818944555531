from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, field_validator

from biomarker_science.analyses.settings.classifier import PeopleSettings
from biomarker_science.learning.design import Design
from biomarker_science.learning.signature.options import Plan, SearchOptions

# The most of these that fit in the time. Each can give a p of exactly 0.05.
PERMUTATIONS = (99, 39, 19)
# Half of what two cores give in ten minutes, since the estimate is rough.
CORE_SECONDS = 600


class SignatureSettings(SearchOptions, PeopleSettings):
    covariates: list[str] = Field(
        default=[],
        max_length=50,
        title="Clinical covariates",
        description="Numeric facts about a participant, such as age. They are in every signature.",
        json_schema_extra={"choose": "marker", "advanced": True},
    )
    penalties: list[Annotated[float, Field(ge=0, le=1e9)]] = Field(
        default=[],
        max_length=50,
        title="Penalties",
        description="The values to choose among, beside 0. By default, a grid from 0 to 4,096.",
        json_schema_extra={"advanced": True},
    )
    folds: int = Field(
        default=5,
        ge=2,
        le=20,
        title="Folds",
        description="Of the cross-validation. Each is held out in turn from the whole search.",
        json_schema_extra={"advanced": True},
    )
    repeats: int = Field(
        default=10,
        ge=1,
        le=100,
        title="Repeats",
        description="How often the cross-validation is run, each time with new folds.",
        json_schema_extra={"advanced": True},
    )
    permutations: int | None = Field(
        default=None,
        ge=0,
        le=10_000,
        title="Permutations",
        description="How often outcomes are shuffled within site, to test against chance. By "
        "default 99, or fewer if the analysis would pass ten minutes. 0 skips the test.",
        json_schema_extra={"advanced": True},
    )
    bootstrap: int = Field(
        default=0,
        ge=0,
        le=10_000,
        title="Bootstrap resamples",
        description="Also corrects the apparent AUC for optimism; 200 is usual. Only with no "
        "search, for features that were named before the outcomes were seen.",
        json_schema_extra={"advanced": True},
    )

    @field_validator("bootstrap")
    @classmethod
    def _only_without_a_search(cls, resamples: int, info: ValidationInfo) -> int:
        if resamples and info.data.get("search", "fixed") != "fixed":
            raise ValueError(
                "After a search the bootstrap leaves much of the optimism in, and finds a signal "
                "in pure noise: most of a resample's test rows also chose its features. Use the "
                "cross-validated AUC, or fix the predictors with search=fixed."
            )
        return resamples

    @property
    def model(self) -> list[str]:
        return ["signature"]

    def resampling(self) -> Design:
        """Of `settled` settings."""
        splits, permutations = self.folds * self.repeats, self.permutations or 0
        return Design(splits, permutations, 1 / self.folds, self.seed, folds=self.folds)

    def options(self, features: int = 0) -> dict[str, Any]:
        """For the learner, on a table of that width. Its last columns are the covariates."""
        first = max(features - len(self.covariates), 0)
        options = self.model_dump(include={*SearchOptions.model_fields})
        options |= {"always": [first + place for place in range(len(self.covariates))]}
        return (
            options | ({"penalties": self.penalties} if self.penalties else {}) | {"scale": "none"}
        )

    def settled(self, people: int, features: int) -> Self:
        """With its number of permutations. Refuses a search that is too large."""
        options = self.options(features)
        Plan.of(options).require_feasible(features)
        if self.permutations is not None:
            return self
        for count in (*PERMUTATIONS, 0):
            settled = self.model_copy(update={"permutations": count})
            if (
                settled.resampling().seconds("signature", people, features, 1, options)
                < CORE_SECONDS
            ):
                break
        return settled
