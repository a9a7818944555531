"""Gather each locus's blood and urine peaks, and tell artefacts from possible alleles.

A locus is one marker of one sample: `sample * markers + marker`. A trace is one tube of a locus:
`2 * locus` for blood and `2 * locus + 1` for urine. Every step works on all traces at once.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from biomarker_science.msa.covers import UNNAMED, panel_positions
from biomarker_science.msa.settings import BLOOD, URINE, MsaSettings, name_keys

# Sizes are whole thousandths of a base, so that "within 0.5 bp" has no rounding error.
BASE = 1000
# Plus-A lies one base from its allele, give or take half.
SHOULDER = 3 * BASE // 2
# Room for one trace on an axis that holds them all, end to end.
SPAN = 1 << 36
# Lets a product that is exactly on a threshold in decimal count as on it.
SLACK = 1 + 1e-9
# An allele's label is a count of repeats below this, and a rounded size from it on.
SMALLEST_SIZE_LABEL = 60
UNPLACED = -1


class Artefact(IntEnum):
    NONE = 0
    STUTTER = 1
    PLUS_A = 2
    PULL_UP = 3
    OUT_OF_RANGE = 4


@dataclass(frozen=True)
class Peaks:
    """Peaks by trace, then by size. The last is a blank of height 0, so index -1 means none."""

    trace: np.ndarray
    position: np.ndarray
    height: np.ndarray
    artefact: np.ndarray
    row: np.ndarray  # in `arrays`
    size: np.ndarray  # NaN where the locus is matched by label


@dataclass(frozen=True)
class Traces:
    """What is known of each tube of each locus, in arrays of shape (loci, 2)."""

    samples: pd.Index
    peaks: Peaks
    read: np.ndarray
    tallest: np.ndarray
    tallest_unplaced: np.ndarray
    off_scale: np.ndarray
    edited: np.ndarray
    truncated: np.ndarray


def gather(
    arrays: pd.DataFrame, uses: pd.DataFrame, settings: MsaSettings, ceiling: float
) -> Traces:
    samples, readings = _readings(uses, settings)
    count = len(readings)
    sizes = arrays["size"].to_numpy(dtype=float)
    heights = np.nan_to_num(arrays["height"].to_numpy(dtype=float))
    trace, row, inside = _rows(arrays, sizes, readings, settings)

    def marked(column: str) -> np.ndarray:
        hit = arrays[column].to_numpy(dtype=bool)[row] & inside
        return (np.bincount(trace[hit], minlength=count) > 0).reshape(-1, 2)

    def tallest(among: np.ndarray) -> np.ndarray:
        found = np.zeros(count)
        np.maximum.at(found, trace[among], heights[row[among]])
        return found.reshape(-1, 2)

    real = heights[row] > 0
    signal = tallest(inside)
    by_label = ((signal > 0) & (tallest(~np.isnan(sizes[row])) == 0)).any(axis=1)[trace // 2]
    size = np.where(by_label, np.nan, sizes[row])
    position = _positions(size)
    repeat = np.array([m.repeat_length for m in settings.markers])
    marker = trace // 2 % len(repeat)
    if by_label.any():
        labels = arrays["label"].iloc[row[by_label]]
        position[by_label] = _label_positions(labels, repeat[marker[by_label]])

    keep = np.flatnonzero(real & (position != UNPLACED))
    keep = keep[np.argsort(trace[keep] * SPAN + position[keep], kind="stable")]
    rows = row[keep]
    artefact = _stutter_and_plus_a(
        trace[keep] * SPAN + position[keep], heights[rows], marker[keep], settings
    )
    artefact[_pull_up(arrays, sizes, heights, settings, ceiling)[rows]] = Artefact.PULL_UP
    artefact[~inside[keep]] = Artefact.OUT_OF_RANGE
    peaks = Peaks(
        trace=np.append(trace[keep], count),
        position=np.append(position[keep], UNPLACED),
        height=np.append(heights[rows], 0),
        artefact=np.append(artefact, Artefact.OUT_OF_RANGE),
        row=np.append(rows, -1),
        size=np.append(size[keep], np.nan),
    )
    return Traces(
        samples=samples,
        peaks=peaks,
        read=(readings >= 0).reshape(-1, 2),
        tallest=signal,
        tallest_unplaced=tallest(position == UNPLACED),
        off_scale=marked("off_scale"),
        edited=marked("edited"),
        truncated=marked("truncated"),
    )


def _readings(uses: pd.DataFrame, settings: MsaSettings) -> tuple[pd.Index, np.ndarray]:
    """The samples, and the reading behind each trace (-1: none)."""
    sample, samples = pd.factorize(uses["sample"])
    marker = panel_positions(uses["analyte"], settings)
    tube, tubes = pd.factorize(uses["tube"])
    tube = np.array([(BLOOD, URINE).index(name) for name in tubes], dtype=int)[tube]
    trace = (2 * (sample * len(settings.markers) + marker) + tube)[marker >= 0]
    supplied = uses["reading"].to_numpy(dtype=np.int64)[marker >= 0]
    readings = np.full(2 * len(samples) * len(settings.markers), -1)
    readings[trace] = supplied
    if (readings[trace] != supplied).any():
        raise ValueError("Two readings supply one marker of one tube; choose between reruns first.")
    return samples, readings


def _rows(
    arrays: pd.DataFrame, sizes: np.ndarray, readings: np.ndarray, settings: MsaSettings
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each trace's rows of `arrays`: trace, row, and whether it is in the marker's range."""
    width = len(settings.markers)
    reading = arrays["reading"].to_numpy(dtype=np.int64)
    marker = panel_positions(arrays["marker"], settings)
    row = np.flatnonzero(marker >= 0)
    named = reading[row] * width + marker[row]
    parts = [(named, row, np.ones(len(row), dtype=bool))]
    if len(unnamed := np.flatnonzero(marker == UNNAMED)):
        dye, dyes = pd.factorize(arrays["dye"].iloc[unnamed])
        code = {letter: i for i, letter in enumerate(dyes)}
        size = sizes[unnamed]
        for i, m in enumerate(settings.markers):
            if m.size_range and m.dye in code:
                # Peaks just past the range come too, or an allele on its edge could look lost.
                beyond = np.maximum(m.size_range[0] - size, size - m.size_range[1])
                near = np.flatnonzero((dye == code[m.dye]) & (beyond <= m.repeat_length + 2))
                near = near[~np.isin(reading[unnamed[near]] * width + i, named)]
                inside = beyond[near] <= settings.size_tolerance * SLACK
                parts.append((reading[unnamed[near]] * width + i, unnamed[near], inside))
    key, row, inside = (np.concatenate(part) for part in zip(*parts, strict=True))
    order = np.argsort(key, kind="stable")
    traces = np.arange(len(readings))
    wanted = readings * width + traces // 2 % width
    first, last = np.searchsorted(key[order], [wanted, wanted + 1])
    length = last - first
    taken = order[np.arange(length.sum()) + np.repeat(last - np.cumsum(length), length)]
    return np.repeat(traces, length), row[taken], inside[taken]


def _positions(sizes: np.ndarray) -> np.ndarray:
    usable = (sizes > 0) & (sizes < SPAN / BASE / 2)
    return np.where(usable, np.rint(sizes * BASE), UNPLACED).astype(np.int64)


def _label_positions(labels: pd.Series, repeat: np.ndarray) -> np.ndarray:
    """Stand-in sizes that keep the spacing of alleles, so that stutter is still recognised."""
    codes, written = pd.factorize(labels)
    repeats, bases = np.zeros(len(written)), np.full(len(written), np.nan)
    for i, label in enumerate(written):
        if number := re.fullmatch(r"(\d{1,4})(?:[.,](\d{1,2}))?", label):
            whole, part = int(number[1]), number[2] or "0"
            if whole < SMALLEST_SIZE_LABEL:
                repeats[i], bases[i] = whole, int(part)
            else:
                bases[i] = float(f"{whole}.{part}")
        elif re.fullmatch("[A-Za-z]", label):
            bases[i] = 100 * ord(label.upper())  # X and Y: far apart, and beyond any size
    return _positions(repeats[codes] * repeat + bases[codes])


def _neighbours(axis: np.ndarray, reach: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """All pairs on a sorted axis within reach of each other, in batches without repeats."""
    left, step = np.flatnonzero(np.diff(axis) <= reach), 1
    while len(left):
        yield left, left + step
        step += 1
        left = left[left + step < len(axis)]
        left = left[axis[left + step] - axis[left] <= reach]


def _stutter_and_plus_a(
    axis: np.ndarray, height: np.ndarray, marker: np.ndarray, settings: MsaSettings
) -> np.ndarray:
    repeats = np.array([m.repeat_length for m in settings.markers])
    repeat = repeats[marker] * BASE
    one_base = name_keys(settings.one_base_markers)
    microvariants = np.array([bool(m.spellings & one_base) for m in settings.markers])[marker]
    longer, shorter = np.zeros((2, len(axis)))
    plus_a = np.zeros(len(axis), dtype=bool)
    for left, right in _neighbours(axis, repeats.max() * BASE + BASE // 2):
        gap = axis[right] - axis[left]
        apart = np.abs(gap - repeat[left]) <= BASE // 2
        a, b = left[apart], right[apart]
        longer[a] = np.maximum(longer[a], height[b])
        shorter[b] = np.maximum(shorter[b], height[a])

        close = gap < SHOULDER
        a, b = left[close], right[close]
        smaller, taller = np.where(height[a] <= height[b], (a, b), (b, a))
        balanced = height[smaller] * SLACK >= settings.one_base_balance * height[taller]
        plus_a[smaller[~(microvariants[a] & balanced & (gap[close] > BASE // 2))]] = True
    back = np.where(
        repeat == 2 * BASE, settings.dinucleotide_stutter_fraction, settings.stutter_fraction
    )
    # The parent may be stutter itself, which follows a dinucleotide's ladder down.
    stutter = height <= (back * longer + settings.forward_stutter_fraction * shorter) * SLACK
    return np.select([plus_a, stutter], [Artefact.PLUS_A, Artefact.STUTTER], Artefact.NONE)


def _pull_up(
    arrays: pd.DataFrame,
    sizes: np.ndarray,
    heights: np.ndarray,
    settings: MsaSettings,
    ceiling: float,
) -> np.ndarray:
    """For each row: does it lie under a far taller peak of another dye, of any marker?"""
    dye, dyes = pd.factorize(arrays["dye"])
    position = _positions(sizes)
    rows = np.flatnonzero((position != UNPLACED) & np.asarray(dyes != "")[dye])
    axis = arrays["reading"].to_numpy(dtype=np.int64)[rows] * SPAN + position[rows]
    order = np.argsort(axis)
    rows = rows[order]
    # A clipped peak is taller than it reads, so any smaller peak under it may be its pull-up.
    clipped = arrays["off_scale"].to_numpy(dtype=bool) | (heights >= ceiling)
    cast = heights * np.where(clipped, 1 / SLACK, settings.pull_up_fraction * SLACK)
    found = np.zeros(len(arrays), dtype=bool)
    for left, right in _neighbours(axis[order], round(settings.pull_up_tolerance * BASE)):
        for a, b in (rows[left], rows[right]), (rows[right], rows[left]):
            found[a[(heights[a] <= cast[b]) & (dye[a] != dye[b])]] = True
    return found
