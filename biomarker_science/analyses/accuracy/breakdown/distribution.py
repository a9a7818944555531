"""The marker's distribution in each outcome group."""

from itertools import combinations
from typing import Any

import numpy as np

from biomarker_science.analyses.accuracy.breakdown import drawing
from biomarker_science.analyses.accuracy.breakdown.fields import MOST_LEVELS, in_order
from biomarker_science.analyses.accuracy.breakdown.section import (
    Section,
    short,
    tests_table,
)
from biomarker_science.analyses.accuracy.findings import Findings
from biomarker_science.executor import Executor
from biomarker_science.report import Cell, Column, Figure, Table, look
from biomarker_science.report.measures import counts
from biomarker_science.stats.rank_tests import rank_tests

SECTION = "Distribution by outcome group"
MOST_PAIRED = 6
MOST_DOTS = 400
QUARTERS = [0, 0.25, 0.5, 0.75, 1]

Groups = dict[str, np.ndarray]


def section(found: Findings, executor: Executor) -> Section:
    cohort = found.cohort
    value = found.reading.written
    read = ~np.isnan(value)
    if len(np.unique(value[read])) <= 2:  # a yes or a no has no distribution to draw
        return Section()
    classes = {
        "All controls": np.flatnonzero(read & ~cohort.case),
        "All cases": np.flatnonzero(read & cohort.case),
    }
    classes = {name: rows for name, rows in classes.items() if len(rows)}
    members = {name: in_order(set(cohort.group[rows])) for name, rows in classes.items()}
    names = [group for named in members.values() for group in named]
    groups, totals = classes, {}
    if len(names) <= MOST_LEVELS:
        groups = {name: np.flatnonzero(read & (cohort.group == name)) for name in names}
        totals = {name: rows for name, rows in classes.items() if len(members[name]) > 1}

    tables = [_summaries(found, value, [*groups.items(), *totals.items()])]
    methods = []
    if comparisons := _comparisons(groups, classes):
        tests = rank_tests(
            found.reading.ranked,
            cohort.participant,
            [compared for _, compared in comparisons],
            resamples=found.settings.resamples,
            executor=executor,
            name="Ranks by outcome group",
        )
        named = [(name, test) for (name, _), test in zip(comparisons, tests, strict=True)]
        note = "Two-sided tests on ranks. Groups can differ clearly and still overlap widely."
        tables.append(tests_table("Tests between outcome groups", SECTION, named, note))
        corrected = ", corrected by resampling participants" * cohort.repeated
        methods = [
            f"Outcome groups' ranks were compared (Mann-Whitney, Kruskal-Wallis{corrected})."
        ]
    return Section([_figure(found, value, groups)], tables, methods=methods)


def _comparisons(groups: Groups, classes: Groups) -> list[tuple[str, list[np.ndarray]]]:
    found = [("Cases against controls", [*classes.values()])] if len(classes) == 2 else []
    if len(groups) > 2:
        found.append(("All groups", [*groups.values()]))
    if len(classes) < len(groups) <= MOST_PAIRED:
        found += [(f"{b} against {a}", [groups[a], groups[b]]) for a, b in combinations(groups, 2)]
    return found


def _summaries(found: Findings, value: np.ndarray, groups: list[tuple[str, np.ndarray]]) -> Table:
    cohort = found.cohort
    lines: list[list[Cell]] = []
    for name, rows in groups:
        values = value[rows]
        least, lower, middle, upper, most = map(short, np.quantile(values, QUARTERS))
        spread = short(values.std(ddof=1)) if len(rows) > 1 else None
        people = len(np.unique(cohort.participant[rows]))
        role = "Case" if cohort.case[rows[0]] else "Control"
        summaries = [short(values.mean()), spread, middle, lower, upper, least, most]
        lines.append([name, role, people, len(rows), *summaries])
    note = "Of samples with a result. Q1 and Q3 are the quartiles; an SD needs two results."
    if n := found.reading.bounds:
        note += (
            f" Results given as < or > a limit ({n:,}) stand at that limit here and in the figure, "
            "which distorts the mean and SD more than the median."
        )
    titles = ("Mean", "SD", "Median", "Q1", "Q3", "Lowest", "Highest")
    return Table(
        title=f"{found.marker} by outcome group",
        section=SECTION,
        note=note,
        columns=[
            Column(title="Outcome group"),
            Column(title="Class"),
            *counts("Participants", "Samples"),
            *(Column(title=title, format="number") for title in titles),
        ],
        rows=lines,
    )


def _figure(found: Findings, value: np.ndarray, groups: Groups) -> Figure:
    threshold = found.settings.threshold
    least, middle, most = np.nanquantile(value, [0, 0.5, 1])
    log = least > 0 and most > 10 * middle and (threshold is None or threshold > 0)
    traces: list[dict[str, Any]] = []
    labels = []
    for y, (name, rows) in enumerate(groups.items()):
        case = found.cohort.case[rows[0]]
        values = np.sort(value[rows])
        _, lower, median, upper, _ = np.quantile(values, QUARTERS)
        dots = values[np.unique(np.linspace(0, len(rows) - 1, MOST_DOTS).round().astype(int))]
        # Steps of the golden ratio keep neighbours apart, and need no seed.
        scatter = (np.arange(len(dots)) * 0.618034 + 0.5) % 1 - 0.5
        marker = {"color": look.BROWN if case else look.BLUE, "size": 5, "opacity": 0.5}
        top, bottom = y - 0.32, y + 0.32
        traces += [
            drawing.marks(dots, y + scatter * 0.5, marker, hoverinfo="x"),
            drawing.line([lower, upper, upper, lower, lower], [top, top, bottom, bottom, top]),
            drawing.line([median, median], [top, bottom], width=3),
        ]
        role = "cases" if case else "controls"
        labels.append(f"{drawing.label(name)}<br>{role}, n = {len(rows):,}")
    caption = "A dot is a sample. A box spans the middle half, with a bar at the median."
    if threshold is not None:
        traces.append(drawing.line([threshold] * 2, [-0.6, len(groups) - 0.4], dash="dash"))
        caption += f" The dashed line is the threshold, {found.rule(threshold)}."
    if max(map(len, groups.values())) > MOST_DOTS:
        caption += f" A larger group shows {MOST_DOTS} samples, evenly spaced by rank."
    title = look.literal(found.marker) + (" (log scale)" if log else "")
    scale = {"type": "log", "dtick": 1 if most > 1000 * least else "D2"} if log else {}
    return Figure(
        title=f"Distribution of {found.marker}",
        section=SECTION,
        caption=caption,
        plotly=look.figure(
            traces,
            height=80 + 70 * len(groups),
            margin={"l": 20, "r": 20, "t": 10, "b": 56},
            xaxis=look.axis(title, **scale, **({"tickformat": "~g"} if log else {})),
            yaxis=drawing.rows_axis(labels),
        ),
    )
