"""Each lab's scores, one for each participant, against the outcomes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.filters import filtered
from biomarker_science.analyses.settings import OutcomeSettings, ValidationSettings
from biomarker_science.analyses.settings.verdict import CallSettings, dictated
from biomarker_science.analyses.verdict.people import People, index_results
from biomarker_science.analyses.verdict.rule import Cells, bounded, count
from biomarker_science.executor import Executor
from biomarker_science.learning.frozen import Frozen
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed
from biomarker_science.stats import roc
from biomarker_science.stats.calibration import Calibration, calibration
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.predictive import NO_CASE, NO_CONTROL

MOST_LABS = 30
ONLY = "All samples"
# A filter on a lab's name would stumble over one that holds a comparison or a bar.
_HERE = "run by the lab in hand"


@dataclass(frozen=True)
class Lab:
    name: str
    people: People
    cells: Cells
    auc: Estimate
    sensitivity: Estimate
    specificity: Estimate
    curve: roc.Curve | None
    calibration: Calibration | None


def _judged(name: str, people: People, model: Frozen, confidence: float, executor: Executor) -> Lab:
    known = ~np.isnan(people.value)
    score, case, each = people.value[known], people.case[known], np.arange(known.sum())
    cells, bound = count(people.case, people.call), (1 + confidence) / 2
    return Lab(
        name,
        people,
        cells,
        roc.auc(score, case, each, confidence=confidence, resamples=0, executor=executor, name=""),
        bounded(cells.tp, cells.fn, bound, NO_CASE),
        bounded(cells.tn, cells.fp, bound, NO_CONTROL),
        roc.curve(score, case, each, "higher") if case.any() and not case.all() else None,
        calibration(model.risks(score), case, confidence) if known.any() else None,
    )


def _in_order(names: pd.Series, primary: str | None) -> list[str]:
    sizes = names.value_counts()
    order = sorted(map(str, sizes.index), key=lambda name: (-sizes[name], name))
    if len(order) > MOST_LABS:
        raise Refusal(f"There are {len(order):,} labs, and the limit is {MOST_LABS}.", field="lab")
    if primary:
        order.sort(key=lambda name: columns.key(name) != columns.key(primary))
        if columns.key(order[0]) != columns.key(primary):
            found = "The table has no lab column." if order == [ONLY] else ""
            raise Refusal(found or f"Name one of {listed(order)}.", field="primary_lab")
    return order


def judge(
    model: Frozen, data: Dataset, settings: ValidationSettings, executor: Executor
) -> tuple[list[Lab], dict[str, str]]:
    """The primary lab first; and for each lab that has nothing to judge, why."""
    names = pd.Series(ONLY, data.table.index)
    if column := columns.first_column(data, "lab"):
        names = columns.required(data, column, columns.groups(data.table[column]))
    order = _in_order(names[filtered(data, settings.where).table.index], settings.primary_lab)
    shared = settings.model_dump(include={*OutcomeSettings.model_fields, "visit"})
    shared |= dictated(settings.frozen, model.threshold) | {"replicates": "mean"}
    found: list[Lab] = []
    gaps = {}
    for name in order:
        table = pd.concat([data.table, (names == name).astype(int).rename(_HERE)], axis=1)
        own = CallSettings(**shared | {"where": [f"{_HERE}=1", *settings.where]})
        try:
            people = index_results(replace(data, table=table), own)
        except Refusal as refusal:
            if not found:
                raise
            gaps[name] = refusal.problems[0].message
            continue
        found.append(_judged(name, people, model, settings.confidence, executor))
    return found, gaps


def left_out(lab: Lab) -> dict[str, int]:
    """Participants, by reason."""
    steps = lab.people.flow[:2]
    return {
        f"no sample at {lab.name}" if _HERE in why else why: n
        for step in steps
        for why, n in step["left_out"].items()
    }
