"""On simulated noise: does choosing references flatter a later AUC, and do false hits stay rare?"""

from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import StratifiedKFold

from biomarker_science.analyses.references import rules
from biomarker_science.analyses.settings import ReferencesSettings
from biomarker_science.qpcr.stability_choice import choose
from biomarker_science.stats.association import areas
from biomarker_science.stats.many_tests import between_groups

TRIALS, PEOPLE, MIRNAS, KEPT = 400, 61, 184, 10


def _cross_validated(x: np.ndarray, case: np.ndarray) -> float:
    """Each fold screens for the best few, and weights them by their standardized difference."""
    found = []
    for train, test in StratifiedKFold(5).split(x, case):
        spread, y = x[train].std(axis=0), case[train]
        gap = (x[train][y].mean(axis=0) - x[train][~y].mean(axis=0)) / spread
        best = np.argsort(-np.abs(gap))[:KEPT]
        found.append(areas(x[test][:, best] @ (gap / spread)[best, None], case[test])[0])
    return float(np.mean(found))


def _mean(values: np.ndarray) -> str:
    return f"{values.mean():.3f} (SE {values.std(ddof=1) / np.sqrt(len(values)):.3f})"


def _optimism(trials: int) -> str:
    rng, case, found = np.random.default_rng(0), np.arange(PEOPLE) < 22, []
    everyone, usual = np.ones(MIRNAS, dtype=bool), rules(ReferencesSettings())
    for _ in range(trials):
        x = rng.normal(size=(PEOPLE, MIRNAS)) * rng.uniform(0.3, 1.2, MIRNAS)
        x += rng.normal(size=(PEOPLE, 1))
        sets = [choose(x, everyone, 1 * y, usual).chosen for y in (case, rng.permutation(case))]
        each = (np.delete(x - x[:, own].mean(axis=1, keepdims=True), own, axis=1) for own in sets)
        found.append([_cross_validated(normalized, case) for normalized in each])
    seen, blind = np.transpose(found)
    return (
        f"Cross-validated AUC on noise, references chosen with the outcomes: {_mean(seen)}; with "
        f"shuffled ones: {_mean(blind)}; difference: {_mean(seen - blind)}"
    )


def _false_discoveries(trials: int, sizes: tuple[int, ...], real: int) -> str:
    rng, group, shares = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes), []
    for seed in range(trials):
        x = rng.normal(size=(len(group), 323))
        x[group == 0, :real] += 1.5
        x[x < np.linspace(-3, 2, 323)] = -np.inf
        hits = between_groups(x, group, seed=seed).q <= 0.05
        shares.append(hits[real:].sum() / max(hits.sum(), 1))
    return f"False-discovery rate, groups of {sizes}, {real} real: {_mean(np.array(shares))}"


def rows(fraction: float = 1) -> Iterator[str]:
    trials = max(2, round(TRIALS * fraction))
    yield _optimism(trials)
    for sizes, real in (((10, 50), 0), ((6, 14, 40), 0), ((22, 39), 30)):
        yield _false_discoveries(trials, sizes, real)
