"""The plain peaks of one spectrum, for people and instrument checks. Features have their own."""

from typing import NamedTuple

import numpy as np

NOISE_POINTS, NOISE_STRETCHES = 100, 9
SMOOTHING_POINTS = 5
# How far a peak must rise above the valleys beside it, in multiples of the noise.
LEAST_PROMINENCE = 5
# The mass is the middle of a peak's top, which one noisy point hardly moves.
TOP = 0.2


class Peak(NamedTuple):
    index: int  # type: ignore[assignment]
    mz: float
    height: float
    signal_to_noise: float
    resolution: float


def noise(intensity: np.ndarray) -> np.ndarray:
    """At each point: the SD about a straight line, as the lower quartile of nearby stretches.

    A stretch that holds a peak has a large SD, and where peaks crowd most stretches hold one.
    """
    size = min(NOISE_POINTS, len(intensity))
    stretches = intensity[: len(intensity) // size * size].reshape(-1, size)
    x = np.arange(size) - (size - 1) / 2
    left = stretches - stretches.mean(axis=1, keepdims=True)
    left -= np.outer(left @ x / (x @ x), x)
    sd = np.sqrt(np.square(left).sum(axis=1) / max(size - 2, 1))
    padded = np.pad(sd, NOISE_STRETCHES // 2, mode="reflect")
    nearest = np.lib.stride_tricks.sliding_window_view(padded, NOISE_STRETCHES)
    local = np.quantile(nearest, 0.25, axis=1)
    # A spectrum that was smoothed flat must not have an endless S/N.
    least = 1e-6 * np.abs(intensity).max()
    centres = np.arange(len(local)) * size + (size - 1) / 2
    return np.interp(np.arange(len(intensity)), centres, np.maximum(local, least))


def peaks(mz: np.ndarray, intensity: np.ndarray) -> list[Peak]:
    """`intensity` has no baseline. Resolution is m/z over the full width at half height."""
    from scipy.ndimage import uniform_filter1d
    from scipy.signal import find_peaks, peak_widths

    sd, last = noise(intensity), len(mz) - 1
    smooth = uniform_filter1d(intensity, SMOOTHING_POINTS)
    near = find_peaks(smooth, prominence=LEAST_PROMINENCE * sd)[0]
    around = np.clip(near[:, None] + np.arange(SMOOTHING_POINTS) - SMOOTHING_POINTS // 2, 0, last)
    at = np.unique(around[np.arange(len(near)), intensity[around].argmax(axis=1)])
    heights = intensity[at]

    def sides(drop: float) -> np.ndarray:
        from_zero = heights, np.zeros_like(at), np.full_like(at, last)
        return np.interp(peak_widths(intensity, at, drop, from_zero)[2:], np.arange(len(mz)), mz)

    centres, (left, right) = sides(TOP).mean(axis=0), sides(0.5)
    return [
        Peak(int(i), float(centre), float(height), float(height / sd[i]), float(centre / width))
        for i, centre, height, width in zip(at, centres, heights, right - left, strict=True)
        if width > 0
    ]
