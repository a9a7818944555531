"""Learning where the peaks are, and measuring any spectrum there.

A state has `settings`, `peaks_only`, ascending `masses`, the number of training `spectra`, and the
`share` of those with a peak at each mass. Wavelet peaks add their `grid` and `bins`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np
from scipy.stats import rankdata

from biomarker_science.refusal import Problem, Refusal
from biomarker_science.report.display import percent
from biomarker_science.seldi.peaks import lists, wavelet, yasui
from biomarker_science.seldi.peaks.settings import RANK_BINS, PeakSettings
from biomarker_science.traces import State, Trace

MOST_FEATURES = 10_000
SORTS = {True: "lists of peaks", False: "whole spectra"}


def fit(traces: Sequence[Trace], settings: PeakSettings) -> State:
    if not len(traces):
        raise Refusal("There are no usable spectra to find peaks in.")
    is_list = bool(traces[0].peaks_only)
    alike = _of_one_sort(
        traces,
        is_list,
        "Some samples have whole spectra and some only lists of peaks, and their intensities "
        "do not compare. Upload one sort for all of them.",
    )
    state: State = {"settings": settings.model_dump(exclude={"masses"}), "peaks_only": is_list}
    if settings.peaks == "given":
        masses = np.array(settings.masses)
        spectra, measured = _count_at(masses, alike, settings)
        if not measured.all():
            message = "No spectrum has a value at this m/z. Remove it."
            raise Refusal(Problem(message, None, "masses", f"{m:.10g}") for m in masses[~measured])
    elif settings.peaks == "wavelet":
        if is_list:
            message = "Wavelets need whole spectra, and these are lists of peaks. Choose Yasui."
            raise Refusal(message, field="peaks")
        state["grid"] = wavelet.grid_for(traces)
        masses, spectra, state["bins"] = _detail(state).learn(alike)
    elif is_list:
        held = list(alike)
        masses = lists.cluster([trace.x for trace in held], settings.mass_window)
        spectra, _ = _count_at(masses, held, settings)
    else:
        found = [trace.x[yasui.find_peaks(trace.y, settings.peak_points)] for trace in alike]
        masses, spectra = yasui.align(found, settings.shift_window)
    share = spectra / len(traces)
    kept = share >= settings.least_peak_share
    _require_usable(share, int(kept.sum()), settings)
    if "bins" in state:
        state["bins"] = state["bins"][kept]
    return state | {"masses": masses[kept], "share": share[kept], "spectra": len(traces)}


def apply(state: State, traces: Sequence[Trace]) -> np.ndarray:
    measure, table = _measure(state), np.empty((len(traces), len(state["masses"])))
    for row, trace in enumerate(as_learned(state, traces)):
        values = measure(trace)
        table[row] = binned_ranks(values) if state["settings"]["peak_values"] == "rank" else values
    return table


def binned_ranks(values: np.ndarray) -> np.ndarray:
    """1 for the lowest hundredth of the values and 100 for the highest. Ties share one.

    Blanks take the lowest places, so that a lab which lists fewer small peaks gives the same ranks.
    """
    ranks, measured = np.full(len(values), np.nan), ~np.isnan(values)
    places = rankdata(values[measured]) + (~measured).sum()
    ranks[measured] = np.ceil(RANK_BINS * places / len(values))
    return ranks


def as_learned(state: State, traces: Sequence[Trace]) -> Iterator[Trace]:
    learned, other = SORTS[state["peaks_only"]], SORTS[not state["peaks_only"]]
    return _of_one_sort(
        traces,
        state["peaks_only"],
        f"The peaks were learned from {learned}, and these samples include {other}. Their "
        f"intensities do not compare. Upload {learned}.",
    )


def _of_one_sort(traces: Sequence[Trace], is_list: bool, otherwise: str) -> Iterator[Trace]:
    for trace in traces:
        if trace.peaks_only != is_list:
            raise Refusal(otherwise)
        # A long table lists peaks in any order.
        order = np.argsort(trace.x, kind="stable") if is_list else slice(None)
        yield Trace(np.asarray(trace.x, float)[order], np.asarray(trace.y, float)[order], is_list)


def _detail(state: State) -> wavelet.Detail:
    settings = state["settings"]
    return wavelet.Detail(state["grid"], settings["wavelet"], settings["wavelet_level"])


def _measure(state: State) -> Callable[[Trace], np.ndarray]:
    masses, window = np.asarray(state["masses"]), state["settings"]["mass_window"]
    if "bins" in state:
        return partial(_detail(state).sizes, bins=np.asarray(state["bins"]))
    if state["peaks_only"]:
        return lists.Matcher(masses, window)
    return partial(yasui.intensities, masses=masses, window=window)


def _count_at(
    masses: np.ndarray, traces: Iterable[Trace], settings: PeakSettings
) -> tuple[np.ndarray, np.ndarray]:
    """How many spectra have a peak at each mass, and whether any has a value there."""
    window, match = settings.mass_window, lists.Matcher(masses, settings.mass_window)
    spectra, measured = np.zeros(len(masses)), np.zeros(len(masses), dtype=bool)
    for trace in traces:
        if trace.peaks_only:
            values = match(trace)
            spectra += np.nan_to_num(values) != 0  # a wide table writes 0 for no peak
        else:
            values = yasui.intensities(trace, masses, window)
            found = trace.x[yasui.find_peaks(trace.y, settings.peak_points)]
            spectra += np.less(*yasui.spans(found, masses, window))
        measured |= ~np.isnan(values)
    return spectra, measured


def _require_usable(share: np.ndarray, kept: int, settings: PeakSettings) -> None:
    if not len(share):
        raise Refusal("No spectrum has a peak. Check the spectra in the viewer.")
    if not kept:
        message = f"No peak is that common; the commonest is in {percent(share.max())}. Lower it."
        raise Refusal(message, field="least_peak_share")
    if kept > MOST_FEATURES:
        raise Refusal(
            f"There are {kept:,} peaks, and the limit is {MOST_FEATURES:,}. Leave out rare ones.",
            field="least_peak_share",
        )
    if kept == 1 and settings.peak_values == "rank":
        raise Refusal("One peak has no rank. Choose its intensity.", field="peak_values")
