"""Accuracy within strata, and whether it differs between them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.special import expit, logit, stdtrit

from biomarker_science.executor import Executor
from biomarker_science.stats import roc
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.heterogeneity import FEWEST, Difference, of_proportions, q_test
from biomarker_science.stats.joint import Joint
from biomarker_science.stats.predictive import NO_CASE, NO_CONTROL
from biomarker_science.stats.proportions import Method, limits
from biomarker_science.stats.tally import Tally

Side = Literal["both", "cases", "controls"]
TOO_FEW = f"An AUC's interval needs {FEWEST} participants in each class."
NO_VARIANCE = "The classes do not overlap, or all results are equal, so the AUC has no interval."


@dataclass(frozen=True)
class Stratum:
    """The positions of its rows with a result. One that is not `tested` is only shown."""

    name: str
    cases: np.ndarray
    controls: np.ndarray
    tested: bool = True

    @property
    def rows(self) -> np.ndarray:
        return np.concatenate([self.cases, self.controls])

    @property
    def case(self) -> np.ndarray:
        """Along `rows`."""
        return np.repeat([True, False], [len(self.cases), len(self.controls)])


@dataclass(frozen=True)
class Split:
    """`side` is the class that is split. Unless both are, every stratum has all of the other."""

    name: str
    side: Side
    strata: list[Stratum]


@dataclass(frozen=True)
class Compared:
    """By measure (auc, sensitivity, specificity): each stratum's estimate, and their test."""

    split: Split
    estimates: dict[str, list[Estimate]] = field(default_factory=dict)
    tests: dict[str, Difference] = field(default_factory=dict)


@dataclass
class Comparer:
    """A higher `score` points to a case. With no `positive` there is only the AUC.

    `uncalled` marks results that have a rank but no call: bounds that straddle the threshold.
    """

    score: np.ndarray
    positive: np.ndarray | None
    participant: np.ndarray
    confidence: float
    method: Method
    resamples: int
    seed: int
    executor: Executor
    uncalled: np.ndarray | None = None

    def called(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.uncalled is None else rows[~self.uncalled[rows]]

    def compare(self, splits: Sequence[Split], name: str) -> list[Compared]:
        """One set of resamples serves every interval and test, where anyone has several rows."""
        joint = Joint(self.participant)
        asked = [
            {m: [self._ask(joint, m, s) for s in split.strata] for m in self._measures(split)}
            for split in splits
        ]
        resampled = joint.run(self.executor, name, self.resamples)
        compared = [Compared(split) for split in splits]
        for found, columns in zip(compared, asked, strict=True):
            for measure, positions in columns.items():
                values = [np.empty(0) if at is None else resampled[:, at] for at in positions]
                pairs = list(zip(found.split.strata, values, strict=True))
                found.estimates[measure] = [
                    self._auc(joint, *pair) if measure == "auc" else self._share(measure, *pair)
                    for pair in pairs
                ]
                found.tests[measure] = self._test(joint, measure, found.split.side, pairs)
        return compared

    def _measures(self, split: Split) -> list[str]:
        if self.positive is None:
            return ["auc"]
        own = {"sensitivity": split.side != "controls", "specificity": split.side != "cases"}
        return ["auc", *(measure for measure, varies in own.items() if varies)]

    def _right(self, measure: str, stratum: Stratum) -> tuple[np.ndarray, np.ndarray]:
        """The rows behind a proportion, and which of them the test got right."""
        assert self.positive is not None
        of_cases = measure == "sensitivity"
        rows = self.called(stratum.cases if of_cases else stratum.controls)
        return rows, self.positive[rows] == of_cases

    def _ask(self, joint: Joint, measure: str, stratum: Stratum) -> int | None:
        if joint.people == len(self.participant):
            return None
        if measure == "auc":
            return joint.area(self.score, stratum.cases, stratum.controls)
        return joint.mean(*self._right(measure, stratum))

    def _auc(self, joint: Joint, stratum: Stratum, resampled: np.ndarray) -> Estimate:
        """On the logit scale, with Student's t: plain limits cover too seldom in small groups."""
        if not len(stratum.cases) or not len(stratum.controls):
            return Estimate(why=NO_CONTROL if len(stratum.cases) else NO_CASE)
        scores = [np.sort(self.score[rows]) for rows in (stratum.cases, stratum.controls)]
        place = roc.placements(np.concatenate(scores), stratum.case)
        area = float(place[stratum.case].mean())
        people = min(map(joint.participants, (stratum.cases, stratum.controls)))
        if people < FEWEST:
            return Estimate(area, why=TOO_FEW)
        if joint.repeats(stratum.rows):
            error = float(np.nanstd(resampled, ddof=1))
        else:
            error = roc.delong_error(place, stratum.case)
        if error < 1e-12:
            return Estimate(area, why=NO_VARIANCE)
        reach = stdtrit(people - 1, (1 + self.confidence) / 2) * error / (area * (1 - area))
        return Estimate(area, float(expit(logit(area) - reach)), float(expit(logit(area) + reach)))

    def _share(self, measure: str, stratum: Stratum, resampled: np.ndarray) -> Estimate:
        rows, right = self._right(measure, stratum)
        if not len(rows):
            return Estimate(why=NO_CASE if measure == "sensitivity" else NO_CONTROL)
        share = float(right.mean())
        each = Tally(
            np.bincount(self.participant[rows])[:, None], None, self.confidence, self.method
        )
        size = each.effective_size([0], share * (1 - share) / len(rows), resampled)
        low, high = limits(share, size, self.confidence, self.method)
        return Estimate(share, low, high, hits=int(right.sum()), total=len(rows))

    def _test(
        self, joint: Joint, measure: str, side: Side, pairs: list[tuple[Stratum, np.ndarray]]
    ) -> Difference:
        def classes(stratum: Stratum) -> list[np.ndarray]:
            if measure == "auc":
                return [stratum.cases, stratum.controls]
            return [self._right(measure, stratum)[0]]

        def repeats() -> bool:
            rows = [rows for stratum, _ in pairs for rows in classes(stratum)]
            return joint.repeats(np.unique(np.concatenate(rows)))

        pairs = [(stratum, values) for stratum, values in pairs if stratum.tested]
        fewest = FEWEST if measure == "auc" or (pairs and repeats()) else 1
        pairs = [p for p in pairs if min(map(joint.participants, classes(p[0]))) >= fewest]
        if len(pairs) < 2:
            who = {"auc": "of each class", "sensitivity": "cases", "specificity": "controls"}
            many = f"{fewest} " if fewest > 1 else ""
            return Difference(why=f"Needs two groups with {many}{who[measure]}.")

        strata = [stratum for stratum, _ in pairs]
        if measure == "auc":
            sides, varied = self._placements(strata, side)
        else:
            sides = [[self._right(measure, s)[1].astype(float) for s in strata]]
            varied = [classes(stratum)[0] for stratum in strata]
        method = "Cochran's Q" if measure == "auc" else "Chi-square"
        if joint.repeats(rows := np.concatenate(varied)):
            resampled = np.column_stack([values for _, values in pairs])
            p = q_test(sides, resampled, joint.participants(rows))
            return Difference(p, f"{method}, by participant", len(strata))
        if measure == "auc":
            return Difference(q_test(sides), method, len(strata))
        return of_proportions(sides[0], self.seed)

    def _placements(
        self, strata: list[Stratum], side: Side
    ) -> tuple[list[list[np.ndarray]], list[np.ndarray]]:
        """Of the classes that are split, with their rows. A shared class cancels out."""
        cases, controls = [], []
        for stratum in strata:
            place = roc.placements(self.score[stratum.rows], stratum.case)
            cases.append(place[stratum.case])
            controls.append(place[~stratum.case])
        sides, varied = [], []
        if side != "controls":
            sides.append(cases)
            varied += [s.cases for s in strata]
        if side != "cases":
            sides.append(controls)
            varied += [s.controls for s in strata]
        return sides, varied
