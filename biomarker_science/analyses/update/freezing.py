"""Freezing an updated model: a child of the old one, trained on both of their rounds."""

import numpy as np

from biomarker_science.analyses import columns
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.filters import filtered
from biomarker_science.analyses.frozen import scoring
from biomarker_science.analyses.frozen.card import steps_sentence
from biomarker_science.analyses.frozen.kinds import Order
from biomarker_science.analyses.settings.update import UPDATES, UpdateSettings
from biomarker_science.analyses.update import findings, report, tables
from biomarker_science.executor import Executor
from biomarker_science.learning.frozen import Frozen, pseudonyms
from biomarker_science.refusal import Refusal
from biomarker_science.report import Column, Report, Table
from biomarker_science.report.measures import listed


def _card(model: Frozen, found: findings.Findings, data: Dataset, source: str) -> Report:
    """It has no `auc`, which on a card is that of held-out participants."""
    assert found.updated
    parent, judged, cohort = found.model, found.updated.judged, found.people.cohort
    facts = {
        "Parent": f"{parent.name}, whose own card tells how it was trained",
        "Parent (SHA-256)": found.settings.frozen,
        "Update": UPDATES[found.method],
        "Updated on": source,
        "Assay": model.assay,
        "Cases": listed(cohort.group_names(case=True)),
        "Controls": listed(cohort.group_names(case=False)),
        "Never to be validated on": f"{len(model.trained_on):,} participants, of whom "
        f"{len(parent.trained_on):,} are the parent's",
        "Features": listed(np.array(model.features)[model.used].tolist()),
        "Feature step": "The parent's, unchanged" * bool(model.steps),
        "Positive": found.updated.rule,
        "Blanks": scoring.blank_rule(model),
    }
    both = {"Parent, as frozen": found.frozen, tables.APPARENT: judged}
    return Report(
        title=f"Card of {model.name}",
        answer=f"This is {parent.name}, updated on {report.who(found)}: "
        f"{UPDATES[found.method].lower()}.",
        notes=[*data.notes, *report.cautions(found)],
        summary={
            "auc_apparent": judged.auc.value,
            "brier_apparent": judged.calibration.brier.value,
            "cases": found.case.sum(),
            "controls": (~found.case).sum(),
        },
        tables=[
            Table(
                title="Data and use",
                columns=[Column(title="Item"), Column(title="Value")],
                rows=[[item, value] for item, value in facts.items() if value],
            ),
            tables.changes(found),
            tables.discrimination(both, "Model", found.settings.confidence, "On that round"),
            tables.closed_test(found),
        ],
        methods=steps_sentence(model) + report.CLOSED_TEST,
        artifacts=scoring.groups_of(cohort),
    )


def freeze(
    data: Dataset, settings: UpdateSettings, then: Report, order: Order, executor: Executor
) -> tuple[Frozen, list[str]]:
    """The model, and the IDs that it adds to its parent's. `then` is the finished analysis.

    Those are everyone who passed the filters, with or without a score or an outcome.
    """
    if order.most_blank is not None:
        raise Refusal("An updated model keeps its parent's rule for blanks.", field="most_blank")
    found = findings.find(data, settings, executor)
    if not found.updated:
        raise Refusal(found.why_not)
    fitted = found.closed.fits[found.method].coefficients
    if found.method != then.artifacts["update"] or not np.allclose(
        fitted, then.artifacts["fitted"]
    ):
        raise Refusal("The update no longer gives the analysis's numbers. Run it again first.")
    passed, model = filtered(data, settings.where), found.updated.model
    column = scoring.require_ids(passed, settings.participant)
    ids = sorted(set(columns.texts(passed.table[column])) - {""})
    seen = {*model.trained_on, *pseudonyms(map(columns.id_key, ids), model.salt)}
    own = {"name": order.name, "parent": settings.frozen, "trained_on": sorted(seen)}
    own |= {"assay": order.assay or model.assay}
    model = model.model_copy(update=own | {"check_scores": model.predict(model.check_rows)})
    return model.model_copy(update={"card": _card(model, found, data, order.source)}), ids
