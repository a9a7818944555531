import re
from typing import Any, NamedTuple

from pydantic import Field, field_validator
from pydantic.fields import FieldInfo

from biomarker_science.analyses.settings.classifier import ClassifierSettings, ModelName

MOST_CONTRASTS = 24
ALPHA = 0.05
# One fit of any other model takes as long as dozens of theirs.
QUICK_MODELS = frozenset({"elastic_net", "pls_da", "svm"})
QUICK_SPLITS, SLOW_SPLITS = 50, 10
FEWEST_QUICK_PERMUTATIONS = 99
_AGAINST = re.compile(r"\s+(?:vs\.?|versus|against)\s+", re.IGNORECASE)


class Contrast(NamedTuple):
    case: list[str]
    control: list[str]

    def __str__(self) -> str:
        return " vs ".join(" + ".join(side) for side in self)


def parse(text: str) -> Contrast:
    sides = [[name.strip() for name in side.split("|")] for side in _AGAINST.split(text)]
    if len(sides) != 2 or not all(map(all, sides)):
        raise ValueError(
            f'"{text}" is not a contrast. Write the cases, vs, and the controls, with | between '
            "groups: early|late vs healthy."
        )
    return Contrast(*sides)


def _as_in_classifier(name: str, **changes: Any) -> Any:
    return FieldInfo.merge_field_infos(ClassifierSettings.model_fields[name], **changes)


class ContrastsSettings(ClassifierSettings):
    case: list[str] = Field(
        default=[],
        title="Cases",
        description="The outcome groups that count together as cases.",
        json_schema_extra={"choose": "group"},
    )
    control: list[str] = Field(
        default=[],
        title="Controls",
        description="The cases are set against each of these, and against all together. By "
        "default, all the other groups.",
        json_schema_extra={"choose": "group"},
    )
    contrasts: list[str] = Field(
        default=[],
        max_length=MOST_CONTRASTS,
        title="Contrasts of your own",
        description="In place of those. Cases come first, with | between groups: "
        "early|late vs healthy.",
    )
    model: list[ModelName] = _as_in_classifier(
        "model",
        default=["pls_da", "svm", "random_forest"],
        description="Each is judged on every contrast, on the same splits.",
    )
    splits: int | None = _as_in_classifier(
        "splits",
        description="How often participants are split into a training and a test part. By "
        f"default {SLOW_SPLITS}, or {QUICK_SPLITS} with only PLS-DA, SVM and the elastic net.",
    )
    permutations: int | None = _as_in_classifier(
        "permutations",
        description="How often outcomes are shuffled and everything is repeated. By default, "
        "enough to allow for the number of tests; but beside PLS-DA, SVM or the elastic net, "
        "slower models are not tested. 0 skips the test.",
    )

    @field_validator("contrasts")
    @classmethod
    def _can_be_read(cls, texts: list[str]) -> list[str]:
        for text in texts:
            parse(text)
        return texts

    def of_row(self, contrast: Contrast, model: str, contrasts: int) -> ClassifierSettings:
        """The classifier that gives one row of a table of that many contrasts."""
        # A test with fewer than enough could never pass, and would count against the others.
        tested = QUICK_MODELS.intersection(self.model) or self.model
        usual = permutations_for(contrasts * len(tested)) if model in tested else 0
        if model in QUICK_MODELS:
            usual = max(FEWEST_QUICK_PERMUTATIONS, usual)
        splits = QUICK_SPLITS if QUICK_MODELS.issuperset(self.model) else SLOW_SPLITS
        own = {
            **contrast._asdict(),
            "model": [model],
            "splits": self.splits or splits,
            "permutations": usual if self.permutations is None else self.permutations,
        }
        shared = self.model_dump(include=set(ClassifierSettings.model_fields))
        return ClassifierSettings(**shared | own)


def permutations_for(tests: int) -> int:
    """The fewest with which a p can reach ALPHA after allowing for that many tests."""
    return round(tests / ALPHA) - 1
