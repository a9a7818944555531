"""Spectra as a run keeps them: with their baselines, so that no later step needs numba."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from biomarker_science.formats.spectra import Spectrum
from biomarker_science.refusal import Problem, Refusal
from biomarker_science.seldi.processing import Processed, normalize, trim
from biomarker_science.seldi.settings import Processing


def prepared(spectra: Sequence[Spectrum], settings: Processing) -> pd.DataFrame:
    """`reading`, `mz`, scaled `intensity`, `baseline` and `peaks_only`, a row per point.

    A spectrum is trimmed. One that cannot be is kept whole, with no baseline. If none can be,
    the fault is the file's and not the sample's, and the file is refused.
    """
    parts, problems = [], []
    for spectrum in spectra:
        order = np.argsort(spectrum.mz, kind="stable")
        mz, raw = spectrum.mz[order], spectrum.intensity[order] * spectrum.scale
        baseline = np.full(len(mz), np.nan)
        if not spectrum.peaks_only:
            from biomarker_science.seldi.baseline import snip

            try:
                mz, raw = trim(spectrum, settings)
                baseline = snip(raw, settings.baseline_points)
            except Refusal as refusal:
                problems.append(Problem(refusal.problems[0].message))
        parts.append((mz, raw, baseline, np.full(len(mz), spectrum.peaks_only)))
    if len(problems) == len(spectra):
        raise Refusal(problems[:1])
    columns = {"reading": np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])}
    for number, name in enumerate(("mz", "intensity", "baseline", "peaks_only")):
        columns[name] = np.concatenate([part[number] for part in parts])
    return pd.DataFrame(columns, copy=False)


def is_peak_list(points: pd.DataFrame) -> bool:
    return bool(points["peaks_only"].iat[0])


def processed(points: pd.DataFrame, settings: Processing) -> Processed:
    """One reading's rows of `prepared`, as `process` would give them or refuse them."""
    mz, raw, baseline = (points[name].to_numpy() for name in ("mz", "intensity", "baseline"))
    if np.isnan(baseline[0]):
        trim(Spectrum(mz, raw, line=0, peaks_only=is_peak_list(points)), settings)
        raise Refusal("The file was read under other settings. Upload it again.")
    return normalize(mz, raw, baseline)
