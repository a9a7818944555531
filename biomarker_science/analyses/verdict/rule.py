"""From a 2×2 table to met, not met or inconclusive."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from biomarker_science.analyses.settings import VerdictSettings
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.predictive import CELLS, NO_CASE, NO_CONTROL, cell_of
from biomarker_science.stats.proportions import limits

Verdict = Literal["met", "not_met", "inconclusive"]


class Cells(NamedTuple):
    """In the order of `predictive.cell_of`."""

    tp: int
    fn: int
    indeterminate_cases: int
    fp: int
    tn: int
    indeterminate_controls: int


@dataclass(frozen=True)
class Aim:
    name: str
    found: Estimate
    target: float

    @property
    def verdict(self) -> Verdict:
        if self.found.low is None or self.found.high is None:
            return "inconclusive"
        if self.found.low > self.target:
            return "met"
        return "not_met" if self.found.high < self.target else "inconclusive"


class Judgement(NamedTuple):
    sensitivity: Aim
    specificity: Aim

    @property
    def verdict(self) -> Verdict:
        """Both aims must be met, so testing each at the full level needs no correction."""
        each = {aim.verdict for aim in self}
        return "not_met" if "not_met" in each else "met" if each == {"met"} else "inconclusive"


def count(case: np.ndarray, call: np.ndarray) -> Cells:
    cells = cell_of(case, call == 1, np.isnan(call))
    return Cells(*np.bincount(cells, minlength=CELLS).tolist())


def bounded(right: int, wrong: int, bound: float, why: str) -> Estimate:
    if not (total := right + wrong):
        return Estimate(why=why)
    low, high = limits(right / total, total, 2 * bound - 1, "exact")
    return Estimate(right / total, low, high, hits=right, total=total)


def judge(cells: Cells, settings: VerdictSettings, indeterminate: str) -> Judgement:
    cases, controls = cells.indeterminate_cases, cells.indeterminate_controls
    tp = cells.tp + cases * (indeterminate == "positive")
    fn = cells.fn + cases * (indeterminate in ("negative", "wrong"))
    tn = cells.tn + controls * (indeterminate == "negative")
    fp = cells.fp + controls * (indeterminate in ("positive", "wrong"))
    return Judgement(
        Aim("Sensitivity", bounded(tp, fn, settings.bound, NO_CASE), settings.min_sensitivity),
        Aim("Specificity", bounded(tn, fp, settings.bound, NO_CONTROL), settings.min_specificity),
    )
