"""What the three sections share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from biomarker_science.analyses.accuracy.readings import Reading
from biomarker_science.analyses.settings import AccuracySettings
from biomarker_science.executor import Executor
from biomarker_science.report import Cell, Column, Figure, Table
from biomarker_science.report.measures import counts
from biomarker_science.stats import bounds
from biomarker_science.stats.heterogeneity import Difference, holm_adjusted
from biomarker_science.stats.roc import sign_of
from biomarker_science.stats.strata import Comparer


@dataclass(frozen=True)
class Section:
    """`notes` go to the top of the report."""

    figures: list[Figure] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)


def comparer(
    reading: Reading, participant: np.ndarray, settings: AccuracySettings, executor: Executor
) -> Comparer:
    sign = sign_of(settings.direction)
    positive = uncalled = None
    if settings.threshold is not None:
        positive, uncalled = bounds.called(reading.written, reading.side, settings.threshold, sign)
    return Comparer(
        score=sign * reading.ranked,
        positive=positive,
        uncalled=uncalled,
        participant=participant,
        confidence=settings.confidence,
        method=settings.interval,
        resamples=settings.resamples,
        seed=settings.seed,
        executor=executor,
    )


def indeterminate(judge: Comparer) -> np.ndarray:
    missing = np.isnan(judge.score)
    return missing if judge.uncalled is None else missing | judge.uncalled


def strata_methods(repeated: bool) -> str:
    said = (
        "Within a subgroup or window of time, an AUC's interval is on the logit scale, from "
        "DeLong's standard error and Student's t. AUCs were compared by Cochran's Q on placements, "
        "with pooled variances, and proportions by Pearson's chi-square test."
    )
    return said + repeated * (
        " Where participants repeat, standard errors come from resampling them, and a test's "
        "statistic was divided by the design effect so found (Rao and Scott)."
    )


def short(value: float) -> float:
    """Four significant digits, but never fewer than its whole part has."""
    return float(round(value) if abs(value) >= 1000 else f"{value:.4g}")


def tests_table(
    title: str, section: str, tests: Sequence[tuple[str, Difference]], note: str
) -> Table:
    adjusted = holm_adjusted([test for _, test in tests])
    rows: list[list[Cell]] = [
        [name, test.groups or None, test.p, holm, test.method or test.why]
        for (name, test), holm in zip(tests, adjusted, strict=True)
    ]
    return Table(
        title=title,
        section=section,
        note=f"{note} The adjusted p allows for the number of tests in this table (Holm).",
        columns=[
            Column(title="Comparison"),
            *counts("Groups"),
            Column(title="p", format="p"),
            Column(title="Adjusted p", format="p"),
            Column(title="Test"),
        ],
        rows=rows,
    )
