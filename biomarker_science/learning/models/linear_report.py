"""The table of a linear model's coefficients."""

import numpy as np

from biomarker_science.learning.engine import Evaluation, People
from biomarker_science.learning.learner import Fit, Options
from biomarker_science.report import Column, Figure, Table

MOST_LISTED = 30
DESCRIPTIVE = "This is one fit on everyone. It does not show that any one feature is a marker."


def coefficients(
    people: People, evaluation: Evaluation, fit: Fit, options: Options
) -> list[Figure | Table]:
    effect = fit.state["coefficients"] * people.x.std(axis=0, ddof=1)
    used = np.count_nonzero(effect)
    listed = np.argsort(-np.abs(effect), kind="stable")[: min(used, MOST_LISTED)]
    note = f"The model uses {used:,} of the {len(effect):,} features. "
    if used:
        note += (
            "A coefficient is the change in its linear score for one SD of the feature, with the "
            f"others held still; a positive one points to a case. {DESCRIPTIVE}"
        )
    else:
        note += "None improved on giving everyone the same score."
    return [
        Table(
            title="Coefficients"
            if used <= MOST_LISTED
            else f"The {MOST_LISTED} largest coefficients",
            note=note,
            columns=[Column(title="Feature"), Column(title="Coefficient per SD", format="decimal")],
            rows=[[people.features[j], effect[j]] for j in listed],
        )
    ]
