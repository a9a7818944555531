"""Telling injections apart in a fragment table, where reruns may share a name and a run file."""

import numpy as np
import pandas as pd

from biomarker_science.refusal import Problem, Refusal

# Peaks of one dye in one injection are further apart than this, in bp or in peak numbers.
SAME_PEAK = 0.25


def combine(*codes: np.ndarray) -> np.ndarray:
    """Number the distinct combinations of several codes in order of first appearance."""
    combined = np.zeros(len(codes[0]), dtype=np.int64)
    for code in codes:
        size = int(code.max(initial=0)) + 1
        if (int(combined.max(initial=0)) + 1) * size >= 2**63:
            combined = pd.factorize(combined)[0]
        combined = combined * size + code
    return pd.factorize(combined)[0]


def split_marker_rows(run: np.ndarray, track: np.ndarray) -> np.ndarray:
    """Each row's injection, given a row per marker: a marker that comes again is a rerun."""
    pair = combine(run, track)
    if pair.max() + 1 == len(pair):
        return run
    nth = pd.Series(pair).groupby(pair).cumcount()
    # A marker that only the rerun has belongs with the rows above it, unless the table is
    # sorted by marker, which shows as a clash.
    latest = nth.groupby(run).cummax().to_numpy()
    clash = pd.Series(combine(pair, latest)).duplicated().groupby(run).transform("any")
    return combine(run, np.where(clash, nth, latest))


def split_peak_rows(
    run: np.ndarray, track: np.ndarray, position: np.ndarray, lines: np.ndarray
) -> np.ndarray:
    """Each row's injection, given a row per peak: a peak that comes again is a rerun.

    position: the peak's number or size along its track (a dye and marker); NaN if unknown.
    """
    pair = combine(run, track)
    order = np.lexsort((position, pair))
    again = (np.diff(pair[order]) == 0) & (np.diff(position[order]) < SAME_PEAK)
    if not again.any():
        return run
    peak = np.empty_like(order)
    peak[order] = np.cumsum(np.r_[False, ~again])
    copies = np.bincount(peak)[peak]

    nth = np.zeros_like(run)
    repeated = np.flatnonzero(np.isin(run, run[copies > 1]))
    for _, group in pd.Series(repeated).groupby(run[repeated]):
        rows = group.to_numpy()
        count = 0
        reached: dict[int, float] = {}
        for row in rows[~np.isnan(position[rows])]:
            if position[row] < reached.get(track[row], -np.inf) + SAME_PEAK:
                count, reached = count + 1, {}
            reached[track[row]] = position[row]
            nth[row] = count
        nth[rows] = np.maximum.accumulate(nth[rows])
        if count >= copies[rows].max():
            message = (
                "This sample has several injections under one name, and their peaks are mixed. "
                "Export the table unsorted, or give each run file its own name."
            )
            raise Refusal([Problem(message, int(lines[rows[0]]))])
    return combine(run, nth)
