"""The tests and the model that are already in use, as one value each for every participant."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import skew

from biomarker_science.analyses import columns, existing_model
from biomarker_science.analyses.accuracy import readings
from biomarker_science.analyses.dataset import Dataset, Traced
from biomarker_science.analyses.frozen import scoring
from biomarker_science.analyses.settings.update import UpdateSettings
from biomarker_science.analyses.settings.verdict import SCORE
from biomarker_science.analyses.update.findings import Findings, predictors, scored_people
from biomarker_science.refusal import Refusal
from biomarker_science.report import display
from biomarker_science.report.measures import listed

SKEWED = 1.0


def _of_model(data: Dataset, settings: UpdateSettings, sha256: str) -> tuple[str, np.ndarray]:
    if sha256 == settings.frozen:
        raise Refusal("This is the model itself. Choose another.", field="existing_model")
    data = replace(data, model=data.existing_model)
    try:
        steps = scoring.model_of(data, sha256).steps
        traced = Traced(steps[-1].kind, steps[-1].state) if steps else None
        data = replace(data, table=existing_model.own_table(data), traced=traced)
        model, people = scored_people(data, settings, sha256)
    except Refusal as refusal:
        raise Refusal(refusal.problems[0].message, field="existing_model") from None
    return model.name, predictors(model, people)[1]


def _of_column(found: Findings, column: str) -> tuple[np.ndarray, str]:
    """With how it was read, where that needs saying."""
    cohort, settings = found.people.cohort, found.settings
    data, label = cohort.data, cohort.data.label(column)

    def each(values: np.ndarray) -> pd.Series:
        return pd.Series(values).groupby(cohort.participant).mean()

    if columns.numeric_share(data.table[column]) <= 0.5:
        calls = readings.calls(data, column, settings.test_positive)
        said = f"{label} is positive where it says {listed(calls.words[0]) or 'so'}."
        return each(np.where(calls.called, calls.positive, np.nan)).to_numpy(), said
    value = each(columns.numbers(data, column).to_numpy())
    is_skewed = (
        value.min() >= 0 and value.nunique() > 2 and skew(value.dropna(), bias=False) > SKEWED
    )
    if settings.existing_scale == "as_is" or not is_skewed:
        return value.to_numpy(), ""
    lift = float(value[value > 0].min()) / 2 if value.min() == 0 else 0.0
    plus = f", after adding {display.number(lift)} for its zeros" * bool(lift)
    return np.log(value.to_numpy() + lift), f"{label} is skewed, so its logarithm is used{plus}."


def gather(found: Findings, data: Dataset) -> tuple[list[str], np.ndarray, list[str]]:
    """Their names; their values for those whom the model scored, NaN if none; and notes."""
    settings, rows = found.settings, found.people.cohort.data
    chosen = columns.each(rows, settings.existing, "existing")
    if set(chosen) & set(columns.present(rows, [settings.outcome, SCORE])):
        raise Refusal(
            "The outcome or the score is no existing test. Take it out.", field="existing"
        )
    readings.check_named(rows, chosen, settings.test_positive)
    read = [(rows.label(column), *_of_column(found, column)) for column in chosen]
    if settings.existing_model:
        read.insert(0, (*_of_model(data, settings, settings.existing_model), ""))
    names, values, notes = zip(*read, strict=True)
    return list(names), np.column_stack(values)[found.known], list(filter(None, notes))
