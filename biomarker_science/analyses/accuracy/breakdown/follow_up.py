"""Accuracy by time before diagnosis."""

from itertools import pairwise

import numpy as np

from biomarker_science.analyses import columns
from biomarker_science.analyses.accuracy import readings
from biomarker_science.analyses.accuracy.breakdown import forest, lead
from biomarker_science.analyses.accuracy.breakdown.section import (
    Section,
    comparer,
    indeterminate,
    strata_methods,
    tests_table,
)
from biomarker_science.analyses.accuracy.breakdown.timing import Timing, timing
from biomarker_science.analyses.accuracy.findings import Findings
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.executor import Executor
from biomarker_science.report import Figure, display
from biomarker_science.report.measures import left_out_note, with_interval
from biomarker_science.stats.strata import Split, Stratum

SECTION = "Before diagnosis"
WINDOWS = 5
STEPS = {"months": [1, 3, 6, 12, 24, 60], "days": [1, 7, 14, 30, 90, 180, 365, 730]}
# Visits a year apart are 365 or 366 days apart, and both belong to "up to 12 months".
SLACK = {"months": 0.1, "years": 0.01}


def section(data: Dataset, found: Findings, executor: Executor) -> Section:
    if (when := timing(data, found)) is None:
        return Section(notes=_untimed(found))
    settings = found.settings
    reading = readings.marker(when.data, columns.column(data, settings.marker))
    read = ~np.isnan(reading.written)
    timed = when.future & (when.before >= 0)
    if not (timed & read & (when.before > 0)).any():
        return Section(notes=[f"No case has a result from before diagnosis. {when.source}"])
    controls = np.flatnonzero(when.as_control & ~when.future & read)
    windows = _windows(when, timed, sorted({*map(float, settings.time_windows)}), not settings.time)
    strata = [Stratum(name, np.flatnonzero(rows & read), controls) for name, rows in windows]
    judge = comparer(reading, when.participant, settings, executor)
    everyone = Stratum("Controls", np.flatnonzero(timed & read), controls)
    by_time, overall = judge.compare(
        [Split("time before diagnosis", "cases", strata), Split("", "controls", [everyone])],
        "Time before diagnosis",
    )

    chance: dict[str, float | None] = {"auc": 0.5}
    said = [
        when.source,
        "Controls are the samples of participants with no diagnosis, some of whom may yet get one.",
    ]
    if judge.positive is None:
        said.append("Set a threshold to get sensitivity and lead time.")
    elif (specificity := overall.estimates["specificity"][0]).value is not None:
        chance["sensitivity"] = 1 - specificity.value
        if found.at and not (when.as_control & when.future).any():  # the report's own controls
            specificity = found.at.stated.specificity
        said.append(f"Their specificity is {with_interval(specificity, settings.confidence)}.")
    said += left_out_note(
        {
            "taken after diagnosis": int((when.future & (when.before < 0)).sum()),
            "of a case, with no time": int((when.future & np.isnan(when.before)).sum()),
        }
    )
    figures = [
        Figure(
            title="Accuracy by time before diagnosis",
            section=SECTION,
            caption=f"Estimates with {display.stated_percent(settings.confidence)} intervals. "
            "In brackets: case / control samples. A dashed line is what a test with no warning to "
            "give would show: an AUC of 0.5, or the controls' share of positives.",
            plotly=forest.plot([by_time], chance, settings.confidence),
        )
    ]
    tables = [
        forest.table(
            by_time,
            when.participant,
            [int((rows & indeterminate(judge)).sum()) for _, rows in windows],
            section=SECTION,
            confidence=settings.confidence,
            note=" ".join(said),
        ),
        tests_table(
            "Tests between windows",
            SECTION,
            forest.tests([by_time]),
            "Windows hold partly different people, so a difference need not be a change in anyone.",
        ),
    ]
    if judge.positive is not None and (when.before[judge.called(everyone.cases)] > 0).any():
        figure, table = lead.parts(when, judge, everyone, SECTION)
        figures.append(figure)
        tables.append(table)
    methods = (
        f"{when.source} Each window's samples from future cases, whatever the outcome at that "
        "visit, were compared with all samples of participants who never became a case."
    )
    notes = _early_controls(when, read, judge.positive)
    return Section(figures, tables, notes, [methods, strata_methods(found.cohort.repeated)])


def _windows(
    when: Timing, timed: np.ndarray, ends: list[float], dated: bool
) -> list[tuple[str, np.ndarray]]:
    """Each window that holds a sample. A window includes its far end."""
    before, unit = when.before, when.unit
    if not ends:
        reach = float(np.quantile(before[timed & (before > 0)], 0.9))
        power = 10.0 ** np.floor(np.log10(reach / WINDOWS))
        steps = [*STEPS.get(unit, []), *(power * digit for digit in (1, 2, 5, 10))]
        step = next(step for step in steps if step * WINDOWS >= reach)
        ends = [float(f"{step * n:.6g}") for n in range(1, int(np.ceil(reach / step)) + 1)]
    edges = [display.number(end) for end in ends]
    names = ["At diagnosis", f"Up to {edges[0]} {unit}"]
    names += [f"Over {a}, up to {b} {unit}" for a, b in pairwise(edges)]
    names.append(f"Over {edges[-1]} {unit}")
    slack = SLACK.get(unit, 0) if dated else 0
    place = np.searchsorted([0, *(end + slack for end in ends)], before)
    windows = [(name, timed & (place == at)) for at, name in enumerate(names)]
    return [(name, rows) for name, rows in windows if rows.any()]


def _untimed(found: Findings) -> list[str]:
    person, case = found.cohort.participant, found.cohort.case
    if not (both := len(np.intersect1d(person[case], person[~case]))):
        return []
    return [
        f"Both case and control samples come from {display.counted(both, 'participant')}; each "
        "counts by its own outcome. No date or time shows a sample to be before a diagnosis."
    ]


def _early_controls(when: Timing, read: np.ndarray, positive: np.ndarray | None) -> list[str]:
    early = when.future & when.as_control & read & (when.before > 0)
    if not early.any():
        return []
    said = (
        f"The controls include {display.counted(int(early.sum()), 'sample')} from participants who "
        "became cases later"
    )
    if positive is not None:
        said += f", with {display.counted(int(positive[early].sum()), 'false positive')} among them"
    return [f'{said}. Only the section "{SECTION}" counts them as early samples of cases.']
