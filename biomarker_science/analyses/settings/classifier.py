from typing import Literal

from pydantic import Field

from biomarker_science.analyses.settings.common import OutcomeSettings
from biomarker_science.learning.models import MODELS

ModelName = Literal[
    "elastic_net", "pls_da", "svm", "random_forest", "xgboost", "four_stage", "stacking"
]


class ClassifierSettings(OutcomeSettings):
    model: list[ModelName] = Field(
        default=["elastic_net"],
        min_length=1,
        title="Models",
        description="Several are compared on the same splits. The first is the headline.",
        json_schema_extra={"labels": {name: model.title for name, model in MODELS.items()}},
    )
    splits: int | None = Field(
        default=None,
        ge=1,
        le=1000,
        title="Splits",
        description="How often participants are split into a training and a test part. By "
        "default, as many as suit the slowest model.",
    )
    permutations: int | None = Field(
        default=None,
        ge=0,
        le=10_000,
        title="Permutations",
        description="How often outcomes are shuffled within site and everything is repeated. "
        "0 skips the test.",
    )
    tuning: Literal["kfold", "loo"] = Field(
        default="kfold",
        title="Tuning",
        description="How a model's settings are chosen inside each training part.",
        json_schema_extra={"labels": {"kfold": "k-fold", "loo": "Leave-one-out"}},
    )
    folds: int = Field(
        default=5,
        ge=2,
        le=20,
        title="Folds",
        description="For k-fold tuning.",
        json_schema_extra={"advanced": True},
    )
    scale: Literal["auto", "sd", "none"] = Field(
        default="auto",
        title="Scaling",
        description="Whether features are divided by their SD in the training part. By default "
        "they are, unless there are more features than participants.",
        json_schema_extra={"advanced": True},
    )
