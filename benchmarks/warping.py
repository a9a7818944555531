"""Correlation optimized warping of 8,400 points, segment 31 and slack 1, against cowarp."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import Any

import cowarp
import numpy as np

from benchmarks.timing import Row
from biomarker_science.gcms.warping import warp

POINTS, SEGMENT, SLACK, PEAKS = 8400, 31, 1, 150


def pair(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Two simulated runs. The second's peaks differ in height and drift by up to 35 points."""
    times = np.arange(POINTS)[:, None]
    centres, widths = rng.uniform(100, POINTS - 100, PEAKS), rng.uniform(4, 10, PEAKS)
    heights = rng.lognormal(0, 1, PEAKS)
    turn = np.pi * centres / POINTS
    drifted = centres + 25 * np.sin(turn) + 10 * np.sin(5 * turn)

    def run(at: np.ndarray) -> np.ndarray:
        peaks = np.exp(-0.5 * ((times - at) / widths) ** 2)
        return peaks @ (heights * rng.lognormal(0, 0.1, PEAKS)) + rng.normal(0, 0.01, POINTS)

    return run(centres), run(drifted)


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def rows(pairs: int = 3) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    measured = []
    for _ in range(pairs):
        reference, sample = pair(rng)
        ours = partial(warp, reference, sample, SEGMENT, SLACK)
        theirs = partial(cowarp.warp, reference, sample, segment_length=SEGMENT, slack=SLACK)
        aligned = ours()  # which also compiles it
        our_time = median(_timed(ours)[0] for _ in range(9))
        their_time, (their_aligned, _) = _timed(theirs)
        likeness = np.corrcoef([reference, sample, aligned, their_aligned])[0, 1:]
        measured.append([our_time, their_time, *likeness])
    our_time, their_time, before, we, they = np.mean(measured, axis=0)
    yield Row(
        f"Warping {POINTS:,} points",
        f"cowarp.warp(reference, sample, segment_length={SEGMENT}, slack={SLACK})",
        our_time,
        their_time,
        faster=300,
        note=f"correlation with the reference: {before:.3f} before, {we:.3f} ours, {they:.3f} its",
        also=we >= they - 0.005,
    )
