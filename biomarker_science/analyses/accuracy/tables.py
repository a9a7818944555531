"""An accuracy report's tables."""

from collections import Counter

import numpy as np
import pandas as pd

from biomarker_science.analyses.accuracy.findings import ASK, AtThreshold, Findings
from biomarker_science.report import Cell, Column, Table, display
from biomarker_science.report.measures import Measure, counts, measures_table
from biomarker_science.stats.predictive import (
    FN,
    FP,
    INDETERMINATE_CASE,
    INDETERMINATE_CONTROL,
    TN,
    TP,
    Performance,
    likelihood_ratios,
)

SECTION = "The samples"
UNSETTLED = "A bound that could lie on either side of the threshold"


def opening(found: Findings) -> list[Table]:
    tables = [*([_two_by_two(found, found.at)] if found.at else []), _measures(found)]
    return tables + ([_reasons(found)] if (found.at or found).indeterminate.any() else [])


def samples(found: Findings) -> list[Table]:
    at, cohort = found.at, found.cohort
    tables = [_split(found, "outcome group", cohort.group)]
    if at and at.indeterminate.any():
        tables.append(_worst_case(found, at))
    return [table.model_copy(update={"section": SECTION}) for table in tables]


def _two_by_two(found: Findings, at: AtThreshold) -> Table:
    lines = {
        "Positive": ([TP], [FP]),
        "Negative": ([FN], [TN]),
        "Indeterminate": ([INDETERMINATE_CASE], [INDETERMINATE_CONTROL]),
        "Total": ([TP, FN, INDETERMINATE_CASE], [FP, TN, INDETERMINATE_CONTROL]),
    }
    total = at.table.total
    return Table(
        title="2×2 table",
        note=f"Positive means {found.rule(at.threshold)}.",
        columns=[Column(title="Result"), *counts("Cases", "Controls", "Total")],
        rows=[
            [name, total(*cases), total(*controls), total(*cases, *controls)]
            for name, (cases, controls) in lines.items()
        ],
    )


def four(found: Findings, performance: Performance) -> list[Measure]:
    set_to = found.settings.prevalence
    where = f" at {display.stated_percent(set_to)} prevalence" if set_to else " in this sample"
    measures: list[Measure] = [
        ("Sensitivity", performance.sensitivity, "percent"),
        ("Specificity", performance.specificity, "percent"),
        (f"PPV{where}", performance.ppv, "percent"),
        (f"NPV{where}", performance.npv, "percent"),
    ]
    return measures[:2] if found.needs_prevalence else measures


def _measures(found: Findings) -> Table:
    measures: list[Measure] = []
    notes = []
    if at := found.at:
        measures = four(found, at.stated)
        if found.settings.prevalence:
            measures.append(("PPV in this sample", at.in_sample.ppv, "percent"))
            measures.append(("NPV in this sample", at.in_sample.npv, "percent"))
        positive, negative = likelihood_ratios(at.stated)
        measures.append(("Likelihood ratio of a positive", positive, "decimal"))
        measures.append(("Likelihood ratio of a negative", negative, "decimal"))
        notes.append(
            f"Cases and controls were enrolled separately, so there is no PPV or NPV yet. {ASK}"
            if found.needs_prevalence
            else "The positive predictive value (PPV) is the share of positives who are cases; "
            "the negative one (NPV) is the share of negatives who are controls."
        )
        notes.append("A result multiplies the odds of being a case by its likelihood ratio.")
    measures.append(("AUC", found.auc, "decimal"))
    if found.curve:
        start = found.settings.partial_from
        name = f"Partial AUC, specificity {display.stated_percent(start)} to 100%"
        measures.append((name, found.partial_auc, "decimal"))
        notes.append(
            f"The partial AUC is {(1 - start) ** 2 / 2:.3g} for a test with no information, "
            f"and {1 - start:.3g} for a perfect one."
        )
    return measures_table("Accuracy", measures, found.settings.confidence, " ".join(notes))


def _worst_case(found: Findings, at: AtThreshold) -> Table:
    return measures_table(
        "Worst case for indeterminate results",
        four(found, at.worst),
        found.settings.confidence,
        "Every indeterminate case is counted as missed, and every indeterminate control as a "
        "false positive.",
    )


def _reasons(found: Findings) -> Table:
    rows = (found.at or found).indeterminate
    written = np.where(found.indeterminate, found.reason, UNSETTLED)
    reasons = [reason or "No reason recorded" for reason in written[rows]]
    by_class = Counter(zip(reasons, found.cohort.case[rows], strict=True))
    return Table(
        title="Indeterminate results",
        columns=[Column(title="Reason"), *counts("Cases", "Controls", "Total")],
        rows=[
            [reason, by_class[reason, True], by_class[reason, False], total]
            for reason, total in Counter(sorted(reasons)).most_common()
        ],
    )


def _split(found: Findings, by: str, names: np.ndarray) -> Table:
    samples = pd.DataFrame(
        {
            "name": np.where(names == "", "Not recorded", names),
            "role": np.where(found.cohort.case, "Case", "Control"),
            "person": found.cohort.participant,
            "indeterminate": (found.at or found).indeterminate,
            "positive": found.at.positive if found.at else False,
        }
    )
    rows: list[list[Cell]] = []
    for (name, role), part in samples.groupby(["name", "role"]):
        unread, positive = int(part.indeterminate.sum()), int(part.positive.sum())
        row: list[Cell] = [str(name), str(role), part.person.nunique(), len(part), unread]
        if found.at:
            read = len(part) - unread
            row += [read - positive, positive, positive / read if read else None]
        rows.append(row)
    columns = [Column(title=by.capitalize()), Column(title="Class")]
    columns += counts("Participants", "Samples", "Indeterminate")
    if not found.at:
        return Table(title=f"Samples by {by}", columns=columns, rows=rows)
    return Table(
        title=f"Positives by {by}",
        note="The share is of samples with a result.",
        columns=[
            *columns,
            *counts("Negative", "Positive"),
            Column(title="Share positive", format="percent"),
        ],
        rows=rows,
    )
