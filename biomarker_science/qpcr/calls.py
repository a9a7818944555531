"""From a sample's wells to a Cq for each target, and to whether the sample is usable.

A target is detected when at least half of its wells are. Its Cq is then the mean of those wells
alone. Omitted wells count for nothing.
"""

from typing import Any

import numpy as np
import pandas as pd

from biomarker_science.qpcr import indexes
from biomarker_science.qpcr.names import by_key, key
from biomarker_science.qpcr.settings import SCORE, QpcrSettings

USABLE, DETECTED, NOT_DETECTED = "usable", "detected", "not_detected"
FAILED, INCOMPLETE = "failed", "incomplete"
STATUSES = {
    USABLE: "Usable",
    DETECTED: "Detected",
    NOT_DETECTED: "Not detected",
    FAILED: "Failed",
    "qns": "Failed twice",
    INCOMPLETE: "Incomplete",
    **indexes.STATUSES,
}
# On the score's row the counts are the sample's totals.
DETAILS = ("wells", "detected_wells", "omitted_wells", "spread", "ntc_cq", "failed_targets")
_TOTALS = list(DETAILS[:3])
# Fixed phrases, because people who are blind count them.
NO_READING, NOT_ALL_RUN = "No reading yet", "Some targets have no reading yet"
ALL_OMITTED, OVERRIDDEN = "Every well was omitted", "Set aside in review"
NEAR_NTC = "Too close to its no-template control"
SPIKE_IN, TOO_FEW = "A spike-in is outside its limits", "Too few targets are detected"
SOME_WELLS, FEW_WELLS = "Some wells are non-detects", "Fewer than half of its wells are detected"
SPREAD, NTC = "Replicates spread more than the assay allows", "Its no-template control amplified"
DOUBTED = "A well's Cq is in doubt"
NO_SPIKE_IN, SOME_FAILED = "A spike-in is not detected", "Some targets failed"


def _joined(flags: dict[str, np.ndarray]) -> list[str]:
    texts = np.full(len(next(iter(flags.values()))), "", dtype=object)
    for flag, holds in flags.items():
        texts[holds] += f"; {flag}"
    return [text[2:] for text in texts]


def _first(otherwise: str, *rules: tuple[Any, str, str]) -> tuple[np.ndarray, np.ndarray]:
    """The status and reason of the first rule that holds in each row."""
    where, statuses, reasons = (list(part) for part in zip(*rules, strict=True))
    return np.select(where, statuses, otherwise), np.select(where, reasons, "")


def _means(arrays: pd.DataFrame, limit: float) -> pd.DataFrame:
    """By reading and target's key. `value` is NaN unless the target is detected."""
    counted = (arrays["cq"] < limit) & ~arrays["omitted"]
    wells = arrays.assign(
        seen=arrays["cq"].where(counted),
        # Runs that an earlier release stored lack this column.
        doubted=counted & arrays.reindex(columns=["doubted"])["doubted"].eq(True),
        ntc_cq=arrays["ntc_cq"].where(arrays["ntc_cq"] < limit),
    ).groupby(["reading", "key"], sort=False)
    seen = wells["seen"]
    found = pd.DataFrame(
        {
            "value": seen.mean().round(10),
            "wells": wells.size(),
            "detected_wells": seen.count(),
            "omitted_wells": wells["omitted"].sum(),
            "spread": (seen.max() - seen.min()).round(10).where(seen.count() > 1),
            "ntc_cq": wells["ntc_cq"].min(),
            "doubted": wells["doubted"].any(),
        }
    ).astype(float)
    found["used"] = found["wells"] - found["omitted_wells"]
    found["value"] = found["value"].where(2 * found["detected_wells"] >= found["used"])
    return found.reset_index()


def _spike_ins(means: pd.DataFrame, settings: QpcrSettings) -> pd.DataFrame:
    rows = means[means["key"].isin(by_key(settings.spike_ins)) & (means["used"] > 0)]
    low, high = (
        rows["key"]
        .map({key(row.name): getattr(row, side) for row in settings.spike_in_limits})
        .astype(float)
        for side in ("low", "high")
    )
    absent = rows["value"].isna()
    outside = (rows["value"] < low) | (rows["value"] > high) | (absent & high.notna())
    return rows.assign(
        status=np.select([outside, absent], [FAILED, NOT_DETECTED], DETECTED),
        reason=np.where(outside, SPIKE_IN, ""),
        flags=np.where(absent & ~outside, NO_SPIKE_IN, ""),
    )


def combine(arrays: pd.DataFrame, settings: QpcrSettings) -> pd.DataFrame:
    """A result for each reading's targets and spike-ins, with the columns `reading` and `key`."""
    means = _means(arrays, settings.detection_limit)
    spikes = _spike_ins(means, settings)
    rows = means[means["key"].isin(by_key(settings.targets))]
    detected, some = rows["value"].notna(), rows["detected_wells"] > 0
    lead = (rows["ntc_cq"] - rows["value"]).round(10)
    status, reason = _first(
        DETECTED,
        (rows["reading"].isin(spikes.loc[spikes["status"] == FAILED, "reading"]), FAILED, SPIKE_IN),
        (rows["used"] == 0, FAILED, ALL_OMITTED),
        (lead < settings.ntc_margin, FAILED, NEAR_NTC),
        (~detected & some, NOT_DETECTED, FEW_WELLS),
        (~detected, NOT_DETECTED, ""),
        (rows["detected_wells"] < rows["used"], DETECTED, SOME_WELLS),
    )
    stands = status == DETECTED
    flags = {
        SPREAD: stands & (rows["spread"] > settings.max_spread).to_numpy(),
        NTC: stands & lead.notna().to_numpy(),
        DOUBTED: stands & (rows["doubted"] > 0).to_numpy(),
    }
    rows = rows.assign(
        value=np.select(
            [stands, status == NOT_DETECTED], [rows["value"], settings.detection_limit], np.nan
        ),
        status=status,
        reason=reason,
        flags=_joined(flags),
    )
    found = pd.concat([rows, spikes], ignore_index=True).drop(columns=["used", "doubted"])
    return found.assign(qualifier=np.where(found["status"] == NOT_DETECTED, ">", ""))


def _with_scores(targets: pd.DataFrame, unspiked: set[str], settings: QpcrSettings) -> pd.DataFrame:
    status = targets["status"]
    counts = (
        targets[_TOTALS]
        .assign(
            value=status == DETECTED,
            failed_targets=status == FAILED,
            lacking=status == INCOMPLETE,
            spiked=targets["reason"] == SPIKE_IN,
        )
        .groupby(targets["sample"], sort=False)
        .sum()
        .astype(float)
    )
    verdict, reason = _first(
        USABLE,
        (counts.pop("lacking") > 0, INCOMPLETE, NOT_ALL_RUN),
        (counts.pop("spiked") > 0, FAILED, SPIKE_IN),
        (counts["value"] < settings.min_detected, FAILED, TOO_FEW),
    )
    haemolysis = indexes.from_cq(targets, settings)
    warned = haemolysis.pop("sample_flag")
    flags = {
        SOME_FAILED: (verdict == USABLE) & (counts["failed_targets"] > 0).to_numpy(),
        NO_SPIKE_IN: counts.index.isin(unspiked),
        **{
            f: counts.index.isin(haemolysis["sample"][warned == f])
            for f in indexes.CQ_FLAGS.values()
        },
    }
    scores = counts.reset_index().assign(
        analyte=SCORE,
        value=np.where(verdict == USABLE, counts["value"], np.nan),
        qualifier="",
        status=verdict,
        reason=reason,
        flags=_joined(flags),
    )
    parts = [scores, targets, haemolysis.assign(flags="")]
    table = pd.concat([part for part in parts if len(part)], ignore_index=True)
    return table.assign(positive=pd.array([None] * len(table), dtype="boolean"))


def call(
    arrays: pd.DataFrame, uses: pd.DataFrame, settings: QpcrSettings, lab_settings: object = None
) -> pd.DataFrame:
    found, names = combine(arrays, settings), ["sample", "analyte"]
    every = pd.MultiIndex.from_product([uses["sample"].unique(), settings.targets], names=names)
    # By key, since a later version of the assay may spell a target differently.
    keys = {name: key(name) for name in {*uses["analyte"].unique(), *settings.targets}}
    used = uses.assign(key=uses["analyte"].map(keys)).drop_duplicates(
        ["sample", "key"], keep="last"
    )
    targets = every.to_frame(index=False)
    targets["key"] = targets["analyte"].map(keys)
    targets = targets.merge(used[["sample", "key", "reading"]], "left", ["sample", "key"])
    targets["reading"] = targets["reading"].fillna(-1).astype(int)
    targets = targets.merge(found, "left", ["reading", "key"])
    silent = found.loc[found["flags"] == NO_SPIKE_IN, "reading"]
    unspiked = set(targets.loc[targets["reading"].isin(silent), "sample"])
    absent = {"qualifier": "", "status": INCOMPLETE, "reason": NO_READING, "flags": ""}
    targets = targets.astype(dict.fromkeys(absent, object)).fillna(absent)
    return _with_scores(targets.drop(columns=["reading", "key"]), unspiked, settings)


def regrade(results: pd.DataFrame, overrides: pd.DataFrame, settings: QpcrSettings) -> pd.DataFrame:
    """A person may set a target aside, but never put a Cq in its place. Rows keep their order."""
    names = ["sample", "analyte"]
    every = pd.MultiIndex.from_frame(results[names])
    chosen = every.isin(
        pd.MultiIndex.from_frame(overrides.loc[overrides["status"] == FAILED, names])
    )
    targets = results.copy()
    targets.loc[chosen, ["status", "reason", "qualifier"]] = FAILED, OVERRIDDEN, ""
    targets.loc[chosen, "value"] = np.nan
    unspiked = set(results.loc[results["flags"].str.contains(NO_SPIKE_IN), "sample"])
    again = _with_scores(targets[targets["analyte"].isin(settings.targets)], unspiked, settings)
    return again.set_index(names).reindex(every).reset_index()
