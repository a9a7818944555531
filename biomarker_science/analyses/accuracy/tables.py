"""An accuracy report's tables."""

from collections import Counter

import numpy as np
import pandas as pd

from biomarker_science.analyses.accuracy.findings import AtThreshold, Findings
from biomarker_science.analyses.accuracy.plot import HANDFUL, LABELLED
from biomarker_science.report import Cell, Column, Table, display
from biomarker_science.report.measures import Measure, counts, measures_table
from biomarker_science.stats import thresholds
from biomarker_science.stats.predictive import (
    FN,
    FP,
    INDETERMINATE_CASE,
    INDETERMINATE_CONTROL,
    TN,
    TP,
    Performance,
)
from biomarker_science.stats.roc import Curve

LISTED = 16


def all_of(found: Findings) -> list[Table]:
    at, cohort = found.at, found.cohort
    tables = [_two_by_two(found, at)] if at else []
    tables.append(_measures(found))
    if found.indeterminate.any():
        tables += [_reasons(found), *([_worst_case(found, at)] if at else [])]
    tables.append(_split(found, "outcome group", cohort.group))
    if found.curve:
        tables.append(_thresholds(found, found.curve))
    return tables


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


def _four(found: Findings, performance: Performance) -> list[Measure]:
    set_to = found.settings.prevalence
    where = f" at {display.stated_percent(set_to)} prevalence" if set_to else " in this sample"
    return [
        ("Sensitivity", performance.sensitivity, "percent"),
        ("Specificity", performance.specificity, "percent"),
        (f"PPV{where}", performance.ppv, "percent"),
        (f"NPV{where}", performance.npv, "percent"),
    ]


def _measures(found: Findings) -> Table:
    measures: list[Measure] = []
    note = ""
    if at := found.at:
        measures = _four(found, at.stated)
        if found.settings.prevalence:
            measures.append(("PPV in this sample", at.in_sample.ppv, "percent"))
            measures.append(("NPV in this sample", at.in_sample.npv, "percent"))
        note = (
            "The positive predictive value (PPV) is the share of positives who are cases; "
            "the negative one (NPV) is the share of negatives who are controls."
        )
    measures.append(("AUC", found.auc, "decimal"))
    return measures_table("Accuracy", measures, found.settings.confidence, note)


def _worst_case(found: Findings, at: AtThreshold) -> Table:
    return measures_table(
        "Worst case for indeterminate results",
        _four(found, at.worst),
        found.settings.confidence,
        "Every indeterminate case is counted as missed, and every indeterminate control as a "
        "false positive.",
    )


def _reasons(found: Findings) -> Table:
    reasons = [reason or "No reason recorded" for reason in found.reason[found.indeterminate]]
    by_class = Counter(zip(reasons, found.cohort.case[found.indeterminate], strict=True))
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
            "indeterminate": found.indeterminate,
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


def _thresholds(found: Findings, curve: Curve) -> Table:
    assert found.prevalence is not None
    # Later ones win a shared point, so the plot's labels and the set threshold can be looked up.
    shown = [*thresholds.spread(curve, LISTED), *thresholds.spread(curve, LABELLED)]
    shown += [found.at.threshold] if found.at else []
    points = {curve.point(threshold): threshold for threshold in shown}
    shares = np.column_stack(
        [
            curve.sensitivity,
            1 - curve.false_positive_rate,
            curve.ppv(found.prevalence),
            curve.npv(found.prevalence),
        ]
    )
    rows: list[list[Cell]] = []
    for point, threshold in sorted(points.items(), reverse=True):
        tp, fp = curve.tp[point], curve.fp[point]
        remarks = ["set"] * (threshold == found.settings.threshold)
        remarks += ["few"] * bool(curve.fewest[point] < HANDFUL)
        cells = [tp, fp, curve.cases - tp, curve.controls - fp]
        rows.append([threshold, *cells, *shares[point], ", ".join(remarks)])
    return Table(
        title="Thresholds",
        note=("" if thresholds.is_discrete(curve) else "Round values, spaced along the curve. ")
        + f"PPV and NPV are at {found.prevalence_text}; there is no PPV when nobody is positive, "
        f"and no NPV when nobody is negative. Few: a cell holds fewer than {HANDFUL} people."
        + (" Set: the threshold of the 2×2 table." if found.at else ""),
        columns=[
            Column(title=f"Positive if {found.beyond}", format="number"),
            *counts("TP", "FP", "FN", "TN"),
            *(
                Column(title=title, format="percent")
                for title in ("Sensitivity", "Specificity", "PPV", "NPV")
            ),
            Column(title="Remark"),
        ],
        rows=rows,
    )
