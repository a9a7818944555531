"""From rows of results to one call for each marker, sample and lab."""

import numpy as np
import pandas as pd

POSITIVE, NEGATIVE, NO_CALL = range(3)
UNSETTLED = "Replicates disagree"


def settle(rows: pd.DataFrame, rule: str) -> pd.DataFrame:
    """Gives participant, call, reason, replicates, split (they disagree) and homozygous.

    A replicate with no call has no vote.
    """
    table = (
        rows.sort_values("reason")
        .groupby(["marker", "sample", "lab"], as_index=False)
        .agg(
            participant=("participant", "first"),
            positive=("positive", "sum"),
            negative=("negative", "sum"),
            replicates=("positive", "size"),
            homozygous=("homozygous", "any"),
            reason=("reason", "first"),
        )
    )
    yes, no = table.pop("positive"), table.pop("negative")
    verdicts = {
        "unanimous": [(yes > 0) & (no == 0), (no > 0) & (yes == 0)],
        "majority": [yes > no, no > yes],
        "any_positive": [yes > 0, no > 0],
    }
    split = (yes > 0) & (no > 0)
    return table.assign(
        call=np.select(verdicts[rule], [POSITIVE, NEGATIVE], NO_CALL),
        split=split,
        reason=table.reason.astype(object).mask(split, UNSETTLED),
        homozygous=table.homozygous & (yes + no == 0),
    )
