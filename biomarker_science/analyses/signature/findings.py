"""The search on everyone, and the same search judged on people whom it had not seen."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from biomarker_science.analyses.classifier import Gathered
from biomarker_science.analyses.classifier.findings import Judged, Resampled
from biomarker_science.analyses.settings import SignatureSettings
from biomarker_science.analyses.settings.signature import PERMUTATIONS
from biomarker_science.analyses.signature import bootstrap
from biomarker_science.analyses.signature.searching import Searched, on_everyone
from biomarker_science.executor import Executor
from biomarker_science.learning import engine
from biomarker_science.learning.signature.judging import Signature
from biomarker_science.stats.calibration import Calibration, calibration

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Findings(Resampled):
    settings: SignatureSettings
    search: Searched
    optimism: float | None
    is_cut_short: bool

    @property
    def is_search(self) -> bool:
        return self.settings.search != "fixed"

    def by_repeat(self, measure: str) -> np.ndarray:
        """Means over folds. Folds' scores are never pooled.

        A model that learned nothing scores lowest in just the fold that holds the most cases.
        """
        return self.first.splits[measure].reshape(-1, self.design.folds).mean(axis=1)

    def spread(self, measure: str) -> tuple[float, float] | tuple[None, None]:
        means = self.by_repeat(measure)
        return (float(means.min()), float(means.max())) if len(means) > 1 else (None, None)

    @cached_property
    def calibration(self) -> Calibration:
        return calibration(*self.first.once_each(), CONFIDENCE)

    @cached_property
    def shares(self) -> np.ndarray:
        """For each feature, the share of training parts whose signature has it."""
        entered = self.first.evaluation.entered
        columns = np.array([column for fold in entered for column in fold], dtype=int)
        return np.bincount(columns, minlength=len(self.people.features)) / len(entered)

    @property
    def corrected_auc(self) -> float | None:
        return None if self.optimism is None else self.search.best.auc - self.optimism

    def labels(self, signature: Signature) -> list[str]:
        return [self.people.features[column] for column in signature.columns]

    def summary(self) -> dict[str, float | None]:
        evaluation, best, y = self.first.evaluation, self.search.best, self.people.y
        low, high = self.spread("auc")
        corrected = {"auc_bootstrap": self.corrected_auc, "optimism": self.optimism}
        return {
            "auc": evaluation.mean_auc,
            "auc_spread_low": low,
            "auc_spread_high": high,
            "auc_apparent": best.auc,
            **({} if self.optimism is None else corrected),
            "permutation_p": evaluation.p,
            "permutations": len(evaluation.shuffled),
            **{name: self.first.measures[name].mean for name in ("sensitivity", "specificity")},
            **self.calibration.summary(),
            "size": len(best.columns),
            "penalty": best.penalty,
            "subsets": self.search.tried,
            "subsets_passing": self.search.passing,
            "cases": int(y.sum()),
            "controls": int((~y).sum()),
            "features": len(self.people.features),
            "left_out": sum(self.gathered.cohort.data.excluded.values()),
        }

    def artifacts(self) -> dict[str, Any]:
        judged = self.first
        chance = {"shuffled_auc": judged.evaluation.shuffled, "permutation_p": judged.evaluation.p}
        return {
            "features": self.people.features,
            "signatures": [
                {"features": self.labels(one), **vars(one), "passes": one.passes}
                for one in self.search.ranked
            ],
            "trace": self.search.trace,
            "models": {judged.name: judged.splits | chance},
        }


def find(gathered: Gathered, settings: SignatureSettings, executor: Executor) -> Findings:
    people, [name], asked = gathered.people, settings.model, settings.permutations
    settings = settings.settled(*people.x.shape)
    design, options = settings.resampling(), settings.options(len(people.features))
    is_cut_short = asked is None and design.permutations < max(PERMUTATIONS)
    engine.require_enough(people, design)
    search = on_everyone(people, options, executor)
    judged = Judged(name, engine.evaluate(name, people, design, options, executor), people.y)
    optimism = None
    if settings.bootstrap:
        optimism = bootstrap.optimism(name, people, options, settings.bootstrap, executor)
    return Findings(settings, gathered, design, [judged], search, optimism, is_cut_short)
