"""How far each miRNA moves from the clean tube, and whether that surely passes a fold band."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from biomarker_science.analyses.haemolysis.cells import named
from biomarker_science.analyses.haemolysis.series import Series
from biomarker_science.analyses.settings.haemolysis import HaemolysisSettings
from biomarker_science.refusal import Refusal

Verdict = Literal["Affected", "Cannot tell", "Unaffected", "Reference"]
ORDER: tuple[Verdict, ...] = ("Affected", "Cannot tell", "Unaffected", "Reference")
NO_REPLICATES = "No replicates that differ, so no interval. Add some, or state a known SD."


@dataclass(frozen=True)
class Shift:
    """log2 of the amount over the clean tube's, at each of `levels`.

    A non-detect leaves the value NaN and an end of the interval infinite. `since` is the least
    percentage at which the miRNA is affected.
    """

    name: str
    levels: np.ndarray
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    verdict: Verdict
    since: float | None
    why: str


def find(series: Series, settings: HaemolysisSettings) -> list[Shift]:
    references = named(settings.references, series.cq.columns, "references")
    cq = series.cq
    for name in references:
        if (series.undetected[name] | cq[name].isna()).any():
            raise Refusal(f"{name} was not detected in every row.", field="references")
    if references:
        cq = cq.sub(cq[references].mean(axis=1), axis=0)
    family = series.percent.nunique() - 1
    if settings.simultaneous == "all_mirnas":
        family *= max(cq.shape[1] - len(references), 1)
    tail = 1 - (1 - settings.confidence) / 2 / family
    by_level = cq.groupby(series.percent)
    parts = {
        "n": by_level.count(),
        "mean": by_level.mean(),
        "variance": by_level.var(),
        "missed": series.undetected.groupby(series.percent).sum(),
    }
    found = [
        _shift(
            name,
            pd.DataFrame({part: table[name] for part, table in parts.items()}),
            tail,
            settings,
            is_reference=name in references,
        )
        for name in cq.columns
    ]
    return sorted(found, key=lambda s: (ORDER.index(s.verdict), s.since or 0, s.name))


def _margin(tubes: pd.DataFrame, tail: float, known_sd: float | None) -> float:
    """The SD of one row, pooled over the tubes without a non-detect, times its quantile."""
    whole = tubes[(tubes["missed"] == 0) & (tubes["n"] > 1)]
    df, squares = (whole["n"] - 1).sum(), (whole["variance"] * (whole["n"] - 1)).sum()
    if squares > 1e-12:
        return float(stdtrit(df, tail)) * math.sqrt(squares / df)
    return float(ndtri(tail)) * known_sd if known_sd else math.inf


def _shift(
    name: str, tubes: pd.DataFrame, tail: float, settings: HaemolysisSettings, is_reference: bool
) -> Shift:
    levels = tubes.index.to_numpy(float)[1:]
    n, mean, missed = (tubes[part].to_numpy(float) for part in ("n", "mean", "missed"))
    margin, band = _margin(tubes, tail, settings.replicate_sd), math.log2(settings.fold)
    # A mean that holds a non-detect's limit is only a lower bound on the mean Cq.
    shift, absent = mean[0] - mean[1:], (n[1:] == 0) | (n[0] == 0)
    half = margin * np.sqrt(1 / max(n[0], 1) + 1 / np.maximum(n[1:], 1))
    low = np.where(absent | (missed[1:] > 0), -np.inf, shift - half)
    high = np.where(absent | (missed[0] > 0), np.inf, shift + half)
    value = np.where(missed[0] + missed[1:] > 0, np.nan, shift)
    beyond = (low > band) | (high < -band)
    # Found in every row of this tube and of all those with more red cells.
    steadily = np.logical_and.accumulate(((missed == 0) & (n > 0))[:0:-1])[::-1]

    def judged(verdict: Verdict, why: str, at: np.ndarray | None = None) -> Shift:
        since = None if at is None else float(levels[at][0])
        return Shift(name, levels, value, low, high, verdict, since, why)

    if is_reference:
        return judged("Reference", "Taken to be steady, and not tested.")
    if 0 < n[0] == missed[0] and steadily.any():
        return judged("Affected", "Not detected in the clean tube, and appears.", steadily)
    if beyond.any():
        return judged("Affected", "Rises." if (low > band).any() else "Falls.", beyond)
    if ((low >= -band) & (high <= band)).all():
        return judged("Unaffected", "")
    reasons = {
        "Never detected.": (missed == n).all(),
        "Not detected in some rows.": missed.any(),
        "Some tubes have no Cq.": absent.any(),
        NO_REPLICATES: math.isinf(margin),
        "An interval crosses the band's edge.": True,
    }
    return judged("Cannot tell", next(why for why, holds in reasons.items() if holds))
