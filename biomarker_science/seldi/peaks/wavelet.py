"""Peaks as the maxima of one wavelet detail, after Randolph and Yasui (2006)."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
import pywt
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks, oaconvolve

from biomarker_science.refusal import Refusal
from biomarker_science.seldi.peaks.yasui import highest, rounding, summits
from biomarker_science.traces import State, Trace

# The grid is the median of at most this many spectra's axes.
AXES_COMPARED = 15


@cache
def _kernel(wavelet: str, level: int) -> np.ndarray:
    """The detail of a single spike. The transform is linear, and the same at every point."""
    reach = pywt.Wavelet(wavelet).dec_len * 2**level
    spike = np.zeros(2 * reach)
    spike[reach] = 1
    return pywt.mra(spike, wavelet, level, transform="swt")[1][1:]


def detail(y: np.ndarray, wavelet: str, level: int) -> np.ndarray:
    """D_level of the shift-invariant multiresolution analysis, with the ends reflected."""
    kernel = _kernel(wavelet, level)
    return oaconvolve(np.pad(y, len(kernel) // 2, mode="symmetric"), kernel, mode="valid")


def grid_for(traces: Sequence[Trace]) -> State:
    picked = np.unique(np.linspace(0, len(traces) - 1, AXES_COMPARED).astype(int))
    axes = (traces[at].x for at in picked.tolist())
    first, last, points = np.median([(x[0], x[-1], len(x)) for x in axes], axis=0)
    return {"first": float(first), "last": float(last), "points": int(points)}


class Detail:
    """On one grid that is even in flight time, so that a level is one width at every lab."""

    def __init__(self, grid: State, wavelet: str, level: int) -> None:
        if grid["points"] < 4 * 2**level:
            message = (
                f"Spectra of {grid['points']:,} points are too short for it. Choose a lower one."
            )
            raise Refusal(message, field="wavelet_level")
        self.mz = np.linspace(grid["first"] ** 0.5, grid["last"] ** 0.5, grid["points"]) ** 2
        self.mz[[0, -1]] = grid["first"], grid["last"]
        self.wavelet, self.level = wavelet, level

    def of(self, trace: Trace) -> np.ndarray:
        """NaN where the trace does not reach."""
        values = np.interp(self.mz, trace.x, trace.y, left=np.nan, right=np.nan)
        if (covered := ~np.isnan(values)).any():
            values[covered] = detail(values[covered], self.wavelet, self.level)
        return values

    def sizes(self, trace: Trace, bins: np.ndarray) -> np.ndarray:
        return highest(self.of(trace), bins[:, 0], bins[:, 1])

    def learn(self, traces: Iterable[Trace]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each bin's most usual mass, how many spectra peak in it, and its start and stop."""
        scale = 2**self.level
        found = [
            summits(np.nan_to_num(self.of(one)), scale // 4, rounding(one.y)) for one in traces
        ]
        pooled = np.bincount(np.concatenate(found), minlength=len(self.mz))
        smooth = gaussian_filter1d(pooled.astype(float), scale / 8, mode="constant")
        modes = find_peaks(smooth)[0]
        valleys = [a + 1 + smooth[a + 1 : b].argmin() for a, b in pairwise(modes)]
        cuts = np.array([0, *valleys, len(self.mz)])[: len(modes) + 1]
        # An empty stretch has no valley to end a bin.
        start = np.maximum(cuts[:-1], modes - scale // 2)
        stop = np.minimum(cuts[1:], modes + scale // 2 + 1)
        spectra = np.sum([at.searchsorted(stop) > at.searchsorted(start) for at in found], axis=0)
        return self.mz[modes], spectra, np.column_stack([start, stop])
