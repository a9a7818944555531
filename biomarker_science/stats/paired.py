"""Two tests of the same samples: their AUCs, their calls, and a threshold that mimics a call."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, ndtr

from biomarker_science.executor import Executor
from biomarker_science.stats import roc, roc_bootstrap
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.proportions import normal_quantile
from biomarker_science.stats.resampling import counting, counts, percentiles, resample
from biomarker_science.stats.tally import Tally

NEITHER, ONLY_SECOND, ONLY_FIRST, BOTH = range(4)


@dataclass(frozen=True)
class Difference:
    """The first less the second. The estimate's `why` also explains a missing p."""

    first: float | None
    second: float | None
    estimate: Estimate
    z: float | None = None
    p: float | None = None


def compare_aucs(
    first: np.ndarray,
    second: np.ndarray,
    case: np.ndarray,
    participant: np.ndarray,
    *,
    confidence: float,
    resamples: int,
    executor: Executor,
    name: str,
) -> Difference:
    """DeLong's paired test; with repeated samples, the variance is that of resampled participants.

    Higher scores point to a case.
    """
    if not case.any() or case.all():
        return Difference(None, None, Estimate(why="Both results are needed in both classes."))
    places = [roc.placements(score, case) for score in (first, second)]
    one, other = (float(place[case].mean()) for place in places)
    gap = one - other
    if roc.too_few(case, participant):
        return Difference(one, other, Estimate(gap, why=roc.TOO_FEW))
    if len(np.unique(participant)) < len(participant):
        areas = roc.resampled_areas([first, second], case, participant, executor, name, resamples)
        error = float(np.nanstd(areas[:, 0] - areas[:, 1], ddof=1))
    else:
        error = roc.delong_error(places[0] - places[1], case)
    if not error > 1e-12:
        why = "The difference does not vary between participants, so there is no test."
        return Difference(one, other, Estimate(gap, why=why))
    z = gap / error
    found = _around(gap, gap, normal_quantile(confidence) * error)
    return Difference(one, other, found, z, float(2 * ndtr(-abs(z))))


def mcnemar(table: Tally) -> Difference:
    """Two shares of the same samples, from cells numbered 2 × first + second.

    The test is exact, and the interval is Bonett and Price's adjusted Wald. With repeated samples
    both use the counts scaled down to their effective size.
    """
    cells = range(4)
    total = table.total(*cells)
    if not total:
        return Difference(None, None, Estimate(why="No sample has both results."))
    first, second = (table.total(only) / total for only in (ONLY_FIRST, ONLY_SECOND))
    both, gap = table.total(BOTH) / total, first - second
    size: float = total
    if (drawn := table.resampled) is not None:
        with np.errstate(invalid="ignore"):
            gaps = (drawn[:, ONLY_FIRST] - drawn[:, ONLY_SECOND]) / drawn.sum(1)
        size = table.effective_size(cells, (first + second - gap**2) / total, gaps)
    fewer, more = sorted([first * size, second * size])
    p = min(1.0, 2 * float(betainc(more, fewer + 1, 0.5))) if more else 1.0
    up, down = ((share * size + 1) / (size + 2) for share in (first, second))
    error = math.sqrt((up + down - (up - down) ** 2) / (size + 2))
    found = _around(gap, up - down, normal_quantile(table.confidence) * error)
    return Difference(both + first, both + second, found, p=p)


def _around(value: float, centre: float, reach: float) -> Estimate:
    return Estimate(value, max(centre - reach, -1.0), min(centre + reach, 1.0))


def equivalent_point(
    curve: roc.Curve,
    value: np.ndarray,
    positive: np.ndarray,
    case: np.ndarray,
    participant: np.ndarray,
    *,
    confidence: float,
    resamples: int,
    executor: Executor,
    name: str,
) -> tuple[int, int, int]:
    """The point of the SS-ROC curve nearest to a qualitative test's own, then its strict and its
    lenient limit. Each resample moves the curve and the test together.
    """
    calls = np.array([[positive[rows].sum()] for rows in (case, ~case)])
    (point,) = _nearest(roc_bootstrap.observed(curve), *calls[:, None])
    points, slot = roc_bootstrap.slots(curve, value, case)
    plan = counting(2 * slot + positive, 4 * len(points), case, participant)
    found = resample(executor, name, _resampled_nearest, plan, resamples)
    strict, lenient = points[percentiles(found, confidence, "nearest").astype(int)]
    return int(point), int(min(strict, point)), int(max(lenient, point))


def _nearest(curves: roc_bootstrap.Curves, tp: np.ndarray, fp: np.ndarray) -> np.ndarray:
    distance = ((curves.tp - tp) / curves.cases) ** 2 + ((curves.fp - fp) / curves.controls) ** 2
    return distance[:, 1:].argmin(1) + 1  # the first point has no threshold


def _resampled_nearest(plan: dict, resamples: int, rng: np.random.Generator) -> np.ndarray:
    drawn = counts(plan, resamples, rng).reshape(resamples, 2, -1, 2).swapaxes(0, 1)
    curves = roc_bootstrap.Curves(*(drawn[..., 0] + drawn[..., 1]))
    with np.errstate(invalid="ignore"):
        nearest = _nearest(curves, *drawn[..., 1].sum(-1, keepdims=True))
    return np.where(curves.controls[:, 0] > 0, nearest, np.nan)
