"""A frozen model's score for each row of a table. Nothing here reads an outcome."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns, features
from biomarker_science.analyses.cohort import Cohort
from biomarker_science.analyses.dataset import NO_TRACE, Dataset
from biomarker_science.analyses.filters import filtered
from biomarker_science.analyses.frozen.refusals import refuse_absent, refuse_trainees
from biomarker_science.analyses.settings import Settings
from biomarker_science.analyses.settings.verdict import SCORE
from biomarker_science.learning import frozen_file, plain_state
from biomarker_science.learning.frozen import Frozen
from biomarker_science.refusal import Refusal
from biomarker_science.report.display import counted
from biomarker_science.report.measures import listed

FAILED = "The assay gave the sample no result"


def model_of(data: Dataset, sha256: str) -> Frozen:
    if frozen_file.sha256(data.model) != sha256:
        raise Refusal("The data do not come with the model that is named.", field="frozen")
    return frozen_file.load(data.model)


def blank_rule(model: Frozen) -> str:
    if not model.most_blank:
        return "A sample is indeterminate if a feature that the model reads is blank."
    filled = "count as 0" if model.blank_is_zero else "take their medians in the training data"
    return (
        f"A sample with more than {model.most_blank:,} of the {model.used.sum():,} features blank "
        f"is indeterminate. Up to that many {filled}."
    )


def require_own_steps(model: Frozen, data: Dataset) -> None:
    """Columns of the same names, made by a step that was fitted elsewhere, mean something else."""
    made = [(data.traced.kind, data.traced.state)] if data.traced else []
    if not plain_state.are_same([(step.kind, step.state) for step in model.steps], made):
        if any(step.takes == "table" for step in model.steps):
            message = f"{model.name} normalizes Cq values in its own way, and these are not those."
            raise Refusal(f"{message} Give it a table of Cq values.", field="frozen")
        raise Refusal(
            f"{model.name} measures its own features in spectra or chromatograms, and cannot take "
            "them from this table. Score the round in the portal; that analysis's bundle runs here."
            if model.steps
            else f"{model.name} was not trained on normalized values or features of traces.",
            field="frozen",
        )


def _samples(data: Dataset, settings: Settings | None) -> np.ndarray:
    """The same number for the replicates of one sample at one lab.

    As in training, a replicate that the filters leave out adds nothing to the others.
    """
    person = require_ids(data, settings.participant if settings else None)
    keys = data.table[columns.present(data, [person, "sample", "visit", "lab"])]
    passed = filtered(data, settings.where if settings else []).table.index
    keys = keys.assign(**{SCORE: keys.index.isin(passed)})
    return keys.groupby(list(keys.columns), dropna=False).ngroup().to_numpy()


def _inputs(model: Frozen, data: Dataset) -> tuple[np.ndarray, list[str]]:
    require_own_steps(model, data)
    wanted = [*model.features, *model.needs]
    found = columns.matches(data, wanted)
    absent = [name for name, column in zip(wanted, found, strict=True) if not column]
    refuse_absent(model.name, absent, "the table has no column for")
    names = list(filter(None, found))
    return features.matrix(data, names[: len(model.features)]), names[len(model.features) :]


def unscored(model: Frozen, data: Dataset, x: np.ndarray, needs: Sequence[str]) -> pd.Series:
    """Why each row gets no score; "" if it gets one."""
    blank = np.isnan(x)
    measured = (model.preparation["factor"] != 0) & ~np.isin(model.features, model.covariates)
    failed = blank[:, measured].all(axis=1) & measured.any()
    for name in needs:
        failed |= columns.numbers(data, name).isna().to_numpy()
    too_many = blank[:, model.used].sum(axis=1) > model.most_blank
    why = f"More than {counted(model.most_blank, 'feature')} blank"
    reasons = [FAILED, why if model.most_blank else "A feature is blank"]
    return pd.Series(np.select([failed, too_many], reasons, ""), data.table.index, dtype=object)


def scored(model: Frozen, data: Dataset, settings: Settings | None = None) -> Dataset:
    """With the column `SCORE`, and the reason wherever it is blank.

    After a feature step, a sample's replicates at one lab are combined, and share their score.
    """
    x, needs = _inputs(model, data)
    if model.steps:
        sample = _samples(data, settings)
        x = features.combined(data, model.features, x, sample)[sample]
    # A step looks for each of its features, and a rare peak may be in no sample of a round.
    owed = np.isin(model.features, model.covariates) if model.steps else True
    empty = np.array(model.features)[np.isnan(x).all(axis=0) & model.used & owed].tolist()
    refuse_absent(model.name, empty, "no sample here has a value for")
    why = unscored(model, data, x, needs)
    if NO_TRACE in data.table:
        why = why.mask((why == FAILED) & data.table[NO_TRACE].notna(), data.table[NO_TRACE])
    score = pd.Series(np.nan, why.index)
    if (rows := (why == "").to_numpy()).any():
        score[rows] = model.predict(x[rows])
    added = pd.DataFrame({SCORE: score, f"{SCORE}_reason": why})
    earlier = columns.present(data, [*added.columns, f"{SCORE}_qualifier"])
    table = pd.concat([data.table.drop(columns=earlier), added], axis=1)
    return replace(data, table=table, labels={**data.labels, SCORE: f"the score of {model.name}"})


def require_ids(data: Dataset, named: str | None) -> str:
    if not (column := columns.participant_column(data, named)):
        raise Refusal(
            "A frozen model must never be validated on someone whom it was trained on, so the "
            "table needs a column of participants' IDs. Add or name it.",
            field="participant",
        )
    return column


def groups_of(cohort: Cohort) -> dict[str, list[str]]:
    """For a card's artifacts."""
    return {"case": cohort.group_names(case=True), "control": cohort.group_names(case=False)}


def _turned(model: Frozen, settings: Settings) -> list[str]:
    """Groups on the other side than in training, which make a good model look bad."""
    said = []
    for now, then in (("case", "control"), ("control", "case")):
        before = set(map(columns.key, model.card.artifacts.get(then, ())))
        if moved := [name for name in getattr(settings, now, ()) if columns.key(name) in before]:
            said.append(
                f"Check the groups: {listed(moved)} counts as a {now} here, and was a {then} when "
                f"{model.name} was trained."
            )
    return said


def of_strangers(data: Dataset, settings: Settings, sha256: str) -> tuple[Frozen, Dataset]:
    """Scores for a validation: nobody who passes the filters was in the training data."""
    model = model_of(data, sha256)
    passed = filtered(data, settings.where)
    column = require_ids(passed, settings.participant)
    ids = pd.Series(sorted(set(columns.texts(passed.table[column]))))
    refuse_trainees(model.name, ids[model.has_seen(ids.map(columns.id_key))].tolist())
    rule = blank_rule(model)
    if model.steps:
        how = model.steps[-1].combine
        rule += f" A sample's replicates at one lab are combined by their {how}, then scored."
    assay = f" It is for results of {model.assay}." * bool(model.assay)
    note = f"Scored by {model.name} (SHA-256 {sha256}), with nothing refitted.{assay} {rule}"
    notes = (*data.notes, *_turned(model, settings), note)
    return model, replace(scored(model, data, settings), notes=notes)
