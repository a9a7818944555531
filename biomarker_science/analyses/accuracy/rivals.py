"""The marker against other markers and against qualitative tests, on the samples with both."""

from dataclasses import dataclass

import numpy as np

from biomarker_science.analyses.accuracy.readings import Calls, Reading
from biomarker_science.analyses.accuracy.scored import Scored
from biomarker_science.stats import paired, roc, thresholds
from biomarker_science.stats.paired import Difference
from biomarker_science.stats.predictive import Performance, performance
from biomarker_science.stats.tally import Tally, tally


@dataclass(frozen=True)
class OtherMarker:
    """`curves` are the marker's and this one's, on the samples that have both."""

    reading: Reading
    direction: roc.Direction
    cases: int
    controls: int
    difference: Difference
    curves: tuple[roc.Curve, roc.Curve] | None


@dataclass(frozen=True)
class Equivalent:
    """The marker's threshold, its limits in rising order, and the marker's performance there."""

    threshold: float
    limits: tuple[float, float]
    marker: Performance


@dataclass(frozen=True)
class OtherTest:
    """`paired` has, for sensitivity and specificity, who is right (McNemar's cells) and the gap."""

    calls: Calls
    table: Tally
    left_out: int
    equivalent: Equivalent | str
    paired: dict[str, tuple[Tally, Difference]]


def other_marker(
    everyone: Scored, other: Reading, direction: roc.Direction, name: str
) -> OtherMarker:
    rows = ~np.isnan(everyone.value) & ~np.isnan(other.ranked)
    own, value = everyone.where(rows), other.ranked[rows]
    scores = own.sign * own.value, roc.sign_of(direction) * value
    difference = paired.compare_aucs(*scores, own.case, own.participant, **own.options(name))
    curves = None
    if difference.first is not None:
        curves = own.curve, roc.curve(value, own.case, own.participant, direction)
    cases = int(own.case.sum())
    return OtherMarker(other, direction, cases, len(value) - cases, difference, curves)


def other_test(
    everyone: Scored, test: Calls, marker: tuple[np.ndarray, np.ndarray] | None, name: str
) -> OtherTest:
    """`marker` says which samples are positive at the set threshold, and which have no call."""
    rows = ~np.isnan(everyone.value) & test.called
    own, positive = everyone.where(rows), test.positive[rows]
    (table,) = own.tables(name, [positive])
    gaps = {}
    if marker:
        right = 2 * (marker[0] == everyone.case) + (test.positive == everyone.case)
        for measure, group in {"sensitivity": everyone.case, "specificity": ~everyone.case}.items():
            both = rows & group & ~marker[1]
            options = own.options(f"{name}, {measure}")
            cells = tally(
                everyone.participant[both], right[both], 4, method=own.interval, **options
            )
            gaps[measure] = cells, paired.mcnemar(cells)
    return OtherTest(test, table, int((~rows).sum()), _equivalent(own, positive, name), gaps)


def _equivalent(own: Scored, positive: np.ndarray, name: str) -> Equivalent | str:
    if own.too_few:
        return "It needs two participants with both results in each class."
    if positive.all() or not positive.any():
        return "The test gave every sample the same call."
    if len(own.curve.tp) <= 3:
        return "The marker has too few values to match a threshold to."
    arrays = own.value, positive, own.case, own.participant
    points = paired.equivalent_point(own.curve, *arrays, **own.options(f"{name}, threshold"))
    threshold = thresholds.midway(own.curve, points[0], own.limits, digits=3)
    # Every threshold from a point's own value to the next one gives that point.
    last = len(own.curve.tp) - 1
    low, high = sorted(own.curve.thresholds[[points[1], min(points[2] + 1, last)]].tolist())
    low, high = min(low, threshold), max(high, threshold)
    (table,) = own.tables(f"{name}, matched", [own.positive(threshold)])
    return Equivalent(threshold, (low, high), performance(table, None))
