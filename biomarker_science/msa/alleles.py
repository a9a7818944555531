"""Choose each locus's alleles in blood, find them in urine, and look for new ones there."""

from dataclasses import dataclass

import numpy as np

from biomarker_science.msa.peaks import BASE, SHOULDER, SLACK, SPAN, Artefact, Peaks, Traces
from biomarker_science.msa.settings import MsaSettings


@dataclass(frozen=True)
class Alleles:
    """Indices into the peaks (-1: none). Pairs have shape (2, loci), the shorter allele first."""

    blood: np.ndarray
    urine: np.ndarray
    # The tallest other peak within a base and a half of each allele.
    blood_shoulder: np.ndarray
    urine_shoulder: np.ndarray
    # Blood's tallest possible allele after the two.
    third: np.ndarray
    # Urine's tallest peak that blood lacks, and its tallest that blood has but not as an allele.
    foreign: np.ndarray
    shared: np.ndarray
    # Every urine peak that blood lacks, of all loci.
    all_foreign: np.ndarray


def find_alleles(traces: Traces, settings: MsaSettings) -> Alleles:
    peaks, loci = traces.peaks, len(traces.read)
    height, position = peaks.height, peaks.position
    possible = peaks.artefact == Artefact.NONE
    in_urine = peaks.trace % 2 == 1

    first, second, third = _tallest(peaks, np.flatnonzero(possible & ~in_urine), loci, 3)
    second[height[second] * SLACK < settings.noise_fraction * height[first]] = -1
    blood = np.where((second >= 0) & (second < first), (second, first), (first, second))

    axis = peaks.trace * SPAN + position
    tolerance = round(settings.size_tolerance * BASE)
    # One urine peak never stands for both alleles, however wide the tolerance.
    gap = np.where(second >= 0, np.abs(position[first] - position[second]), SPAN)
    inward, outward = np.minimum(tolerance, (gap - 1) // 2), np.full(loci, tolerance)
    reach = np.array([outward, inward])
    urine = _tallest_near(axis, height, blood, SPAN - reach, SPAN + reach[::-1])
    near = SHOULDER - 1
    blood_shoulder = _tallest_near(axis, height, blood, -near, near, but=blood)
    urine_shoulder = _tallest_near(axis, height, blood, SPAN - near, SPAN + near, but=urine)

    extra = np.flatnonzero(possible & in_urine & (height >= settings.min_height))
    locus = peaks.trace[extra] // 2
    share = height[extra] / traces.tallest[locus, 1]
    own = blood[:, locus]
    # A peak a base from a blood allele is that allele with or without its extra A.
    beside = ((own >= 0) & (np.abs(position[own] - position[extra]) < SHOULDER)).any(axis=0)
    keep = ~beside & (first[locus] >= 0) & (share * SLACK >= settings.new_allele_fraction)
    extra, locus, share = extra[keep], locus[keep], share[keep]

    twin = _tallest_near(axis, height, extra, -SPAN - tolerance, -SPAN + tolerance)
    twin_share = height[twin] / height[first[locus]]
    on_stutter = peaks.artefact[twin] == Artefact.STUTTER
    shared = (twin >= 0) & ~on_stutter & (twin_share * SLACK >= settings.trace_fraction)
    stutter_too = on_stutter & (share <= settings.stutter_excess * twin_share * SLACK)
    foreign = extra[~shared & ~stutter_too]
    return Alleles(
        blood=blood,
        urine=urine,
        blood_shoulder=blood_shoulder,
        urine_shoulder=urine_shoulder,
        third=third,
        foreign=_tallest(peaks, foreign, loci, 1)[0],
        shared=_tallest(peaks, extra[shared], loci, 1)[0],
        all_foreign=foreign,
    )


def _tallest(peaks: Peaks, among: np.ndarray, loci: int, ranks: int) -> np.ndarray:
    """Each locus's tallest few peaks, shape (ranks, loci). The shorter size wins a tie."""
    among = among[np.lexsort((-peaks.height[among], peaks.trace[among]))]
    locus = peaks.trace[among] // 2
    rank = np.arange(len(among)) - np.searchsorted(locus, locus)
    found = np.full((ranks, loci), -1)
    top = rank < ranks
    found[rank[top], locus[top]] = among[top]
    return found


def _tallest_near(
    axis: np.ndarray,
    height: np.ndarray,
    peak: np.ndarray,
    start: np.ndarray | int,
    stop: np.ndarray | int,
    but: np.ndarray | None = None,
) -> np.ndarray:
    """The tallest peak from `start` to `stop` past each `peak`; SPAN further is the next trace."""
    at = np.searchsorted(axis, axis[peak] + start)
    end = np.minimum(np.searchsorted(axis, axis[peak] + stop, "right"), len(axis) - 1)
    best = np.full(peak.shape, -1)
    searching = np.nonzero((peak >= 0) & (at < end))
    while len(searching[0]):
        candidate = at[searching]
        better = height[candidate] > height[best[searching]]
        if but is not None:
            better &= (candidate != but[:, searching[-1]]).all(axis=0)
        best[searching] = np.where(better, candidate, best[searching])
        at[searching] += 1
        more = candidate + 1 < end[searching]
        searching = tuple(index[more] for index in searching)
    return best
