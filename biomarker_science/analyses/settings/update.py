from typing import Annotated, Literal

from pydantic import Field

from biomarker_science.analyses.settings.common import Confidence, OutcomeSettings
from biomarker_science.analyses.settings.verdict import FROZEN_HELP, IndexVisit

UPDATES = {
    "keep": "Keep as frozen",
    "intercept": "New intercept",
    "recalibrate": "Recalibrate (intercept and slope)",
    "refit": "Refit every coefficient",
}
Share = Annotated[float, Field(gt=0, lt=1)]


class UpdateSettings(OutcomeSettings):
    frozen: str = Field(min_length=1, title="Frozen model", description=FROZEN_HELP)
    existing: list[str] = Field(
        default=[],
        max_length=10,
        title="Existing tests",
        description="What is already in use, such as FIT or CA19-9, as numbers or as positive and "
        "negative. The report tells what the model adds to them together.",
        json_schema_extra={"choose": "column"},
    )
    existing_model: str | None = Field(
        default=None,
        title="Existing model",
        description=f"Another frozen model, to which this one should add. {FROZEN_HELP}",
    )
    prevalence: Share | None = Field(
        default=None,
        title="Prevalence",
        description="For net benefit: the share of cases among those who would be tested, 0.05 "
        "for 5%. Without it the sample's own is taken, and a case-control cohort has none.",
    )
    method: Literal["closed_test", "intercept", "recalibrate", "refit"] = Field(
        default="closed_test",
        title="Update",
        description="The closed test picks the least change that the data call for.",
        json_schema_extra={
            "labels": {"closed_test": "As the closed test chooses", **UPDATES},
            "advanced": True,
        },
    )
    alpha: float = Field(
        default=0.05,
        gt=0,
        le=0.5,
        title="Level of the closed test",
        description="The chance of changing more than is needed.",
        json_schema_extra={"advanced": True},
    )
    positive_above: Share | None = Field(
        default=None,
        title="Updated threshold",
        description="The updated risk above which a result is positive: 0.2 for 20%. By default "
        "the old threshold is carried over, so that as many are positive as before.",
        json_schema_extra={"advanced": True},
    )
    test_positive: list[str] = Field(
        default=[],
        title="Values that count as positive",
        description="For an existing test with words other than the usual ones, such as atypical.",
        json_schema_extra={"advanced": True},
    )
    existing_scale: Literal["auto", "as_is"] = Field(
        default="auto",
        title="Scale of existing tests",
        description="A skewed test fits badly as it is, which would flatter the model.",
        json_schema_extra={
            "labels": {"auto": "Logarithms of those that are skewed", "as_is": "As they are"},
            "advanced": True,
        },
    )
    visit: IndexVisit = None
    confidence: Confidence = 0.95
    resamples: int = Field(
        default=1000,
        ge=200,
        le=20_000,
        title="Resamples",
        description="For the optimism and the intervals of the added value.",
        json_schema_extra={"advanced": True},
    )
