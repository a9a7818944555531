"""Finding the internal standard's peak in a run, and measuring the run's other peaks."""

from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from biomarker_science.gcms.settings import NO_WINDOW, InternalStandard
from biomarker_science.refusal import Refusal

# The usual limits of quantification and of detection, in standard deviations of the background.
LEAST_SIGNAL_TO_NOISE, DETECTED = 10, 3
MAD_TO_SD = 1.4826
# Fewer scans than this make a spike, not a peak.
LEAST_SCANS = 3
# A second pure peak of this share of the tallest leaves it open which is the standard.
RIVAL = 0.2
# The background is taken this far either side of the window, and in stretches this long.
BACKGROUND_SECONDS = 60


class Peak(NamedTuple):
    """`area` is in counts x seconds, so that scan rates cancel. `purity` is a percentage."""

    second: float
    start: float
    end: float
    height: float
    area: float
    purity: float


def _noise(values: np.ndarray) -> float:
    """From the steps between scans, which peaks and a sloping background hardly change."""
    return float(MAD_TO_SD * np.median(np.abs(np.diff(values))) / np.sqrt(2))


def other_signal(scans: pd.DataFrame, standard: InternalStandard) -> float:
    """The area of the total ions' peaks outside the standard's window, which a blank may hold."""
    times, total = scans["time"].to_numpy(), scans["total"].to_numpy()
    if len(times) < LEAST_SCANS:
        return 0
    # The lower quartile stays on the baseline in a crowded stretch; 0.674 SD restores its mean.
    stretches = pd.DataFrame({"time": times, "total": total}).groupby(times // BACKGROUND_SECONDS)
    floor = np.interp(times, stretches["time"].mean(), stretches["total"].quantile(0.25))
    noise = _noise(total)
    rise = total - floor - 0.674 * noise
    counted = rise > DETECTED * noise
    if standard.window:
        counted &= (times < standard.window[0]) | (times > standard.window[1])
    return float(np.trapezoid(np.where(counted, rise, 0), times))


def _peaks(scans: pd.DataFrame, start: float, end: float) -> list[Peak]:
    """The ion's peaks that top between `start` and `end`, each cut at baseline or at a valley."""
    from scipy.signal import find_peaks

    near = scans[scans["time"].between(start - BACKGROUND_SECONDS, end + BACKGROUND_SECONDS)]
    if len(near) < LEAST_SCANS:
        return []
    times, total, ion = (near[name].to_numpy() for name in ("time", "total", "ion"))
    noise = _noise(ion)
    # Peaks pull a plain median up.
    rise = ion - np.median(ion[ion <= np.median(ion) + 2 * noise])
    tops, found = find_peaks(rise, height=0, prominence=LEAST_SIGNAL_TO_NOISE * noise)
    # A ripple on a peak's flank or top is part of that peak.
    tops = tops[
        (rise[tops] > LEAST_SIGNAL_TO_NOISE * noise) & (found["prominences"] > rise[tops] / 4)
    ]
    valleys = [a + int(rise[a:b].argmin()) for a, b in pairwise(tops)]
    # Equal tops with a shallow dip between them, as a saturated detector gives, are one peak.
    deep = [
        rise[v] < 0.75 * min(rise[a], rise[b])
        for v, (a, b) in zip(valleys, pairwise(tops), strict=True)
    ]
    cuts = [0, *compress(valleys, deep), len(rise) - 1] if len(tops) else []
    peaks = []
    for low, high in pairwise(cuts):
        top = int(max(tops[(tops >= low) & (tops <= high)], key=lambda at: rise[at]))
        down = low + np.flatnonzero(rise[low : high + 1] <= 0)
        first, last = down[down < top].max(initial=low), down[down > top].min(initial=high)
        if not start <= times[top] <= end or last - first <= LEAST_SCANS:
            continue
        span = slice(first, last + 1)
        # Other ions are counted above their level at the peak's feet or around it, if that is less.
        others = total - ion
        base = min(np.interp(top, [first, last], others[[first, last]]), np.median(others))
        purity = 100 * rise[top] / (rise[top] + max(others[top] - base, 0))
        area = np.trapezoid(rise[span].clip(0), times[span])
        peaks.append(Peak(*map(float, (*times[[top, first, last]], rise[top], area, purity))))
    return sorted(peaks, key=lambda peak: -peak.height)


def find_standard(scans: pd.DataFrame, standard: InternalStandard) -> Peak:
    """`scans` are one run's, from `traces.by_scan`. A Refusal says why it has no standard.

    No cause holds a number of the run's own: totals count runs by cause.
    """

    def lacking(cause: str) -> Refusal:
        return Refusal(f"No internal standard at m/z {standard.mz:g}: {cause}")

    if scans["ion"].isna().all():
        raise lacking("the file has no masses. Export it with its mass spectra")
    times = scans["time"].to_numpy()
    start, end = standard.window or (times[0], times[-1])
    if times[-1] < end or times[0] > start:
        raise lacking(f"the run does not cover {start:g} to {end:g} s, where it elutes")
    if not (peaks := _peaks(scans, start, end)):
        where = f" from {start:g} to {end:g} s" if standard.window else ""
        raise lacking(f"that ion has no peak{where}")
    if not (pure := [peak for peak in peaks if peak.purity >= standard.least_purity]):
        raise lacking(
            f"the peak is another compound's, with under {standard.least_purity:g}% of that ion"
        )
    if not standard.window:
        raise lacking(f"no window is set. {NO_WINDOW.rstrip('.')}")
    peak = pure[0]
    if len(pure) > 1 and pure[1].height >= RIVAL * peak.height:
        raise lacking("two peaks could each be it. Narrow its window")
    if peak.end == times[-1] and scans["ion"].iloc[-1] > RIVAL * peak.height:
        raise lacking("the run ends inside its peak")
    if peak.area < standard.least_area:
        raise lacking(f"its area is below the least allowed, {standard.least_area:g}")
    if peak.area < standard.least_share / 100 * other_signal(scans, standard):
        raise lacking(
            f"its peak is under {standard.least_share:g}% of the others, as carry-over is"
        )
    return peak
