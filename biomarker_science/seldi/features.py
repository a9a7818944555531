"""The step from spectra to peaks. Light: what computes loads when it is called."""

from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from biomarker_science.executor import Executor
from biomarker_science.seldi.peaks.settings import RANK_BINS, PeakSettings
from biomarker_science.traces import FeatureStep, State, Trace

if TYPE_CHECKING:
    from biomarker_science.report import Figure, Table


def fit(traces: Sequence[Trace], settings: PeakSettings, executor: Executor) -> State:
    from biomarker_science.seldi.peaks import learning

    return learning.fit(traces, settings)


def positions(state: State) -> dict[str, float]:
    """Names have one decimal, or as many as tell all the masses apart."""
    masses = np.asarray(state["masses"]).tolist()
    named = ({f"mz_{mass:.{decimals}f}": mass for mass in masses} for decimals in count(1))
    return next(names for names in named if len(names) == len(set(masses)))


def apply(state: State, traces: Sequence[Trace]) -> np.ndarray:
    from biomarker_science.seldi.peaks import learning

    return learning.apply(state, traces)


def explain(state: State, traces: Sequence[Trace]) -> "list[Figure | Table]":
    from biomarker_science.seldi.peaks import explaining

    return explaining.explain(state, traces, list(positions(state)))


def are_ranks(state: State) -> bool:
    return bool(state["settings"]["peak_values"] == "rank")


def method(state: State) -> str:
    settings = state["settings"]
    within = f"within m/z × (1 ± {settings['mass_window']:g})"
    value = f"A spectrum's value at a mass was its highest intensity {within}."
    if state["peaks_only"]:
        value = f"A mass took the intensity of one listed peak {within}, or was left blank."
    if settings["peaks"] == "given":
        found = "The masses were given."
    elif settings["peaks"] == "wavelet":
        found = (
            f"Peaks were the maxima of the level-{settings['wavelet_level']} detail of a "
            f"shift-invariant wavelet transform ({settings['wavelet']}), in bins cut at the "
            "valleys of their pooled positions (Randolph and Yasui, 2006)."
        )
        value = "A spectrum's value was the detail's maximum in the bin."
    elif state["peaks_only"]:
        found = "Peaks came from peak tables, and were grouped across spectra by mass."
    else:
        found = (
            f"A peak was the highest point within {settings['peak_points']} on either side, and "
            "above a moving mean over 5% of the spectrum. Peaks were aligned within m/z × "
            f"(1 ± {settings['shift_window']:g}), the commonest first (Yasui et al., 2003)."
        )
    sentences = [found]
    if least := settings["least_peak_share"]:
        sentences.append(f"Those in under {100 * least:.10g}% of the spectra were left out.")
    sentences += [
        f"Features numbered {len(state['masses']):,}, from {state['spectra']:,} spectra.",
        value,
    ]
    if are_ranks(state):
        sentences.append(
            f"Values were ranked within each spectrum, above any blanks, in {RANK_BINS} bins."
        )
    return " ".join(sentences)


def forecast(settings: PeakSettings, traces: int) -> tuple[int, float]:
    """Noise alone gives a peak in most windows, once there are a few hundred spectra."""
    windows = 600 if settings.peaks == "wavelet" else round(1.7 / settings.shift_window)
    return len(settings.masses) or min(windows, 150 + 20 * traces), 1 + traces / 200


STEP = FeatureStep(
    settings=PeakSettings,
    fit=fit,
    positions=positions,
    apply=apply,
    explain=explain,
    method=method,
    x_label="m/z",
    combine="median",
    model="boosted_logistic",
    are_relative=are_ranks,
    forecast=forecast,
)
