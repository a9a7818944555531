"""From a reading's wells to its result and its call.

Numbers are averaged. A bound counts at its limit and makes the mean a bound: <5 and 6 give <5.5.
Qualitative wells go by a majority of more than half. Invalid wells are left out, with a flag.
"""

import numpy as np
import pandas as pd

from biomarker_science.general import values as v
from biomarker_science.general.settings import GeneralSettings

STATUSES = {
    "negative": "Negative",
    "positive": "Positive",
    "measured": "Measured",
    "indeterminate": "Indeterminate",
    "failed": "Invalid",
    "qns": "Invalid twice",
    "incomplete": "Not reported",
}
DETAILS = ("wells", "valid_wells", "cv_percent")
# Fixed phrases, because people who are blind count them.
INVALID, EQUIVOCAL, NO_READING = "Reported as invalid", "Reported as equivocal", "No reading yet"
CONTRADICTORY = "Replicates are both below and above the range"
NO_MAJORITY = "Replicates have no majority"
UNDECIDED = "Its bound does not tell the side of the threshold"
OVERRIDDEN = "Set aside in review"
SPREAD, DISAGREE = "Replicates spread more than the assay allows", "Replicates disagree"
STRADDLE, LEFT_OUT = "Replicates lie on both sides of the threshold", "A replicate was left out"


def _sides(
    value: np.ndarray, sign: np.ndarray, threshold: np.ndarray, higher: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where a value is certainly positive, and where certainly negative."""
    beyond = np.where(higher, value - threshold, threshold - value)
    less, more = np.isin(sign, ["<", "≤"]), np.isin(sign, [">", "≥"])
    towards, away = np.where(higher, more, less), np.where(higher, less, more)
    short = (beyond < 0) | ((beyond == 0) & away & np.isin(sign, ["<", ">"]))
    return (beyond >= 0) & ~away, short & ~towards


def combine(arrays: pd.DataFrame, settings: GeneralSettings) -> pd.DataFrame:
    """A result for each reading of one of the assay's analytes, indexed by `reading`."""
    wells = arrays[arrays["analyte"].isin(settings.by_name)]
    owner, readings = pd.factorize(wells["reading"])
    kind = pd.Index(list(settings.by_name)).get_indexer(pd.Index(wells["analyte"]))
    first = np.unique(owner, return_index=True)[1]
    threshold = np.array([a.threshold for a in settings.analytes], float)[kind]
    higher = np.array([a.direction == "higher" for a in settings.analytes])[kind]
    qualitative = np.array([a.is_qualitative for a in settings.analytes])[kind][first]
    word, sign = (wells[name].to_numpy(object) for name in ("word", "sign"))
    number = wells["value"].to_numpy()

    def count(where: np.ndarray) -> np.ndarray:
        return np.bincount(owner[where], minlength=len(readings))

    numbers, yes, no, unsure, invalid = (
        count(word == w) for w in (v.NUMBER, v.POSITIVE, v.NEGATIVE, v.EQUIVOCAL, v.INVALID)
    )
    signs = {mark: count(sign == mark) > 0 for mark in "<>≤≥"}
    less, more = signs["<"] | signs["≤"], signs[">"] | signs["≥"]
    grouped = pd.Series(number).groupby(owner)
    mean = grouped.mean().to_numpy(copy=True)
    # The mean of 0.1 and 0.7 has to meet a threshold of 0.4.
    mean[numbers > 1] = [float(f"{x:.13g}") for x in mean[numbers > 1]]
    deviation = grouped.std().to_numpy()
    cv = np.divide(100 * deviation, np.abs(mean), out=np.full(len(mean), np.nan), where=mean != 0)

    mean_sign = np.select(list(signs.values()), list(signs), "")
    positive, negative = _sides(mean, mean_sign, threshold[first], higher[first])
    votes = yes + no + unsure
    positive, negative = positive | (2 * yes > votes), negative | (2 * no > votes)
    outcomes = [
        (numbers + votes == 0, "failed", INVALID),
        (less & more, "failed", CONTRADICTORY),
        (positive, "positive", ""),
        (negative, "negative", ""),
        ((numbers == 0) & (2 * unsure > votes), "indeterminate", EQUIVOCAL),
        (qualitative, "indeterminate", NO_MAJORITY),
        (np.isnan(threshold[first]), "measured", ""),
    ]
    where, statuses, reasons = zip(*outcomes, strict=True)
    status = np.select(where, statuses, "indeterminate")
    stands, has_call = status != "failed", np.isin(status, ["positive", "negative"])
    value = np.where(qualitative, np.where(has_call, positive, np.nan), mean)

    over, under = _sides(number, sign, threshold, higher)
    flags = np.full(len(readings), "", dtype=object)
    for flag, holds in {
        SPREAD: np.round(100 * deviation, 10) > np.round(settings.max_cv * np.abs(mean), 10),
        STRADDLE: (count(over) > 0) & (count(under) > 0),
        DISAGREE: np.maximum.reduce([yes, no, unsure]) < votes,
        LEFT_OUT: (invalid > 0) | ((unsure > 0) & (numbers > 0)),
    }.items():
        flags[holds & stands] += f"; {flag}"
    columns = {
        "value": np.where(stands, value, np.nan),
        "qualifier": np.select([less & stands, more & stands], ["<", ">"], ""),
        "status": status,
        "positive": pd.arrays.BooleanArray(status == "positive", ~has_call),
        "reason": np.select(where, reasons, UNDECIDED),
        "flags": [text[2:] for text in flags],
        "wells": (numbers + votes + invalid).astype(float),
        "valid_wells": np.where(qualitative, votes, numbers).astype(float),
        "cv_percent": cv,
    }
    return pd.DataFrame(columns, index=readings)


def call(
    arrays: pd.DataFrame, uses: pd.DataFrame, settings: GeneralSettings, lab_settings: object = None
) -> pd.DataFrame:
    keys = ["sample", "analyte"]
    every = pd.MultiIndex.from_product([uses["sample"].unique(), settings.by_name], names=keys)
    reading = uses.set_index(keys)["reading"].reindex(every, fill_value=-1)
    results = combine(arrays, settings).reindex(reading.to_numpy()).set_axis(every)
    absent = {"qualifier": "", "status": "incomplete", "reason": NO_READING, "flags": ""}
    return results.astype(dict.fromkeys(absent, object)).fillna(absent).reset_index()


def regrade(results: pd.DataFrame, overrides: pd.DataFrame, settings: object) -> pd.DataFrame:
    """A person may set a result aside as invalid, but never put another in its place."""
    keys = ["sample", "analyte"]
    chosen = pd.MultiIndex.from_frame(overrides.loc[overrides["status"] == "failed", keys])
    changed = pd.MultiIndex.from_frame(results[keys]).isin(chosen)
    results = results.copy()
    results.loc[changed, ["status", "reason", "qualifier"]] = "failed", OVERRIDDEN, ""
    results.loc[changed, "value"], results.loc[changed, "positive"] = np.nan, None
    return results
