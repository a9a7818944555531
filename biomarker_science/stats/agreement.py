"""Agreement between two labs' positive and negative calls on the same samples."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.stats import fisher_exact

from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.proportions import normal_quantile
from biomarker_science.stats.tally import Tally

CELLS = 4
BOTH, ONLY_FIRST, ONLY_SECOND, NEITHER = range(CELLS)

NONE_SHARED = "No sample has a call from both labs."
NO_POSITIVE = "Neither lab made a positive call."
NO_NEGATIVE = "Neither lab made a negative call."


@dataclass(frozen=True)
class Agreement:
    """Each pair of values is the first lab's, then the second's.

    positive, negative: percent agreement with neither lab as the reference, 2a / (2a + b + c).
    of_positives, of_negatives: the share of that lab's calls that the other lab made too.
    fisher_p: None when samples are not independent, or a lab called them all one way.
    """

    counts: list[int]
    observed: Estimate
    expected: float | None
    kappa: Estimate
    kappa_se: float | None
    positive: Estimate
    negative: Estimate
    of_positives: tuple[Estimate, Estimate]
    of_negatives: tuple[Estimate, Estimate]
    positive_rates: tuple[Estimate, Estimate]
    fisher_p: float | None
    why_no_fisher: str


def cell_of(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return 2 * ~first + ~second


def agreement(table: Tally) -> Agreement:
    counts = table.counts.sum(0)
    differ = [ONLY_FIRST, ONLY_SECOND]
    no_positive, no_negative = "This lab made no positive call.", "This lab made no negative call."
    estimate, error = _kappa_estimate(table)
    why_no_fisher = _why_no_fisher(table)
    return Agreement(
        counts=counts.tolist(),
        observed=table.proportion([BOTH, NEITHER], differ, NONE_SHARED),
        expected=float(expected(counts)) if counts.any() else None,
        kappa=estimate,
        kappa_se=error,
        positive=_specific(table.proportion([BOTH], differ, NO_POSITIVE)),
        negative=_specific(table.proportion([NEITHER], differ, NO_NEGATIVE)),
        of_positives=(
            table.proportion([BOTH], [ONLY_FIRST], no_positive),
            table.proportion([BOTH], [ONLY_SECOND], no_positive),
        ),
        of_negatives=(
            table.proportion([NEITHER], [ONLY_SECOND], no_negative),
            table.proportion([NEITHER], [ONLY_FIRST], no_negative),
        ),
        positive_rates=(
            table.proportion([BOTH, ONLY_FIRST], [ONLY_SECOND, NEITHER], NONE_SHARED),
            table.proportion([BOTH, ONLY_SECOND], [ONLY_FIRST, NEITHER], NONE_SHARED),
        ),
        fisher_p=None if why_no_fisher else float(fisher_exact(counts.reshape(2, 2)).pvalue),
        why_no_fisher=why_no_fisher,
    )


def expected(counts: np.ndarray) -> np.ndarray:
    """The agreement of two labs that keep their positive rates but call independently."""
    a, b, c, d = counts
    return ((a + b) * (a + c) + (c + d) * (b + d)) / (a + b + c + d) ** 2


def kappa(counts: np.ndarray) -> np.ndarray:
    """Cohen's (observed - expected) / (1 - expected), over cells along the first axis."""
    a, b, c, d = counts
    with np.errstate(invalid="ignore"):
        return 2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d))


def kappa_variance(counts: np.ndarray) -> float:
    """The large-sample variance, by the delta method (Fleiss, Cohen and Everitt's)."""
    shares = counts / counts.sum()
    variance = float(shares @ kappa_gradient(shares) ** 2 / counts.sum())
    return variance if variance > 1e-24 else 0.0


def kappa_limits(counts: np.ndarray, confidence: float) -> tuple[float, float]:
    """Kappa's range over the cell probabilities that Pearson's chi-square (1 df) accepts.

    For a proportion this construction is Wilson's interval. Kappa ± z standard errors is far too
    narrow where labs seldom disagree, and has no width at all where they never do.
    """
    n = counts.sum()
    seen = counts / n
    critical = normal_quantile(confidence) ** 2
    # Searching in units of each cell's own error keeps the problem well scaled at any n.
    unit = np.sqrt(counts + 1) / n
    least = counts**2 / (2 * counts + critical) / n  # below this, one cell alone fails the test
    start = (counts + 0.1) / (n + 0.4)
    start = seen + (start - seen) * min(1, critical / 2)
    scale = np.abs(kappa_gradient(start) * unit).sum()

    def shares(steps: np.ndarray) -> np.ndarray:
        return np.maximum(seen + steps * unit, 1e-15)

    def extreme(sign: int) -> float:
        found = minimize(
            lambda steps: sign * kappa(shares(steps)) / scale,
            (start - seen) / unit,
            jac=lambda steps: sign * kappa_gradient(shares(steps)) * unit / scale,
            method="SLSQP",
            bounds=[(floor, None) for floor in (least - seen) / unit],
            constraints=[
                {"type": "eq", "fun": lambda steps: steps @ unit * math.sqrt(n)},
                {
                    "type": "ineq",
                    "fun": lambda steps: critical - n * ((steps * unit) ** 2 / shares(steps)).sum(),
                },
            ],
            options={"ftol": 1e-10, "maxiter": 300},
        )
        return float(kappa(shares(found.x)))

    value = float(kappa(counts))
    return min(extreme(1), value), max(extreme(-1), value)


def kappa_gradient(shares: np.ndarray) -> np.ndarray:
    a, b, c, d = shares
    room = (a + b) * (b + d) + (a + c) * (c + d)
    of_excess = 2 * np.array([d, -c, -b, a])
    of_room = np.array([b + c + 2 * d, a + d + 2 * b, a + d + 2 * c, b + c + 2 * a])
    return (of_excess - kappa(shares) * of_room) / room


def _kappa_estimate(table: Tally) -> tuple[Estimate, float | None]:
    counts = table.counts.sum(0).astype(float)
    if not counts.any():
        return Estimate(why=NONE_SHARED), None
    if counts.sum() in (counts[BOTH], counts[NEITHER]):
        why = "Both labs made one and the same call throughout, so chance explains it all."
        return Estimate(why=why), None
    if table.resampled is not None:
        resampled = kappa(table.resampled.T)
        size = table.effective_size(range(CELLS), kappa_variance(counts), resampled)
        worth = counts * size / counts.sum()
    else:
        worth = counts
    estimate = Estimate(float(kappa(counts)), *kappa_limits(worth, table.confidence))
    return estimate, math.sqrt(kappa_variance(worth))


def _specific(among_either: Estimate) -> Estimate:
    """2a / (2a + b + c) rises with the proportion a / (a + b + c), and so takes its limits."""
    value, low, high = (
        None if share is None else 2 * share / (1 + share)
        for share in (among_either.value, among_either.low, among_either.high)
    )
    return Estimate(value, low, high, among_either.why)


def _why_no_fisher(table: Tally) -> str:
    square = table.counts.sum(0).reshape(2, 2)
    if not square.any():
        return NONE_SHARED
    if not (square.sum(0).all() and square.sum(1).all()):
        return "A lab called every sample the same way, so there is nothing to test."
    if table.resampled is not None:
        return "The test needs independent samples, and some participants gave several."
    return ""
