"""The numbers of an accuracy report."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from biomarker_science.analyses import columns
from biomarker_science.analyses.cohort import Cohort, select
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import AccuracySettings
from biomarker_science.executor import Executor
from biomarker_science.refusal import Refusal
from biomarker_science.report import display
from biomarker_science.stats import predictive, roc
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.predictive import FN, FP, TN, TP, Performance, performance
from biomarker_science.stats.tally import Tally, tally

MEASURES = ("sensitivity", "specificity", "ppv", "npv")


@dataclass(frozen=True)
class AtThreshold:
    """`stated` and `worst` are at the report's prevalence; `in_sample` is at the sample's."""

    threshold: float
    positive: np.ndarray
    table: Tally
    stated: Performance
    in_sample: Performance
    worst: Performance


@dataclass(frozen=True)
class Findings:
    """The arrays run along the cohort's rows. There is a curve if both classes have results."""

    settings: AccuracySettings
    cohort: Cohort
    marker: str
    indeterminate: np.ndarray
    reason: np.ndarray
    auc: Estimate
    curve: roc.Curve | None
    at: AtThreshold | None

    @property
    def cases(self) -> int:
        return int((self.cohort.case & ~self.indeterminate).sum())

    @property
    def controls(self) -> int:
        return int((~self.cohort.case & ~self.indeterminate).sum())

    @property
    def sample_prevalence(self) -> float | None:
        results = self.cases + self.controls
        return self.cases / results if results else None

    @property
    def prevalence(self) -> float | None:
        return self.settings.prevalence or self.sample_prevalence

    @property
    def prevalence_text(self) -> str:
        if self.settings.prevalence:
            return f"a prevalence of {display.stated_percent(self.settings.prevalence)}"
        if self.sample_prevalence is None:
            return "the sample's prevalence"
        return f"the sample's prevalence of {display.percent(self.sample_prevalence)}"

    @property
    def beyond(self) -> str:
        return "≥" if self.settings.direction == "higher" else "≤"

    def rule(self, threshold: float) -> str:
        return f"{self.marker} {self.beyond} {display.number(threshold)}"

    def summary(self) -> dict[str, float | None]:
        """The same keys whatever the settings."""
        at = self.at
        summary = self.auc.named("auc") | {"threshold": self.settings.threshold}
        for name, cell in {"tp": TP, "fp": FP, "fn": FN, "tn": TN}.items():
            summary[name] = at.table.total(cell) if at else None
        for name in MEASURES:
            summary |= (getattr(at.stated, name) if at else Estimate()).named(name)
        for name in MEASURES:
            summary |= (getattr(at.worst, name) if at else Estimate()).named(f"worst_{name}")
        return summary | {
            "prevalence": self.prevalence,
            "sample_prevalence": self.sample_prevalence,
            "cases": self.cases,
            "controls": self.controls,
            "indeterminate": int(self.indeterminate.sum()),
            "participants": self.cohort.participants,
            "left_out": sum(self.cohort.data.excluded.values()),
        }


def find(data: Dataset, settings: AccuracySettings, executor: Executor) -> Findings:
    marker = columns.column(data, settings.marker, "marker")
    if marker == columns.column(data, settings.outcome, "outcome"):
        raise Refusal("This is the outcome column. Name the test's result.", field="marker")
    cohort = select(data, settings)
    value = columns.numbers(cohort.data, marker).to_numpy()
    indeterminate = np.isnan(value)
    reason = np.full(len(value), "", dtype=object)
    if reasons := columns.first_column(data, f"{marker}_reason"):
        reason = columns.texts(cohort.data.table[reasons]).to_numpy()

    sign = roc.sign_of(settings.direction)
    intervals: dict[str, Any] = {
        "confidence": settings.confidence,
        "resamples": settings.resamples,
        "executor": executor,
    }
    at = None
    if settings.threshold is not None:
        positive = sign * value >= sign * settings.threshold
        table = tally(
            cohort.participant,
            predictive.cell_of(cohort.case, positive, indeterminate),
            predictive.CELLS,
            method=settings.interval,
            name="2×2 table",
            **intervals,
        )
        at = AtThreshold(
            settings.threshold,
            positive,
            table,
            stated=performance(table, settings.prevalence),
            in_sample=performance(table, None),
            worst=performance(table, settings.prevalence, worst_case=True),
        )

    value, case, person = (a[~indeterminate] for a in (value, cohort.case, cohort.participant))
    auc = roc.auc(sign * value, case, person, name="AUC", **intervals)
    curve = None if auc.value is None else roc.curve(value, case, person, settings.direction)
    return Findings(settings, cohort, data.label(marker), indeterminate, reason, auc, curve, at)
