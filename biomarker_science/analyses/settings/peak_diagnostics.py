from typing import Annotated, Literal

from pydantic import Field

from biomarker_science.analyses.settings.common import OutcomeSettings
from biomarker_science.analyses.settings.features import Features
from biomarker_science.analyses.settings.verdict import FROZEN_HELP, IndexVisit

MOST_MAPS = 8
# The column that tells two rounds apart in one table, and the training round's name in it.
ROUND, TRAINING = "round", "training"


class PeakErrorsSettings(OutcomeSettings):
    best_peaks: int = Field(
        default=96,
        ge=1,
        le=1000,
        title="Peaks",
        description="How many to follow: those with the lowest error in the training round.",
    )
    thresholds: Literal["training", "refitted"] = Field(
        default="training",
        title="Thresholds in the validation round",
        description="Those of the training round, which is a true test; or refitted at each lab, "
        "which forgives a shift in level but flatters every peak.",
        json_schema_extra={
            "labels": {
                "training": "Fixed on the training round",
                "refitted": "Refitted at each lab",
            }
        },
    )
    round_column: str = Field(
        default=ROUND,
        title="Round column",
        description="Says which of the two rounds a row is from.",
        json_schema_extra={"choose": "column"},
    )
    training: str = Field(
        default=TRAINING,
        title="Training round",
        description="Its name in the round column. The other rows are the validation round.",
    )
    features: Features = []
    frozen: str | None = Field(
        default=None,
        title="Frozen model",
        description=f"Its features are the candidates, unless some are named. {FROZEN_HELP}",
    )
    visit: IndexVisit = None
    permutations: int = Field(
        default=2000,
        ge=99,
        le=20_000,
        title="Permutations",
        description="How often the validation round's outcomes are shuffled, to see how many peaks "
        "keep their direction by chance.",
        json_schema_extra={"advanced": True},
    )


class HeatMapsSettings(OutcomeSettings):
    frozen: str | None = Field(
        default=None, title="Frozen model", description="Whose peaks to show, unless masses are."
    )
    around: list[Annotated[float, Field(gt=0)]] = Field(
        default=[],
        max_length=MOST_MAPS,
        title="Masses",
        description="The m/z values to show, in place of a model's peaks.",
    )
    best_peaks: int = Field(
        default=4, ge=1, le=MOST_MAPS, title="Peaks", description="How many of a model's to show."
    )
    span: float = Field(
        default=1.5,
        ge=0.3,
        le=10,
        title="Span (%)",
        description="How far a map reaches on each side of its peak, as a percent of the mass.",
        json_schema_extra={"advanced": True},
    )
    visit: IndexVisit = None
