"""Which batch each aliquot goes to: at random, but balanced.

Factors are columns with a row per sample. A float column is a measurement, with NaN where it is
unknown; any other column holds categories.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Floats = NDArray[np.float64]

# The search is short and takes only clear gains. It so ends at one of very many good layouts, and
# not at a best one that someone who knows the factors could work out.
SWEEPS, TRIES, LEAST_GAIN = 30, 16, 0.005
SITE_WEIGHT = 3
MOST_CATEGORIES = 100


def _scores(values: NDArray[Any]) -> Floats:
    """Centred columns, scaled so that their squared batch sums over batch size add up to
    Pearson's chi-square for categories, and to n times eta squared for a measurement."""
    if values.dtype.kind == "f":
        unknown = np.isnan(values)
        columns = [_scores(unknown)] if unknown.any() else []
        if (known := values[~unknown]).size and known.min() < known.max():
            centred = np.where(unknown, 0, values - known.mean())
            columns.append(centred[:, None] / centred.std())
        return np.hstack([np.empty((len(values), 0)), *columns])
    levels = pd.factorize(values, use_na_sentinel=False)[0]
    # The rarest categories share the last column.
    by_frequency = np.argsort(np.argsort(-np.bincount(levels), kind="stable"))
    levels = np.minimum(by_frequency, MOST_CATEGORIES - 1)[levels]
    shares = np.bincount(levels) / len(levels)
    return (np.eye(len(shares))[levels] - shares) / np.sqrt(shares)


def _deal(
    outcome: Indices, site: Indices, replicates: int, batches: int, rng: np.random.Generator
) -> Indices:
    """Deal like cards, an outcome at a time and within it a site at a time."""
    ranks = [rng.permutation(f.max() + 1)[f].repeat(replicates) for f in (site, outcome)]
    order = np.lexsort([rng.random(len(ranks[0])), *ranks])
    batch = np.empty_like(order)
    batch[order] = np.arange(len(order)) % batches
    return batch.reshape(-1, replicates)


def _part_replicates(
    batch: Indices, outcome: Indices, batches: int, rng: np.random.Generator
) -> None:
    """Swap within an outcome until no batch holds a sample twice.

    A sample that is twice in one batch and not in another always finds a partner with more aliquots
    in the second than in the first, since the two hold its outcome equally often, to within one.
    """
    in_order = np.sort(batch)
    for sample in np.flatnonzero((in_order[:, 1:] == in_order[:, :-1]).any(axis=1)):
        own = batch[sample]
        while (held := np.bincount(own, minlength=batches)).max() > 1:
            here, there = held.argmax(), rng.choice(np.flatnonzero(held == 0))
            surplus = (batch == there).sum(axis=1) - (batch == here).sum(axis=1)
            partner = batch[
                rng.choice(np.flatnonzero((surplus > 0) & (outcome == outcome[sample])))
            ]
            own[(own == here).argmax()], partner[(partner == there).argmax()] = there, here


def _improve(
    batch: Indices, outcome: Indices, scores: Floats, batches: int, rng: np.random.Generator
) -> None:
    """Pair the batches at random; each pair makes the best of a few swaps within an outcome."""
    replicates, outcomes, flat = batch.shape[1], outcome.max() + 1, batch.reshape(-1)
    # Seats are sorted by batch and outcome. A swap changes who sits in one, never what it is.
    cell = flat * outcomes + outcome.repeat(replicates)
    seated = np.argsort(cell, kind="stable")
    counts = np.bincount(cell, minlength=batches * outcomes)
    starts = np.cumsum(counts) - counts
    sizes, firsts = counts.reshape(batches, -1).sum(axis=1), starts[::outcomes]
    sums = np.add.reduceat(scores[seated // replicates], firsts)

    pairs = batches // 2
    orders = rng.permuted(np.tile(np.arange(batches), (SWEEPS, 1)), axis=1)
    lefts, rights = orders[:, :pairs, None], orders[:, pairs : 2 * pairs, None]
    draws = rng.random((2, SWEEPS, pairs, TRIES))
    left_seats = firsts[lefts] + (draws[0] * sizes[lefts]).astype(np.intp)
    cells = rights * outcomes + cell[seated[left_seats]] % outcomes
    right_seats = starts[cells] + (draws[1] * counts[cells]).astype(np.intp)
    # Where the other batch lacks the outcome, a seat is offered itself, which gains nothing.
    right_seats = np.where(counts[cells] > 0, right_seats, left_seats)

    least, every = LEAST_GAIN * sizes.mean() / 2, np.arange(pairs)
    for left, right, ours, theirs in zip(lefts, rights, left_seats, right_seats, strict=True):
        going, coming = seated[ours] // replicates, seated[theirs] // replicates
        step = scores.take(coming, axis=0) - scores.take(going, axis=0)
        gain = np.einsum("ptf,ptf->pt", step, sums[right] - sums[left] - step)
        if replicates > 1:
            for sibling in batch.T:
                gain[(sibling[going] == right) | (sibling[coming] == left)] = 0
        best = gain.argmax(axis=1)
        swapping = np.flatnonzero(gain[every, best] > least)
        chosen = swapping, best[swapping]
        i, j, a, b = ours[chosen], theirs[chosen], left[swapping, 0], right[swapping, 0]
        flat[seated[i]], flat[seated[j]] = b, a
        seated[i], seated[j] = seated[j], seated[i]
        sums[a] += step[chosen]
        sums[b] -= step[chosen]


def assign_batches(
    factors: pd.DataFrame, replicates: int, capacity: int, rng: np.random.Generator
) -> Indices:
    """The batch, from 0, of each sample (row) and replicate (column).

    `factors` starts with the outcome and the site. Batches differ by at most one aliquot in size
    and in each outcome, and none holds a sample twice. The other factors are then evened out.
    """
    columns = [column.to_numpy() for _, column in factors.items()]
    outcome, site = (pd.factorize(c, use_na_sentinel=False)[0] for c in columns[:2])
    batches = max(-(-len(factors) * replicates // capacity), replicates)
    batch = _deal(outcome, site, replicates, batches, rng)
    _part_replicates(batch, outcome, batches, rng)
    if batches > replicates:
        scores = np.hstack([SITE_WEIGHT * _scores(site), *map(_scores, columns[2:])])
        _improve(batch, outcome, scores, batches, rng)
    return rng.permuted(rng.permutation(batches)[batch], axis=1)


@dataclass(frozen=True)
class Balance:
    """explained: the share of a factor's variation that lies between batches (eta squared, or
        chi-square over n times one less than the categories). None if the factor does not vary.
    by_chance: its mean over all layouts with these batch sizes.
    widest_gap: the most by which two batches differ in their count of one category.
    """

    explained: float | None
    by_chance: float | None
    widest_gap: int | None


def balance(factor: "pd.Series[Any]", batch: Indices) -> Balance:
    values, batch = factor.to_numpy().repeat(batch.shape[1]), batch.reshape(-1)
    gap = None
    if values.dtype.kind == "f":
        values, batch = values[~np.isnan(values)], batch[~np.isnan(values)]
    else:
        levels = pd.factorize(values, use_na_sentinel=False)[0]
        held = pd.Series(batch).groupby([levels, batch]).size().groupby(level=0)
        fewest = held.min().where(held.size() > batch.max(), 0)
        gap = int((held.max() - fewest).max())
    if len(pd.unique(values)) < 2:
        return Balance(None, None, gap)
    scores = _scores(values)
    by_batch = pd.DataFrame(scores).groupby(batch)
    between = (by_batch.sum() ** 2).sum(axis=1) / by_batch.size()
    by_chance = (len(between) - 1) / (len(values) - 1)
    return Balance(float(between.sum() / (scores**2).sum()), by_chance, gap)
