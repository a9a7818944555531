"""Accuracy by site, lab, stage or any other column."""

import numpy as np

from biomarker_science.analyses import columns
from biomarker_science.analyses.accuracy.breakdown import curves, fields, forest
from biomarker_science.analyses.accuracy.breakdown.section import (
    Section,
    comparer,
    indeterminate,
    strata_methods,
    tests_table,
)
from biomarker_science.analyses.accuracy.findings import Findings
from biomarker_science.executor import Executor
from biomarker_science.report import Figure, Table, display
from biomarker_science.report.measures import listed
from biomarker_science.stats.heterogeneity import FEWEST, holm_adjusted
from biomarker_science.stats.strata import Compared

SECTION = "By subgroup"


def section(found: Findings, executor: Executor) -> Section:
    cohort, settings = found.cohort, found.settings
    value = found.reading.ranked
    read = ~np.isnan(value)
    made, notes = fields.splits(found, read)
    notes += _pooled_labs(found)
    if not made or not read.any():
        return Section(notes=notes)
    judge = comparer(found.reading, cohort.participant, settings, executor)
    compared = judge.compare([split for split, _ in made], "Subgroups")

    overall = {"auc": found.auc.value}
    if found.at:
        stated = found.at.stated
        overall |= {
            "sensitivity": stated.sensitivity.value,
            "specificity": stated.specificity.value,
        }
    level = display.stated_percent(settings.confidence)
    figures = [
        Figure(
            title="Accuracy by subgroup",
            section=SECTION,
            caption=f"Estimates with {level} intervals; an open square has no interval. Dashed "
            "lines are everyone together. In brackets: case / control samples. A field of the "
            "cases alone is judged against all controls, and the other way round.",
            plotly=forest.plot(compared, overall, settings.confidence),
        )
    ]
    if len(np.unique(value[read])) > 2:
        figures += filter(None, (curves.figure(found, value, split, SECTION) for split, _ in made))

    tests = forest.tests(compared)
    note = (
        "Does accuracy differ between subgroups by more than chance? A large p does not show that "
        "it is the same. Rows with no value are not tested. Nor are subgroups of fewer than "
        f"{FEWEST} participants in a class, for an AUC or where participants repeat."
    )
    tables = [tests_table("Tests of heterogeneity", SECTION, tests, note)]
    tables += [
        _table(
            found,
            each,
            levels[indeterminate(judge) & fields.split_rows(each.split.side, cohort.case)],
        )
        for each, (_, levels) in zip(compared, made, strict=True)
    ]
    adjusted = holm_adjusted([test for _, test in tests])
    tested = [each.split.name for each in compared for _ in each.tests]
    if differing := {
        n: p for n, p in zip(tested, adjusted, strict=True) if p is not None and p < 0.05
    }:
        notes.append(
            f"Accuracy differs by {listed(differing)} (adjusted p < 0.05), so the overall figures "
            f'depend on who was tested. See "{SECTION}".'
        )
    return Section(figures, tables, notes, [strata_methods(cohort.repeated)])


def _table(found: Findings, compared: Compared, unread: np.ndarray) -> Table:
    """`unread` has the level of each indeterminate result."""
    cohort, split = found.cohort, compared.split
    note = ""
    one_class = [
        s.name for s in split.strata if s.tested and not (len(s.cases) and len(s.controls))
    ]
    if one_class and split.side == "both" and found.curve:
        note = (
            f"Where a subgroup has one class only, the overall figures cannot tell an effect of "
            f"{split.name} from one of the disease."
        )
    return forest.table(
        compared,
        cohort.participant,
        [int((unread == (s.name if s.tested else "")).sum()) for s in split.strata],
        section=SECTION,
        confidence=found.settings.confidence,
        note=note,
    )


def _pooled_labs(found: Findings) -> list[str]:
    data = found.cohort.data
    lab = columns.first_column(data, "lab")
    if not lab or not found.cohort.repeated:
        return []
    labs = fields.in_order(set(columns.groups(data.table[lab])) - {""})
    said = (
        f"Results from {listed(labs)} are pooled, so a sample counts once for each lab that ran "
        "it. Labs that ran different samples can differ for that reason alone."
    )
    return [said] if len(labs) > 1 else []
