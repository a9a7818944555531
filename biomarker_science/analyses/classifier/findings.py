"""Each model's performance on people whom it had not seen."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from biomarker_science.analyses import bias
from biomarker_science.analyses.classifier.people import Gathered
from biomarker_science.analyses.settings import ClassifierSettings
from biomarker_science.analyses.settings.classifier import PeopleSettings
from biomarker_science.executor import Executor
from biomarker_science.learning import engine, preparing
from biomarker_science.learning.design import Design
from biomarker_science.learning.engine import Evaluation, People
from biomarker_science.learning.learner import Learner
from biomarker_science.learning.models import MODELS, learner
from biomarker_science.report import Figure, Table

SPREAD = (2.5, 97.5)


class Spread(NamedTuple):
    """A measure's mean over splits, and the range that holds 95% of them. No interval."""

    mean: float
    low: float | None
    high: float | None


def spread(values: np.ndarray) -> Spread:
    values = values[~np.isnan(values)]
    low, high = np.percentile(values, SPREAD).tolist() if len(values) > 1 else (None, None)
    return Spread(float(values.mean()), low, high)


def _share(hit: np.ndarray, among: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return (hit & among).sum(axis=1) / among.sum(axis=1)


def by_split(scores: np.ndarray, y: np.ndarray, threshold: float) -> dict[str, np.ndarray]:
    """NaN where a test part lacks the class that a measure needs."""
    tested, right = ~np.isnan(scores), (scores > threshold) == y
    # The guess is made from the training part too. With equal classes it is "control".
    guess = _share(y, ~tested)[:, None] > 0.5
    return {
        "auc": np.array([engine.area(s[t], y[t]) for s, t in zip(scores, tested, strict=True)]),
        "accuracy": _share(right, tested),
        "guessing_accuracy": _share(guess == y, tested),
        "sensitivity": _share(right, tested & y),
        "specificity": _share(right, tested & ~y),
    }


@dataclass(frozen=True)
class Judged:
    name: str
    evaluation: Evaluation
    y: np.ndarray

    @property
    def title(self) -> str:
        return MODELS[self.name].title

    @property
    def learner(self) -> Learner:
        return learner(self.name)

    @cached_property
    def splits(self) -> dict[str, np.ndarray]:
        return by_split(self.evaluation.scores, self.y, self.learner.threshold)

    @cached_property
    def measures(self) -> dict[str, Spread]:
        return {name: spread(values) for name, values in self.splits.items()}

    def once_each(self) -> tuple[np.ndarray, np.ndarray]:
        """A held-out score and the outcome of each participant who has one.

        It is their first: a mean over splits is less extreme than any one model's score.
        """
        scores = self.evaluation.scores
        first = scores[(~np.isnan(scores)).argmax(axis=0), np.arange(scores.shape[1])]
        return first[~np.isnan(first)], self.y[~np.isnan(first)]

    @property
    def held_out(self) -> np.ndarray:
        """Each participant's mean score over the splits that tested them; NaN if none did."""
        scores = self.evaluation.scores
        with np.errstate(invalid="ignore"):
            return np.nansum(scores, axis=0) / (~np.isnan(scores)).sum(axis=0)


@dataclass(frozen=True)
class Resampled:
    """Models on the same splits of the same people."""

    settings: PeopleSettings
    gathered: Gathered
    design: Design
    models: list[Judged]

    @property
    def people(self) -> People:
        return self.gathered.people

    @property
    def first(self) -> Judged:
        return self.models[0]

    @property
    def part(self) -> str:
        return "site" if self.design.by_site else "fold" if self.design.folds else "split"

    def audit(self, executor: Executor) -> bias.Audit:
        """Of the first model's held-out scores, and of the features."""
        cohort, label = self.gathered.cohort, "the held-out score"
        score, features = self.first.held_out[cohort.participant], self.gathered.features
        return bias.audit(cohort, self.settings, executor, score, label, features=features)


@dataclass(frozen=True)
class Findings(Resampled):
    settings: ClassifierSettings

    def summary(self) -> dict[str, float | None]:
        first, y = self.first, self.people.y
        shuffled = first.evaluation.shuffled
        found: dict[str, float | None] = {}
        for name, (mean, low, high) in first.measures.items():
            found[name] = mean
            if name != "guessing_accuracy":
                found |= {f"{name}_spread_low": low, f"{name}_spread_high": high}
        return found | {
            "permutation_p": first.evaluation.p,
            "shuffled_auc": float(shuffled.mean()) if len(shuffled) else None,
            "splits": len(first.evaluation.auc),
            "permutations": len(shuffled),
            "cases": int(y.sum()),
            "controls": int((~y).sum()),
            "features": len(self.people.features),
            "left_out": sum(self.gathered.cohort.data.excluded.values()),
        }


def find(gathered: Gathered, settings: ClassifierSettings, executor: Executor) -> Findings:
    people, design, options = gathered.people, settings.resampling(), settings.options()
    models = [
        Judged(name, engine.evaluate(name, people, design, options, executor), people.y)
        for name in settings.model
    ]
    return Findings(settings, gathered, design, models)


def _explain(shared: dict[str, Any], name: str, rng: np.random.Generator) -> list[dict[str, Any]]:
    people, options = People(**shared["people"]), shared["options"]
    state, fit = engine.fit_everyone(name, people, options, rng)
    seen = People(**shared["people"] | {"x": preparing.apply(state, people.x)})
    explain = learner(name).explain
    assert explain
    parts = explain(seen, Evaluation(**shared["evaluation"]), fit, options)
    return [part.model_dump(mode="json") for part in parts]


def explained(found: Findings, model: Judged, executor: Executor) -> list[Figure | Table]:
    """The model's own figures and tables, from one more fit on everyone."""
    if not model.learner.explain:
        return []
    shared = {
        "people": vars(found.people),
        "evaluation": vars(model.evaluation),
        "options": found.settings.options(),
    }
    (parts,) = executor.map(f"{model.title}: fit on everyone", _explain, shared, [model.name])
    section = {"section": f"Inside the model: {model.title}"}
    return [(Figure if "plotly" in part else Table)(**part | section) for part in parts]
