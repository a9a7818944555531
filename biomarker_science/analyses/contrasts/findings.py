"""The classifier, once for each contrast and model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pkgutil import resolve_name
from typing import Any

import numpy as np

from biomarker_science.analyses import bias
from biomarker_science.analyses.classifier import findings as classifier
from biomarker_science.analyses.classifier import gather, words
from biomarker_science.analyses.contrasts.choosing import chosen, none_can_run
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import ClassifierSettings, ContrastsSettings
from biomarker_science.analyses.settings.contrasts import Contrast
from biomarker_science.design.differences import holm
from biomarker_science.executor import Executor, R, Work, unit_rng
from biomarker_science.learning import engine
from biomarker_science.refusal import Refusal

_resolved = cache(resolve_name)


def _as_alone(shared: dict[str, Any], unit: tuple[int, Any], rng: np.random.Generator) -> Any:
    alone = unit_rng(shared["seed"], shared["name"], unit[0])
    return _resolved(shared["function"])(shared["shared"], unit[1], alone)


@dataclass(frozen=True)
class Within:
    """Maps need names of their own, and a name seeds its units. These keep the unprefixed seeds."""

    executor: Executor
    prefix: str
    seed: int

    def map(self, name: str, function: Work[R], shared: Any, units: Sequence[Any]) -> list[R]:
        path = f"{function.__module__}:{function.__qualname__}"
        wrapped = {"seed": self.seed, "name": name, "function": path, "shared": shared}
        return self.executor.map(f"{self.prefix}{name}", _as_alone, wrapped, [*enumerate(units)])


@dataclass(frozen=True)
class Row:
    """`summary` is the classifier's own."""

    contrast: Contrast
    settings: ClassifierSettings
    summary: dict[str, Any]
    notes: list[str]
    method: str

    @property
    def model(self) -> str:
        return self.settings.model[0]


@dataclass(frozen=True)
class Findings:
    settings: ContrastsSettings
    rows: list[Row] = field(default_factory=list)
    not_run: list[tuple[Contrast, Refusal]] = field(default_factory=list)
    # By contrast: the audit's finding, where a field could be what a model measures.
    biased: dict[str, str] = field(default_factory=dict)

    @property
    def tests(self) -> int:
        return sum(row.summary["permutation_p"] is not None for row in self.rows)

    def adjusted(self) -> list[float | None]:
        """Each row's p by Holm's method, which holds however the rows depend on each other."""
        raw = [row.summary["permutation_p"] for row in self.rows]
        raised = iter(holm([p for p in raw if p is not None]).tolist())
        # Rounded, so that 12 times 1/240 is 0.05 and no more.
        return [None if p is None else round(next(raised), 12) for p in raw]


def find(data: Dataset, settings: ContrastsSettings, executor: Executor) -> Findings:
    contrasts, found = chosen(data, settings), Findings(settings)
    for number, contrast in enumerate(contrasts, 1):
        each = [settings.of_row(contrast, model, len(contrasts)) for model in settings.model]
        try:
            gathered = gather(data, each[0])
            for own in each:
                engine.require_enough(gathered.people, own.resampling())
        except Refusal as refusal:
            found.not_run.append((contrast, refusal))
            continue
        within = Within(executor, f"Contrast {number} of {len(contrasts)}, ", settings.seed)
        for own in each:
            alone = classifier.find(gathered, own, within)
            method = alone.first.learner.method(own.options())
            found.rows.append(Row(contrast, own, alone.summary(), words.notes(alone), method))
            cohort, inputs = gathered.cohort, gathered.features.names
            score = alone.first.held_out[cohort.participant]
            audit = bias.audit(cohort, own, within, score, "the held-out score", besides=inputs)
            if audit.is_grave and audit.note:
                found.biased.setdefault(str(contrast), audit.note)
    if not found.rows:
        raise none_can_run(found.not_run)
    return found
