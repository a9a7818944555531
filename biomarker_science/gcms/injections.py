"""One lab's injections in order: the internal standard's drift, and carry-over into blanks."""

from collections.abc import Collection
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from biomarker_science.gcms.settings import GcmsSettings

# After a pause of this many usual gaps, a blank no longer follows the injection before it.
PAUSE = 3
# A mean of fewer runs says little of a batch.
LEAST_POOLED = 5
UNTIMED = "Its file has no time of injection of its own"
FOLLOWS_NO_SAMPLE = "No sample with peaks was injected just before it"
NO_STANDARD, SHORT = "No internal standard", "Shorter than the lab's other runs"
AREA_DRIFT, TIME_DRIFT = "Area beyond its limit", "Retention time beyond its limit"
CARRY_OVER = "Carry-over above its limit"
SHORT_BY = 0.01
# Of two areas far apart, nothing tells which is the usual one.
LEAST_TO_COMPARE = 3
# With no number of the run's own, as totals count runs by reason.
FAR_OFF = "The internal standard's area is far from that of the lab's other runs"


def usual_areas(areas: Collection[float], fold: float) -> tuple[float, float]:
    """The least and greatest area of the standard that a lab with these runs may divide by."""
    if len(areas) < LEAST_TO_COMPARE:
        return 0, np.inf
    middle = float(np.median(list(areas)))
    return middle / fold, middle * fold


def track(runs: pd.DataFrame, limits: GcmsSettings) -> pd.DataFrame:
    """`runs` in the order injected, then those without a time in the order planned.

    Given: is_blank, injected_at, batch, position, minutes, standard_area, standard_second and
    other_signal. Added: number, before (the index of the sample that a blank followed),
    carry_over and area_drift (percentages), time_drift (seconds) and notes. A blank takes the batch
    of the sample before it. Drift is from the median of the samples.
    """
    times = pd.to_datetime(runs["injected_at"], utc=True, format="ISO8601")
    # Files with one stamp between them carry the time of their export.
    runs = runs.assign(injected_at=times.mask(times.duplicated(keep=False)))
    runs = runs.sort_values(["injected_at", "position"], kind="stable")
    blank, timed = runs["is_blank"].astype(bool), runs["injected_at"].notna()
    gap = runs["injected_at"].diff().dt.total_seconds()
    signal_before = runs["other_signal"].mask(blank).shift()
    follows = blank & (gap <= PAUSE * gap.median()) & (signal_before > 0)
    carry_over = (100 * runs["other_signal"] / signal_before).where(follows)
    area, second = (runs[name].mask(blank) for name in ("standard_area", "standard_second"))
    area_drift, time_drift = 100 * (area / area.median() - 1), second - second.median()
    faults = {
        NO_STANDARD: ~blank & area.isna(),
        SHORT: ~blank & (runs["minutes"] < (1 - SHORT_BY) * runs["minutes"].mask(blank).median()),
        AREA_DRIFT: area_drift.abs() > limits.max_area_drift,
        TIME_DRIFT: time_drift.abs() > limits.max_time_drift,
        CARRY_OVER: carry_over > limits.max_carry_over,
        UNTIMED: blank & ~timed,
        FOLLOWS_NO_SAMPLE: blank & timed & ~follows,
    }
    notes = [list(compress(faults, row)) for row in zip(*faults.values(), strict=True)]
    # 0 stands for a replacement's lack of a batch, so that its blank takes no other's.
    nearest = runs["batch"].fillna(0).mask(blank).where(timed).ffill().bfill().where(timed)
    return runs.assign(
        number=np.arange(1, len(runs) + 1),
        batch=runs["batch"].mask(blank, nearest.mask(nearest == 0)),
        before=runs.index.to_series().shift().where(follows),
        carry_over=carry_over,
        area_drift=area_drift,
        time_drift=time_drift,
        notes=pd.Series(notes, runs.index, object),
    )


def _pooled(values: "pd.Series[float]", statistic: str = "mean") -> float | None:
    return round(float(values.agg(statistic)), 1) if values.count() >= LEAST_POOLED else None


def by_batch(tracked: pd.DataFrame) -> list[dict[str, Any]]:
    """Counts and rounded means, with no one run's value."""
    totals = []
    for _, runs in tracked.groupby("batch", dropna=False):
        batch, blanks = runs["batch"].iloc[0], int(runs["is_blank"].sum())
        noted = runs["notes"].explode()
        totals.append(
            {
                "batch": None if pd.isna(batch) else int(batch),
                "samples": len(runs) - blanks,
                "without_standard": int((noted == NO_STANDARD).sum()),
                "short": int((noted == SHORT).sum()),
                "area_drift": _pooled(runs["area_drift"]),
                "area_sd": _pooled(runs["area_drift"], "std"),
                "area_beyond": int((noted == AREA_DRIFT).sum()),
                "time_drift": _pooled(runs["time_drift"]),
                "time_beyond": int((noted == TIME_DRIFT).sum()),
                "blanks": blanks,
                "blanks_judged": int(runs["carry_over"].count()),
                "carry_over": _pooled(runs["carry_over"]),
                "carry_over_beyond": int((noted == CARRY_OVER).sum()),
            }
        )
    return totals
