from typing import Any, Literal

from pydantic import Field, field_validator

from biomarker_science.analyses.settings.common import OutcomeSettings
from biomarker_science.analyses.settings.features import Features
from biomarker_science.learning.design import Design
from biomarker_science.learning.models import MODELS

ModelName = Literal[
    "elastic_net",
    "pls_da",
    "svm",
    "random_forest",
    "xgboost",
    "four_stage",
    "stacking",
    "boosted_logistic",
    "signature",
]


class PeopleSettings(OutcomeSettings):
    """How samples become a row of features for each participant."""

    features: Features = []
    covariates: list[str] = Field(
        default=[],
        max_length=50,
        title="Clinical covariates",
        description="Numeric facts about a participant, such as age, to use beside the features.",
        json_schema_extra={"choose": "marker"},
    )
    blanks: Literal["median", "zero"] = Field(
        default="median",
        title="A blank feature counts as",
        description="For 0/1 calls, 0 means that an unusable marker is not a positive one.",
        json_schema_extra={
            "advanced": True,
            "labels": {"median": "The training part's median", "zero": "0"},
        },
    )
    keep_uneven_blanks: bool = Field(
        default=False,
        title="Keep features that are blank more often in one class",
        description="A model can tell the outcome from such blanks alone. Keep them only if the "
        "disease causes the blanks, and not the way that samples were chosen or run.",
        json_schema_extra={"advanced": True},
    )
    exclude_unusable: int | None = Field(
        default=None,
        ge=1,
        title="Leave out samples with this many unusable markers",
        description="Or with more. A blank feature is unusable, as a homozygous or non-evaluable "
        "MSA marker is. The published MSA study used 5. The samples are counted.",
        json_schema_extra={"advanced": True},
    )

    @field_validator("covariates")
    @classmethod
    def _each_covariate_once(cls, names: list[str]) -> list[str]:
        return list(dict.fromkeys(names))


class ClassifierSettings(PeopleSettings):
    model: list[ModelName] = Field(
        default=["elastic_net"],
        min_length=1,
        title="Models",
        description="Several are compared on the same splits. The first is the headline.",
        json_schema_extra={"labels": {name: model.title for name, model in MODELS.items()}},
    )
    design: Literal["splits", "by_site"] = Field(
        default="splits",
        title="Test on",
        description="Leaving out a site at a time shows whether a model travels.",
        json_schema_extra={
            "labels": {"splits": "Repeated random splits", "by_site": "Each site in turn"}
        },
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
    test_share: float = Field(
        default=0.3,
        ge=0.05,
        le=0.5,
        title="Share held out",
        description="Of each class, in a random split.",
        json_schema_extra={"advanced": True},
    )
    prevalence: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        title="Prevalence",
        description="For the plot's predictive values: 0.05 for 5%. By default, the sample's own.",
        json_schema_extra={"advanced": True},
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
    most_rounds: int = Field(
        default=20,
        ge=1,
        le=200,
        title="Boosted logistic: most rounds",
        description="Each round adds one feature. Cross-validation chooses how many, up to this.",
        json_schema_extra={"advanced": True},
    )
    markers_kept: Literal["auto", "4", "6", "8", "all"] = Field(
        default="auto",
        title="Four-stage: markers kept",
        description="How many of the most important. By default each training part chooses.",
        json_schema_extra={"advanced": True},
    )
    published_order: bool = Field(
        default=False,
        title="Four-stage: measure the published order's optimism",
        description="Also removes outliers and chooses markers before splitting, and shows how "
        "much that flatters the model. It never changes the answer or a frozen model.",
        json_schema_extra={"advanced": True},
    )

    @field_validator("model")
    @classmethod
    def _each_once(cls, names: list[str]) -> list[str]:
        return list(dict.fromkeys(names))

    def resampling(self) -> Design:
        models = [MODELS[name] for name in self.model]
        usual = min(model.permutations for model in models)
        return Design(
            splits=self.splits or min(model.splits for model in models),
            permutations=usual if self.permutations is None else self.permutations,
            test_share=self.test_share,
            seed=self.seed,
            by_site=self.design == "by_site",
        )

    def options(self) -> dict[str, Any]:
        """What a learner is given. The list of features can be long, and it needs none."""
        return self.model_dump(exclude={"features"})
