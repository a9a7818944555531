"""Whether a marker is higher in some groups than in others."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import mannwhitneyu, rankdata

from biomarker_science.executor import Executor
from biomarker_science.stats.heterogeneity import FEWEST, Difference, q_test
from biomarker_science.stats.joint import Joint

EXACT_BELOW = 50


def rank_tests(
    value: np.ndarray,
    participant: np.ndarray,
    comparisons: Sequence[Sequence[np.ndarray]],
    *,
    resamples: int,
    executor: Executor,
    name: str,
) -> list[Difference]:
    """A two-sided test for each comparison, which lists the row positions of each of its groups."""
    joint = Joint(participant)
    tests: dict[int, Difference] = {}
    waiting = []
    for at, groups in enumerate(comparisons):
        if not joint.repeats(np.concatenate(groups)):
            tests[at] = _independent([value[rows] for rows in groups])
        elif len(kept := [rows for rows in groups if joint.participants(rows) >= FEWEST]) < 2:
            tests[at] = Difference(why=f"Needs two groups of {FEWEST} participants.")
        else:
            ranks = _ranks([value[rows] for rows in kept])
            asked = list(map(joint.mean, kept, ranks))
            waiting.append((at, ranks, asked, joint.participants(np.concatenate(kept))))
    resampled = joint.run(executor, name, resamples)
    for at, ranks, asked, people in waiting:
        p = q_test([ranks], resampled[:, asked], people, ddof=1)
        tests[at] = Difference(p, f"{_name(len(ranks))}, by participant", len(ranks))
    return [tests[at] for at in range(len(comparisons))]


def _name(groups: int) -> str:
    return "Mann-Whitney" if groups == 2 else "Kruskal-Wallis"


def _ranks(groups: list[np.ndarray]) -> list[np.ndarray]:
    ends = np.cumsum([len(group) for group in groups])
    return np.split(rankdata(np.concatenate(groups)), ends[:-1])


def _independent(groups: list[np.ndarray]) -> Difference:
    values = np.concatenate(groups)
    if len(groups) > 2 or np.ptp(values) == 0:
        p = q_test([_ranks(groups)], ddof=1)
    else:
        exact = max(map(len, groups)) < EXACT_BELOW and len(np.unique(values)) == len(values)
        p = float(mannwhitneyu(*groups, method="exact" if exact else "asymptotic").pvalue)
    return Difference(p, _name(len(groups)), len(groups))
