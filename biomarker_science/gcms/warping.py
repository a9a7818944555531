"""Correlation optimized warping (Nielsen and others, 1998; Tomasi and others, 2004).

The reference is cut into segments of `segment` points that share their ends, and the last takes
the remainder. Each of the sample's may be up to `slack` points longer or shorter, and is stretched
linearly to fit. Dynamic programming finds the cuts with the greatest sum of Pearson correlations.
"""

import numpy as np
from numba import njit

from biomarker_science.gcms.settings import SLACK_MARGIN
from biomarker_science.refusal import Refusal

# The search remembers two bytes for each position of each cut.
MAX_POSITIONS = 200_000_000


def can_warp(points: int, segment: int, slack: int) -> bool:
    return 0 <= slack < min(segment - SLACK_MARGIN, 2**15) and points - 1 >= 2 * (segment - 1)


def cuts(
    reference: np.ndarray, sample: np.ndarray, segment: int, slack: int, band: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The reference's cuts and the sample's. None moves by more than `band` of the length."""
    reference, sample = (np.array(trace, dtype=float) for trace in (reference, sample))
    if reference.ndim != 1 or reference.shape != sample.shape:
        raise Refusal("The run and the reference are not on one time grid.")
    if not (np.isfinite(reference).all() and np.isfinite(sample).all()):
        raise Refusal("A chromatogram with missing values cannot be warped.")
    points = len(reference)
    if not can_warp(points, segment, slack) or not band > 0:
        raise Refusal(
            f"{points:,} points cannot be warped with segment {segment}, slack {slack} and band "
            f"{band:g}. Two segments must fit, each longer than the slack by more than "
            f"{SLACK_MARGIN}, and the band must be above 0."
        )
    order = np.arange((points - 1) // (segment - 1) + 1)
    fixed = np.append(order[:-1] * (segment - 1), points - 1)
    reach = np.minimum(slack * np.minimum(order, order[::-1]), int(min(band, 1) * points))
    if (2 * reach + 1).sum() > MAX_POSITIONS:
        raise Refusal(
            f"Warping would try over {MAX_POSITIONS:,} positions. "
            "Choose longer segments, less slack or a narrower band."
        )
    return fixed, fixed + _best_shifts(reference, sample, fixed, reach, slack)


def warp(
    reference: np.ndarray, sample: np.ndarray, segment: int, slack: int, band: float = 1
) -> np.ndarray:
    fixed, moved = cuts(reference, sample, segment, slack, band)
    points = np.arange(len(sample))
    return np.interp(np.interp(points, fixed, moved), points, sample)


@njit(cache=True, error_model="numpy", fastmath={"contract"})
def _best_shifts(
    reference: np.ndarray, sample: np.ndarray, fixed: np.ndarray, reach: np.ndarray, slack: int
) -> np.ndarray:
    """How far each cut moves. Cut i may move by reach[i] either way."""
    width = 1
    middle = np.empty(len(fixed), np.int64)  # where cut i, unmoved, is in `stretches`
    positions = 0
    for i in range(len(fixed)):
        middle[i] = positions + reach[i]
        positions += 2 * reach[i] + 1
        width = max(width, 2 * reach[i] + 1)
    stretches = np.empty(positions, np.int16)
    before, best = np.empty(width), np.empty(width)
    scores, sums, squares = np.empty(width), np.empty(width), np.empty(width)
    before[0] = 0.0
    for i in range(1, len(fixed)):
        target = reference[fixed[i - 1] : fixed[i] + 1]
        for k in range(width):
            best[k] = -np.inf
        # 0, -1, 1, -2, ...: a tie goes to the least stretch.
        for turn in range(2 * slack + 1):
            stretch = -(turn + 1) // 2 if turn % 2 else turn // 2
            low = max(-reach[i], stretch - reach[i - 1])
            count = min(reach[i], stretch + reach[i - 1]) - low + 1
            if count <= 0:
                continue
            pieces = sample[fixed[i - 1] + low - stretch :]
            _correlate(target, pieces, len(target) - 1 + stretch, scores[:count], sums, squares)
            came, to = before[low - stretch + reach[i - 1] :], best[low + reach[i] :]
            chosen = stretches[middle[i] + low :]
            for k in range(count):
                total = came[k] + scores[k]
                better = turn == 0 or total > to[k]
                to[k] = total if better else to[k]
                chosen[k] = stretch if better else chosen[k]
        before, best = best, before
    shifts = np.empty(len(fixed), np.int64)
    shifts[-1] = 0
    for i in range(len(fixed) - 1, 0, -1):
        shifts[i - 1] = shifts[i] - stretches[middle[i] + shifts[i]]
    return shifts


@njit(cache=True, error_model="numpy", fastmath={"contract"})
def _correlate(
    target: np.ndarray,
    sample: np.ndarray,
    span: int,
    scores: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> None:
    """scores[k]: the correlation of `target` with sample[k : k + span + 1], stretched to fit.

    Values are taken from their piece's first, so a high baseline costs no precision and a flat
    piece is exactly flat. It scores 0. The inner loops run over k, which lets them use SIMD.
    """
    size, count = len(target), len(scores)
    mean = spread = 0.0
    for j in range(size):
        mean += (target[j] - target[0]) / size
    for k in range(count):
        scores[k] = sums[k] = squares[k] = 0.0
    for j in range(size):
        centred = target[j] - target[0] - mean
        spread += centred * centred
        whole = min(j * span // (size - 1), span - 1)
        part = j * span / (size - 1) - whole
        left, right = sample[whole:], sample[whole + 1 :]
        for k in range(count):
            value = left[k] - sample[k] + part * (right[k] - left[k])
            scores[k] += centred * value
            sums[k] += value
            squares[k] += value * value
    for k in range(count):
        both = spread * (squares[k] - sums[k] * sums[k] / size)
        scores[k] = scores[k] / np.sqrt(both) if both > 0 else 0.0
