"""How long before its diagnosis a case first tested positive."""

import numpy as np
import pandas as pd
from scipy.stats import binom

from biomarker_science.stats.estimate import Estimate


def occasions(participant: np.ndarray, before: np.ndarray, positive: np.ndarray) -> pd.DataFrame:
    """A row per person and time, earliest first; positive if at least half its results are."""
    results = pd.DataFrame({"person": participant, "before": before, "positive": positive})
    tests = (results.groupby(["person", "before"]).positive.mean() >= 0.5).reset_index()
    return tests.sort_values(["person", "before"], ascending=[True, False], ignore_index=True)


def lead_times(tests: pd.DataFrame) -> pd.DataFrame:
    """A row for each case that was tested before the day of diagnosis, from `occasions`.

    watched: the time of their first test. first: of their first positive one before diagnosis.
    lasting: of the first that no negative follows, up to and including the day of diagnosis.
    """
    last_negative = tests[~tests.positive].groupby("person").before.min()
    early = tests[tests.before > 0]
    hits = early[early.positive]
    lasting = hits[~(hits.before > hits.person.map(last_negative))]
    return pd.DataFrame(
        {
            "tests": early.groupby("person").size(),
            "watched": early.groupby("person").before.max(),
            "first": hits.groupby("person").before.max(),
            "lasting": lasting.groupby("person").before.max(),
        }
    )


def median(values: np.ndarray, confidence: float) -> Estimate:
    """With the order statistics that hold it at least that often, whatever the distribution."""
    if not len(values):
        return Estimate(why="No case was positive before diagnosis.")
    ordered, middle = np.sort(values), float(np.median(values))
    rank = int(binom.ppf((1 - confidence) / 2, len(values), 0.5))
    if rank < 1:
        return Estimate(middle, why="Too few cases for an interval.")
    return Estimate(middle, float(ordered[rank - 1]), float(ordered[-rank]))
