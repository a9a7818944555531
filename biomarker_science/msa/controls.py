"""Whether an injection of control DNA, or of water, shows what it should."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from biomarker_science.assay_kind import NEGATIVE_CONTROL, Control, Finding
from biomarker_science.msa.peaks import SLACK, SMALLEST_SIZE_LABEL, Artefact, gather
from biomarker_science.msa.settings import BLOOD, Marker, MsaLabSettings, MsaSettings

HEIGHT, SIZE = "Height (RFU)", "Size (bp)"
# An allele just outside its marker's range still counts: sizes shift between instruments.
ALLELES = (Artefact.NONE, Artefact.OUT_OF_RANGE)


class Trace(NamedTuple):
    """One marker of one injection. `peaks` are (size, height), shortest first, less artefacts."""

    tallest: float
    off_scale: bool
    peaks: list[tuple[float, float]]


def check_controls(
    arrays: pd.DataFrame, controls: Sequence[Control], settings: MsaSettings, lab: MsaLabSettings
) -> list[list[Finding]]:
    """For each control, a finding for each of its analytes. See `AssayKind.check_controls`."""
    traces = iter(_traces(arrays, controls, settings, lab))
    floor, heights = settings.min_height, f"{settings.min_height:,g} to {lab.ceiling:,.0f} RFU"
    blank = f"No peak of {floor:,g} RFU or more"
    expected = {
        m.name: (m.expected_sizes, _expected(m, settings, heights)) for m in settings.markers
    }

    def judge(role: str, analyte: str, trace: Trace) -> Finding:
        sizes, wanted = expected[analyte]
        if role == NEGATIVE_CONTROL or sizes == ():
            found = f"A peak of {trace.tallest:,.0f} RFU" if trace.tallest else "No peak"
            return Finding(analyte, blank, found, trace.tallest < floor, {})
        found, passed = _shows(trace, sizes, settings, lab)
        return Finding(analyte, wanted, found, passed, _charted(trace, settings))

    return [[judge(c.role, analyte, next(traces)) for analyte in c.analytes] for c in controls]


def _expected(marker: Marker, settings: MsaSettings, heights: str) -> str:
    if not marker.expected_sizes:
        return f"A peak of {heights}"
    sizes = " and ".join(f"{size:g}" for size in marker.expected_sizes)
    return f"{sizes} ± {settings.control_tolerance:g} bp, {heights}"


def _traces(
    arrays: pd.DataFrame, controls: Sequence[Control], settings: MsaSettings, lab: MsaLabSettings
) -> list[Trace]:
    wanted = [(c.reading, analyte) for c in controls for analyte in c.analytes]
    if not wanted:
        return []
    uses = pd.DataFrame(wanted, columns=["reading", "analyte"])
    uses = uses.assign(sample=uses["reading"], tube=BLOOD)
    arrays = arrays[np.isin(arrays["reading"].to_numpy(), uses["reading"].unique(), kind="table")]
    traces = gather(arrays, uses, settings, lab.ceiling)
    place = {marker.name: at for at, marker in enumerate(settings.markers)}
    markers = [place[analyte] for _, analyte in wanted]
    loci = traces.samples.get_indexer(pd.Index(uses["reading"])) * len(place) + markers

    peaks = traces.peaks
    kept = np.flatnonzero(np.isin(peaks.artefact[:-1], ALLELES))
    sizes = peaks.size[kept]
    if np.isnan(sizes).any():
        labels = arrays["label"].iloc[peaks.row[kept]].astype(object)
        rounded = pd.to_numeric(labels, errors="coerce").to_numpy(dtype=float)
        sizes = np.where(np.isnan(sizes) & (rounded >= SMALLEST_SIZE_LABEL), rounded, sizes)
    pairs = list(zip(sizes.tolist(), peaks.height[kept].tolist(), strict=True))
    first, last = np.searchsorted(peaks.trace[kept], [2 * loci, 2 * loci + 1]).tolist()
    facts = traces.tallest[loci, 0].tolist(), traces.off_scale[loci, 0].tolist(), first, last
    return [Trace(top, off, pairs[a:b]) for top, off, a, b in zip(*facts, strict=True)]


def _shows(
    trace: Trace, sizes: tuple[float, ...] | None, settings: MsaSettings, lab: MsaLabSettings
) -> tuple[str, bool | None]:
    """What the positive control has at a marker, and whether that will do."""
    strong = [peak for peak in trace.peaks if peak[1] >= settings.min_height]
    tallest = max([trace.tallest, *(height for _, height in strong)])
    words = [f"{size:.1f} bp at {height:,.0f} RFU" for size, height in strong if size > 0]
    found = ", ".join(words) or (f"A peak of {tallest:,.0f} RFU" if tallest else "No peak")
    if trace.off_scale:
        return f"{found}, flagged off-scale", False
    if not settings.min_height <= tallest < lab.ceiling:
        return found, False
    if sizes is None:
        return found, trace.tallest >= settings.min_height
    if not any(size > 0 for size, _ in trace.peaks):
        return f"{found}, with no size", None
    # Both run from short to long, so each expected size takes a peak of its own.
    left, tolerance = iter(strong), settings.control_tolerance * SLACK
    return found, all(any(abs(at - size) <= tolerance for at, _ in left) for size in sizes)


def _charted(trace: Trace, settings: MsaSettings) -> dict[str, float]:
    """The shortest allele, wherever it lies, so that a drift past the tolerance is charted too."""
    for size, height in trace.peaks:
        if height >= settings.min_balance * trace.tallest:
            return {HEIGHT: height, SIZE: size} if size > 0 else {HEIGHT: height}
    return {HEIGHT: trace.tallest}
