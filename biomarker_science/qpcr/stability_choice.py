"""An NqA-style choice of a few references that find what the global mean finds.

It follows the aim of Verderio et al. (2014). Their published steps could not be checked.
"""

from dataclasses import dataclass

import numpy as np

from biomarker_science.qpcr.stability import GeNorm, genorm, nested_means, normfinder
from biomarker_science.stats.agreement import kappa
from biomarker_science.stats.association import ranks
from biomarker_science.stats.many_tests import between_groups

UNSTEADY, DIFFERS, ALIKE = "Varies too much", "Differs between groups", "Moves with a better one"


@dataclass(frozen=True)
class Rules:
    alpha: float
    steadiest: float
    correlation: float
    most_references: int
    kappa_slack: float
    close_enough: float
    seed: int


@dataclass(frozen=True)
class Choice:
    """Most arrays run along the candidates. `calls`, `kappa` and `distance` run along the sets of
    the first 2, 3, ... of `shortlist`, and `benchmark` along all targets.

    spread: the SD after normalizing to the global mean.
    merged: the candidates, best first by the sum of their geNorm and NormFinder ranks.
    why_not: what kept a candidate off the shortlist, if more than its rank.
    distance: the SD of a set's mean minus the global mean.
    size: of the chosen set; 0 for none.
    """

    genorm: GeNorm
    alone: np.ndarray
    grouped: np.ndarray | None
    spread: np.ndarray
    p: np.ndarray
    merged: np.ndarray
    why_not: list[str]
    shortlist: list[int]
    benchmark: np.ndarray
    calls: list[np.ndarray]
    kappa: np.ndarray
    distance: np.ndarray
    size: int

    @property
    def chosen(self) -> list[int]:
        return self.shortlist[: self.size]

    @property
    def by_kappa(self) -> bool:
        return bool(np.isfinite(self.kappa).any())


def choose(amount: np.ndarray, candidate: np.ndarray, group: np.ndarray, rules: Rules) -> Choice:
    """`amount` is people × targets in log2, with minus infinity for a non-detect.

    `candidate` marks the columns that may serve; their mean is the global mean. `group` holds whole
    numbers from 0, and -1 for those in none. It has two groups or more, or none.
    """
    x, known = amount[:, candidate], group >= 0
    overall = x.mean(axis=1, keepdims=True)

    def tested(reference: np.ndarray) -> np.ndarray:
        if not known.any():
            return np.full(amount.shape[1], np.nan)
        return between_groups((amount - reference)[known], group[known], seed=rules.seed).p

    p, stepwise, alone = tested(overall), genorm(x), normfinder(x)
    grouped = normfinder(x[known], group[known]) if known.any() else None
    second = ranks(alone if grouped is None else grouped)
    merged = np.lexsort((second, stepwise.rank + second))
    spread = (x - overall).std(axis=0, ddof=1)
    shortlist, why_not = _shortlist(x - overall, spread, p[candidate] < rules.alpha, merged, rules)

    means, benchmark = nested_means(x[:, shortlist]), p < rules.alpha
    calls = [tested(mean[:, None]) < rules.alpha for mean in means.T]
    distance = (means - overall).std(axis=0, ddof=1)
    agreement, compared = np.full(len(calls), np.nan), ~np.isnan(p)
    size = 0
    if calls and 0 < benchmark.sum() < compared.sum():
        cells = [np.bincount((2 * benchmark + own)[compared], minlength=4) for own in calls]
        agreement = kappa(np.transpose(cells))
        size = 2 + int(np.argmax(agreement >= agreement.max() - rules.kappa_slack))
    elif calls:
        size = 2 + int(np.argmax(distance <= max(rules.close_enough, distance.min())))
    return Choice(
        *(stepwise, alone, grouped, spread, p[candidate], merged, why_not, shortlist),
        *(benchmark, calls, agreement, distance, size),
    )


def _shortlist(
    relative: np.ndarray, spread: np.ndarray, differs: np.ndarray, merged: np.ndarray, rules: Rules
) -> tuple[list[int], list[str]]:
    why = np.where(differs, DIFFERS, "").astype(object)
    # In a small panel the steadiest share would be too few to choose among.
    enough = np.sort(spread[~differs])[: rules.most_references].max(initial=0)
    why[~differs & (spread > max(np.quantile(spread, rules.steadiest), enough))] = UNSTEADY
    centred = ranks(relative) - (len(relative) + 1) / 2
    unit = centred / np.linalg.norm(centred, axis=0).clip(min=1e-9)
    kept: list[int] = []
    for place in merged[why[merged] == ""].tolist():
        if (unit[:, place] @ unit[:, kept] > rules.correlation + 1e-9).any():
            why[place] = ALIKE
        elif len(kept) < rules.most_references:
            kept.append(place)
    return kept, why.tolist()
