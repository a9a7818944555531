"""Whether several groups' means differ by more than chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc

from biomarker_science.design.differences import holm

# A group with fewer participants than this is shown, but is too small for a large-sample test.
FEWEST = 5
SHUFFLES = 20_000


@dataclass(frozen=True)
class Difference:
    """`why` explains a missing `p`."""

    p: float | None = None
    method: str = ""
    groups: int = 0
    why: str = ""


def q_test(
    sides: Sequence[Sequence[np.ndarray]],
    resampled: np.ndarray | None = None,
    participants: int = 0,
    ddof: int = 0,
) -> float:
    """The p-value of Cochran's Q = sum of w (estimate - pooled)², w being 1 / null variance.

    A side holds each group's scores, whose mean is the group's estimate. A proportion has one side
    (hits and misses, which makes Q Pearson's chi-square), as do ranks (with `ddof` 1, Kruskal and
    Wallis's H). An AUC has the placements of cases and of controls. Variances are pooled, so a
    small group that happens not to vary gains no weight by it.

    `resampled` is resamples × groups, of the estimates. Q is then divided by its design effect and
    referred to F, with Satterthwaite's degrees of freedom (after Rao and Scott).
    """
    sides = [[np.sort(scores) for scores in side] for side in sides]  # the same sums in any order
    estimate = np.array([scores.mean() for scores in sides[0]])
    if np.ptp(estimate) < 1e-12:
        return 1.0
    sizes = [np.array([len(scores) for scores in side]) for side in sides]
    variances = np.array([_null_variance(side, len(sides), ddof) for side in sides])
    weight = 1 / (variances[:, None] / sizes).sum(0)
    form = np.diag(weight) - np.outer(weight, weight) / weight.sum()
    q, df = estimate @ form @ estimate, len(estimate) - 1
    if resampled is None:
        return float(chdtrc(df, q))

    whole = resampled[np.isfinite(resampled).all(1)]
    clustered = form @ np.cov(whole, rowvar=False)
    independent = form * sum(np.array([s.var() / len(s) for s in side]) for side in sides)
    if min(np.trace(clustered), np.trace(independent)) < 1e-12:
        # Nothing varies within a group, so take the worst: a person's samples count as one.
        effect, shape = sum(n.sum() for n in sizes) / participants, 1.0
    else:
        effect = np.trace(clustered) / np.trace(independent) * participants / (participants - 1)
        shape = min(1.0, _freedom(clustered) / _freedom(independent))
    return float(fdtrc(max(1.0, df * shape), max(1, participants - df - 1), q / effect / df))


def _null_variance(side: Sequence[np.ndarray], sides: int, ddof: int) -> float:
    """Every side shows the same spread between groups, so each is given its share of it."""
    scores = np.concatenate(side)
    within = sum(group.var() * len(group) for group in side)
    between = scores.var() * len(scores) - within
    return float((within + between / sides) / (len(scores) - ddof))


def _freedom(matrix: np.ndarray) -> float:
    return float(np.trace(matrix) ** 2 / np.trace(matrix @ matrix))


def of_proportions(groups: Sequence[np.ndarray], seed: int) -> Difference:
    """Independent hits and misses. Where an expected count is under 5, tables are simulated."""
    sizes, hits = np.array([[len(group), group.sum()] for group in groups], dtype=int).T
    share = hits.sum() / sizes.sum()
    if share in (0, 1) or sizes.min() * min(share, 1 - share) >= 5:
        return Difference(q_test([groups]), "Chi-square", len(groups))
    tables = np.random.default_rng(seed).multivariate_hypergeometric(sizes, hits.sum(), SHUFFLES)
    as_far = (tables**2 / sizes).sum(1) >= (hits**2 / sizes).sum() * (1 - 1e-12)
    return Difference(float(as_far.sum() + 1) / (SHUFFLES + 1), "Chi-square, simulated", len(sizes))


def holm_adjusted(tests: Sequence[Difference]) -> list[float | None]:
    """Holm's step-down p-values, over the tests that could be made."""
    adjusted = iter(holm([test.p for test in tests if test.p is not None]))
    return [None if test.p is None else float(next(adjusted)) for test in tests]
