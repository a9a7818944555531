"""A person's word on a marker, and the sample's call that follows from it."""

import numpy as np
import pandas as pd

from biomarker_science.msa.calls import POSITIVE, grade
from biomarker_science.msa.settings import SCORE, MsaSettings
from biomarker_science.msa.words import STATUSES

OVERRIDES = ("negative", "loh", "new_allele", "non_informative", "non_evaluable")
# A fixed phrase, because people who are blind count reasons. The person's own is kept apart.
OVERRIDDEN = "Overridden in review"
# No word on a marker makes two people one, or supplies a missing tube.
BEYOND_REVIEW = ("mismatch", "incomplete")


def regrade(results: pd.DataFrame, overrides: pd.DataFrame, settings: MsaSettings) -> pd.DataFrame:
    """`results`, as `call` gives them, with `overrides` (sample, analyte, status) applied.

    Rows keep their order and index. A mismatched or incomplete pair stays as it is. A marker
    keeps its ratio only while it is negative or positive.
    """
    if unknown := set(overrides["status"]) - set(OVERRIDES):
        raise ValueError(f"A marker cannot be overridden to {', '.join(sorted(unknown))}.")
    table = results.reset_index(drop=True)
    is_score = table["analyte"] == SCORE
    fit = table.loc[is_score & ~table["status"].isin(BEYOND_REVIEW), "sample"]
    keys = ["sample", "analyte"]
    chosen = overrides.set_index(keys)["status"].reindex(pd.MultiIndex.from_frame(table[keys]))
    changed = chosen.notna().to_numpy() & ~is_score & table["sample"].isin(fit)
    if not changed.any():
        return results

    status = chosen.to_numpy()[changed]
    has_call = np.isin(status, ["negative", *POSITIVE])
    table.loc[changed, "status"] = status
    table.loc[changed, "reason"] = OVERRIDDEN
    table.loc[changed, "positive"] = pd.arrays.BooleanArray(np.isin(status, POSITIVE), ~has_call)
    table.loc[table.index[changed][~has_call], ["value", "qualifier"]] = np.nan, ""

    touched = table["sample"].isin(table.loc[changed, "sample"])
    scores, markers = table[touched & is_score], table[touched & ~is_score]
    owner = pd.Index(scores["sample"]).get_indexer(pd.Index(markers["sample"]))

    def count(*statuses: str) -> np.ndarray:
        return np.bincount(owner[markers["status"].isin(statuses)], minlength=len(scores))

    graded, flags = grade(count, settings)
    for name in ("value", "status", "reason", "called", "informative"):
        table.loc[scores.index, name] = graded[name]
    table.loc[scores.index, "positive"] = pd.arrays.BooleanArray(
        graded["positive"], ~graded["has_call"]
    )
    table.loc[scores.index, "flags"] = [
        "; ".join(
            [flag for flag, holds in flags.items() if holds[at]]
            + [flag for flag in before.split("; ") if flag and flag not in flags]
            + [f"Regraded after an override (automatically {STATUSES[automatic]})"]
        )
        for at, (before, automatic) in enumerate(
            zip(scores["flags"], scores["status"], strict=True)
        )
    ]
    return table.set_axis(results.index)
