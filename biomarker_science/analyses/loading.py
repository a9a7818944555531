"""The amount of RNA in a well must not pass for a difference between cases and controls."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from biomarker_science.analyses import features
from biomarker_science.analyses.cohort import Cohort
from biomarker_science.qpcr.normalizing import is_mirna

ALPHA = 0.01
# Every Cq is within the first range, and a panel's median within the second.
ANY_CQ, USUAL_CQ = (0, 50), (18, 40)
RAW = (
    "These look like Cq values, and they were not normalized. A higher Cq is less miRNA, so "
    "directions read backwards, and a group whose samples held less RNA differs in every miRNA. "
    "If they are raw, set normalization to global_mean or references."
)
DRIFTED = (
    "The mean of the miRNAs that each sample detects has drifted between cases and controls, as "
    "it does when one group's samples hold less RNA. That moves every feature, and can pass for "
    "a marker."
)
DRIFTS = f"{DRIFTED} Set normalization to global_mean or references."


def looks_raw(cohort: Cohort, measured: features.Features) -> bool:
    named = np.array([is_mirna(label) for label in measured.labels], dtype=bool)
    values = measured.values[:, named]
    values = values[~np.isnan(values)]
    if cohort.data.traced or not len(values):
        return False
    are_possible = ANY_CQ[0] < values.min() and values.max() <= ANY_CQ[1]
    return bool(are_possible and USUAL_CQ[0] <= np.median(values) <= USUAL_CQ[1])


def drifts(cohort: Cohort) -> bool:
    """Whether a mean of whatever is detected differs by outcome from that of a fixed set.

    The features that are always detected average to just that difference.
    """
    traced = cohort.data.traced
    if not traced or traced.state.get("way") != "global_mean_detected":
        return False
    names = traced.state["features"]
    always = list(compress(names, np.isinf(traced.state["floor"]))) or names
    values = pd.DataFrame(features.matrix(cohort.data, always))
    drift = (values - values.mean()).mean(axis=1).round(9)
    each = drift.groupby([cohort.case, cohort.participant]).mean().dropna()
    sides = [side for _, side in each.groupby(level=0)]
    return len(sides) == 2 and each.nunique() > 1 and bool(mannwhitneyu(*sides).pvalue < ALPHA)


def of_frozen(cohort: Cohort) -> list[str]:
    """A frozen model's normalization cannot be changed, so there is only a warning."""
    return [DRIFTED] * drifts(cohort)


def warned(cohort: Cohort, measured: features.Features) -> Cohort:
    """With a note, at the top of the report, where loading may be what is found."""
    said = [RAW] * looks_raw(cohort, measured) + [DRIFTS] * drifts(cohort)
    return replace(cohort, data=replace(cohort.data, notes=(*cohort.data.notes, *said)))
