"""Samples counted into cells, with intervals that take the participant as the unit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from biomarker_science.executor import Executor
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.proportions import Method, limits, normal_quantile
from biomarker_science.stats.resampling import draws, resample


@dataclass(frozen=True)
class Tally:
    """`counts` is participants × cells. `resampled` is resamples × cells, if anyone has several."""

    counts: np.ndarray
    resampled: np.ndarray | None
    confidence: float
    method: Method

    def total(self, *cells: int) -> int:
        return int(self.counts[:, cells].sum())

    def proportion(self, hits: Sequence[int], misses: Sequence[int], why: str) -> Estimate:
        """hits / (hits + misses), each a list of cells. `why` is for when all are empty."""
        cells = [*hits, *misses]
        found, total = self.total(*hits), self.total(*cells)
        if not total:
            return Estimate(why=why)
        share = found / total
        size: float = total
        if self.resampled is not None:
            with np.errstate(invalid="ignore"):
                shares = self.resampled[:, hits].sum(1) / self.resampled[:, cells].sum(1)
            size = self.effective_size(cells, share * (1 - share) / total, shares)
        low, high = limits(share, size, self.confidence, self.method)
        return Estimate(share, low, high, hits=found, total=total)

    def effective_size(self, cells: Sequence[int], variance: float, values: np.ndarray) -> float:
        """How many independent samples those in `cells` are worth (after Korn and Graubard).

        `variance` is a statistic's if they were independent, and `values` are its resamples.
        Percentiles of these would do in mid-range, but shrink to a point when there is no error.
        """
        each = self.counts[:, cells].sum(1)
        total, participants = each.sum(), np.count_nonzero(each)
        if total == participants:
            return float(total)
        values = values[np.isfinite(values)]
        # The worst that can be: a person's samples always agree, and so count as one.
        least = float(total**2 / (each**2).sum())
        if variance == 0 or np.ptp(values) < 1e-12:
            return least
        # A variance estimated from few participants is itself uncertain.
        t = stdtrit(participants - 1, (1 + self.confidence) / 2)
        inflation = values.var(ddof=1) / variance * (t / normal_quantile(self.confidence)) ** 2
        return float(np.clip(total / inflation, least, total))


def tally(
    participant: np.ndarray,
    cell: np.ndarray,
    cells: int,
    *,
    confidence: float,
    method: Method,
    resamples: int,
    executor: Executor,
    name: str,
) -> Tally:
    """Count each sample into its cell, one of 0 to `cells` - 1."""
    people, person = np.unique(participant, return_inverse=True)
    counts = _counts(person, cell, cells, len(people))
    resampled = None
    if len(people) < len(participant):
        resampled = resample(executor, name, _totals, counts.astype(float), resamples)
    return Tally(counts, resampled, confidence, method)


def tallies(
    participant: np.ndarray,
    tables: Iterable[np.ndarray],
    cells: int,
    *,
    confidence: float,
    method: Method,
    resamples: int,
    executor: Executor,
    name: str,
) -> list[Tally]:
    """Many tables of the same samples, on the same resamples. Without any, only totals are kept."""
    people, person = np.unique(participant, return_inverse=True)
    if len(people) == len(participant):
        totals = (np.bincount(cell, minlength=cells)[None] for cell in tables)
        return [Tally(counts, None, confidence, method) for counts in totals]
    each = [_counts(person, cell, cells, len(people)).astype(np.int32) for cell in tables]
    if not each:
        return []
    drawn = resample(executor, name, _totals, np.hstack(each, dtype=np.float32), resamples)
    parts = np.split(drawn.astype(float), len(each), axis=1)
    return [Tally(*pair, confidence, method) for pair in zip(each, parts, strict=True)]


def _counts(person: np.ndarray, cell: np.ndarray, cells: int, people: int) -> np.ndarray:
    return np.bincount(person * cells + cell, minlength=people * cells).reshape(-1, cells)


def _totals(counts: np.ndarray, resamples: int, rng: np.random.Generator) -> np.ndarray:
    return np.array(list(draws(len(counts), resamples, rng)), dtype=counts.dtype) @ counts
