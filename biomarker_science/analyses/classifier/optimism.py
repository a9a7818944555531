"""How much the four-stage model is flattered when rows and markers are chosen before splitting."""

from dataclasses import replace
from typing import Any

import numpy as np

from biomarker_science.analyses.classifier.findings import Findings, Judged
from biomarker_science.analyses.classifier.tables import MAIN, MAIN_COLUMNS
from biomarker_science.executor import Executor
from biomarker_science.learning import engine, preparing
from biomarker_science.learning.design import Design
from biomarker_science.learning.learner import Options
from biomarker_science.learning.models.four_stage import stages
from biomarker_science.refusal import Refusal
from biomarker_science.report import Cell, Column, Report, Table, display
from biomarker_science.report.measures import counts

NAME = "four_stage"
SECTION = "Optimism of the published order"


def _on_everyone(shared: dict[str, Any], unit: None, rng: np.random.Generator) -> list[np.ndarray]:
    x = preparing.apply(preparing.fit(shared["x"], False), shared["x"])
    found = stages.select(x, shared["y"], shared["options"], rng)
    return [found.kept, found.ranked.top(found.size).columns]


def published_order(
    people: engine.People, design: Design, options: Options, executor: Executor
) -> tuple[Judged, int]:
    """The model on those who are left, and how many features are. It leaks, by design."""
    shared = {"x": people.x, "y": people.y, "options": dict(options)}
    [(rows, columns)] = executor.map("Published order: selection", _on_everyone, shared, [None])
    sites, site = np.unique(people.site[rows], return_inverse=True)
    left = engine.People(
        x=people.x[np.ix_(rows, columns)],
        y=people.y[rows],
        site=site,
        features=[people.features[j] for j in columns],
        sites=[people.sites[number] for number in sites],
    )
    once, options = replace(design, permutations=0), {**options, stages.PRESELECTED: True}
    found = engine.evaluate(NAME, left, once, options, executor, ", published order")
    return Judged(NAME, found, left.y), len(columns)


def added_to(report: Report, found: Findings, executor: Executor) -> Report:
    """Only a table and two numbers of their own: the answer stays the honest one."""
    honest = next(model for model in found.models if model.name == NAME)
    people, options = found.people, found.settings.options()
    try:
        flattered, features = published_order(people, found.design, options, executor)
    except Refusal as refusal:
        why = f"The published order could not be run once its outliers were removed. {refusal}"
        summary = report.summary | {"published_order_auc": None, "optimism": None}
        return report.model_copy(update={"notes": [*report.notes, why], "summary": summary})

    inside, before = ([model.measures[name].mean for name in MAIN] for model in (honest, flattered))
    gap = [high - low for high, low in zip(before, inside, strict=True)]
    rows: list[list[Cell]] = [
        ["Inside each training part (honest)", len(honest.y), *inside],
        ["Before splitting (not valid)", len(flattered.y), *before],
        ["Optimism", None, *gap],
    ]
    table = Table(
        title="Outliers and markers chosen inside the split, and before it",
        section=SECTION,
        note="Do not quote the second row as performance. With everyone's outcome in view it "
        f"removed {display.counted(len(honest.y) - len(flattered.y), 'participant')}, who were "
        f"then never tested, and kept {features:,} of {len(people.features):,} features. That "
        "order finds a signal even in pure noise. No frozen model uses it.",
        columns=[Column(title="Chosen"), *counts("Participants"), *MAIN_COLUMNS],
        rows=rows,
    )
    summary = report.summary | {"published_order_auc": before[0], "optimism": gap[0]}
    methods = (
        f"{report.methods} Only to measure optimism, the four-stage model was also run with its "
        "outliers and markers chosen once on everyone, before splitting."
    )
    tables = [*report.tables, table]
    return report.model_copy(update={"tables": tables, "summary": summary, "methods": methods})
