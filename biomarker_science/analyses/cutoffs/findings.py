"""Each marker's limits, and the share of healthy pairs that are positive at any marker."""

import math
from dataclasses import dataclass

import numpy as np

from biomarker_science.analyses.cutoffs import limits
from biomarker_science.analyses.cutoffs.limits import Limits
from biomarker_science.analyses.cutoffs.pairs import Pairs
from biomarker_science.analyses.settings import CutoffsSettings
from biomarker_science.msa.settings import name_key
from biomarker_science.refusal import Refusal
from biomarker_science.stats import proportions
from biomarker_science.stats.estimate import Estimate

DECIMALS = 3
NO_LIMITS = (math.nan, math.nan)


@dataclass(frozen=True)
class Marker:
    """`why` explains a missing `new`; such a marker is judged by its current limits.

    positive, positive_now: for each pair, under limits made without it and under the current ones.
    expected: the chance that a healthy pair, informative or not, is positive here.
    """

    name: str
    measured: np.ndarray
    bounds: int
    current: Limits | None
    new: Limits | None
    why: str
    positive: np.ndarray
    positive_now: np.ndarray
    expected: float


@dataclass(frozen=True)
class Findings:
    settings: CutoffsSettings
    pairs: Pairs
    markers: list[Marker]
    expected: float
    observed: Estimate
    at_present: Estimate


def _current(settings: CutoffsSettings) -> dict[str, Limits]:
    found = {}
    for text in settings.current:
        name, *ends = text.rsplit(":", 2)
        try:
            lower, upper = map(float, ends)
        except ValueError:
            lower, upper = NO_LIMITS
        if not 0 < lower < 1 < upper < math.inf:
            raise Refusal(
                f'"{text}" should be a marker and limits on each side of 1, as in FGA:0.6:1.43.',
                field="current",
            )
        found[name_key(name)] = lower, upper
    return found


def _new(measured: np.ndarray, settings: CutoffsSettings) -> tuple[Limits | None, str]:
    if len(measured) < (least := limits.needed(settings)):
        return None, f"Fewer than {least:,} ratios"
    lower, upper = (round(end, DECIMALS) for end in limits.estimate(measured, settings))
    if 0 < lower < 1 < upper <= 100:
        return (lower, upper), ""
    return None, f"{lower:g} to {upper:g} cannot serve as limits"


def _marker(name: str, pairs: Pairs, current: Limits | None, settings: CutoffsSettings) -> Marker:
    ratio, sign = pairs.ratios[name].to_numpy(), pairs.qualifiers[name].to_numpy()
    is_measured = ~np.isnan(ratio) & (sign == "")
    measured = ratio[is_measured]

    def outside(lower: float | np.ndarray, upper: float | np.ndarray) -> np.ndarray:
        return ((ratio < lower) & (sign != ">")) | ((ratio > upper) & (sign != "<"))

    new, why = _new(measured, settings)
    positive = positive_now = outside(*current or NO_LIMITS)
    expected = float(positive.sum())
    if new:
        ends = np.tile(new, (len(ratio), 1))
        ends[is_measured] = limits.without_each(measured, settings)
        positive = outside(*ends.T)
        # No formula foresees a lost allele, so those count as they were seen.
        expected = len(measured) * limits.chance_outside(len(measured), settings)
        expected += positive[~is_measured].sum()
    bounds = int((~np.isnan(ratio)).sum()) - len(measured)
    return Marker(
        name, measured, bounds, current, new, why, positive, positive_now, expected / len(ratio)
    )


def _share(positive: list[np.ndarray], settings: CutoffsSettings) -> Estimate:
    hits, total = int(np.any(positive, axis=0).sum()), len(positive[0])
    low, high = proportions.limits(hits / total, total, settings.confidence, "exact")
    return Estimate(hits / total, low, high, hits=hits, total=total)


def find(pairs: Pairs, settings: CutoffsSettings) -> Findings:
    current, least = _current(settings), limits.needed(settings)
    most = int((pairs.ratios.notna() & (pairs.qualifiers == "")).sum().max())
    if most < least:
        other = " or choose another method" if least > settings.min_pairs else ""
        raise Refusal(
            f"Limits need {least:,} measured ratios from different healthy people, and no marker "
            f"has more than {most:,}. Add healthy pairs{other}."
        )
    markers = [_marker(n, pairs, current.get(name_key(n)), settings) for n in pairs.ratios.columns]
    if not any(marker.new for marker in markers):
        causes = "; ".join(f"{marker.name}: {marker.why}" for marker in markers[:3])
        raise Refusal(
            f"No marker gives limits that are over 0 and on each side of 1 ({causes}). Check "
            "that the columns hold ratios, or use the log ratio."
        )
    return Findings(
        settings,
        pairs,
        markers,
        expected=1 - math.prod(1 - marker.expected for marker in markers),
        observed=_share([marker.positive for marker in markers], settings),
        at_present=_share([marker.positive_now for marker in markers], settings)
        if all(marker.current for marker in markers)
        else Estimate(why="Not every marker has current limits."),
    )
