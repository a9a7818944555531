"""The numbers of an accuracy report."""

from dataclasses import dataclass, field, replace

import numpy as np

from biomarker_science.analyses import columns
from biomarker_science.analyses.accuracy import readings, rivals
from biomarker_science.analyses.accuracy.operating import Chosen, Operating, along
from biomarker_science.analyses.accuracy.scored import Scored
from biomarker_science.analyses.cohort import Cohort, select
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import AccuracySettings
from biomarker_science.executor import Executor
from biomarker_science.refusal import Refusal
from biomarker_science.report import display
from biomarker_science.stats import bounds, predictive, roc, usefulness
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.predictive import FN, FP, TN, TP, Performance, performance
from biomarker_science.stats.roc_bootstrap import RULES, Aims
from biomarker_science.stats.tally import Tally, tally

MEASURES = ("sensitivity", "specificity", "ppv", "npv")
ASK = "Set the prevalence among the people who would be tested."


@dataclass(frozen=True)
class AtThreshold:
    """`stated` and `worst` are at the report's prevalence; `in_sample` is at the sample's.

    `indeterminate` adds the bounds that could lie on either side of the threshold.
    """

    threshold: float
    positive: np.ndarray
    table: Tally
    stated: Performance
    in_sample: Performance
    worst: Performance
    indeterminate: np.ndarray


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
    reading: readings.Reading
    operating: Operating | None = None
    markers: list[rivals.OtherMarker] = field(default_factory=list)
    tests: list[rivals.OtherTest] = field(default_factory=list)

    @property
    def value(self) -> np.ndarray:
        """Fit for ranks: NaN where indeterminate, and tied where bounds leave the order open."""
        return self.reading.ranked

    @property
    def needs_prevalence(self) -> bool:
        return _needs_prevalence(self.cohort, self.settings)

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
    def chosen(self) -> dict[str, Chosen]:
        """By rule, for those that found a threshold."""
        found = self.operating.chosen if self.operating else {}
        return {rule: one for rule, one in found.items() if isinstance(one, Chosen)}

    @property
    def partial_auc(self) -> Estimate:
        if self.operating and self.operating.resampled:
            return self.operating.resampled.partial_auc
        return Estimate(why="It needs two participants in each class.")

    @property
    def beyond(self) -> str:
        return "≥" if self.settings.direction == "higher" else "≤"

    def rule(self, threshold: float) -> str:
        if bound := self.reading.limits.strict(threshold, roc.sign_of(self.settings.direction)):
            return f"{self.marker} {bound}"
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
        for name in ("ppv", "npv"):
            summary |= (getattr(at.in_sample, name) if at else Estimate()).named(f"sample_{name}")
        ratios = predictive.likelihood_ratios(at.stated) if at else (Estimate(), Estimate())
        summary |= ratios[0].named("lr_positive") | ratios[1].named("lr_negative")
        summary |= self.partial_auc.named("partial_auc")
        for rule in RULES:
            one = self.chosen.get(rule)
            summary[f"{rule}_threshold"] = one.threshold if one else None
            for name in ("sensitivity", "specificity"):
                summary[f"{rule}_{name}"] = getattr(one.apparent, name).value if one else None
                corrected = getattr(one, name) if one else Estimate()
                summary |= corrected.named(f"{rule}_corrected_{name}")
        return summary | {
            "mutual_information": self._information(),
            "prevalence": self.prevalence,
            "sample_prevalence": self.sample_prevalence,
            "cases": self.cases,
            "controls": self.controls,
            "indeterminate": int((at or self).indeterminate.sum()),
            "bounds": self.reading.bounds,
            "participants": self.cohort.participants,
            "left_out": sum(self.cohort.data.excluded.values()),
        }

    def _information(self) -> float | None:
        if not self.at or self.needs_prevalence or self.prevalence is None:
            return None
        sensitivity, specificity = (
            self.at.stated.sensitivity.value,
            self.at.stated.specificity.value,
        )
        if sensitivity is None or specificity is None:
            return None
        return usefulness.mutual_information(sensitivity, specificity, self.prevalence)


def find(data: Dataset, settings: AccuracySettings, executor: Executor) -> Findings:
    (marker,) = _results(data, settings, [settings.marker], "marker")
    others = _results(data, settings, settings.compare, "compare", but=marker)
    tests = _results(data, settings, settings.test, "test", but=marker)
    opposite = _results(data, settings, settings.opposite, "opposite")
    if stray := set(opposite) - set(others):
        message = f"{data.label(min(stray))} is not among the markers to compare."
        raise Refusal(message, field="opposite")
    readings.check_named(data, tests, settings.test_positive)

    cohort = select(data, settings)
    reading = readings.marker(cohort.data, marker)
    other_readings = [readings.marker(cohort.data, other) for other in others]
    calls = [readings.calls(cohort.data, test, settings.test_positive) for test in tests]
    indeterminate = np.isnan(reading.written)
    reason = np.full(len(indeterminate), "", dtype=object)
    if reasons := columns.first_column(data, f"{marker}_reason"):
        reason = columns.texts(cohort.data.table[reasons]).to_numpy()

    everyone = Scored(
        reading.ranked,
        cohort.case,
        cohort.participant,
        executor,
        settings.direction,
        reading.limits,
        settings.confidence,
        settings.interval,
        settings.resamples,
    )
    at = _at_threshold(everyone, reading, cohort, settings)
    own = everyone.where(~indeterminate)
    auc = roc.auc(own.sign * own.value, own.case, own.participant, **own.options("AUC"))
    found = Findings(settings, cohort, reading.name, indeterminate, reason, auc, None, at, reading)
    if auc.value is None:
        return found
    turned: roc.Direction = "lower" if settings.direction == "higher" else "higher"
    directions = [turned if other in opposite else settings.direction for other in others]
    called = (at.positive, at.indeterminate) if at else None
    return replace(
        found,
        curve=own.curve,
        operating=along(
            own, Aims(settings.at_sensitivity, settings.at_specificity, settings.partial_from)
        ),
        markers=[
            rivals.other_marker(everyone, other, direction, f"Other marker {n}")
            for n, (other, direction) in enumerate(zip(other_readings, directions, strict=True), 1)
        ],
        tests=[
            rivals.other_test(everyone, test, called, f"Other test {n}")
            for n, test in enumerate(calls, 1)
        ],
    )


def _results(
    data: Dataset, settings: AccuracySettings, names: list[str], setting: str, but: str = ""
) -> list[str]:
    found = list(dict.fromkeys(columns.column(data, name, setting) for name in names))
    if columns.column(data, settings.outcome, "outcome") in found:
        raise Refusal("This is the outcome column. Name the test's result.", field=setting)
    if but in found:
        raise Refusal("This is the marker itself. Name another column.", field=setting)
    return found


def _needs_prevalence(cohort: Cohort, settings: AccuracySettings) -> bool:
    """The share of cases was chosen by design, so it gives no predictive values."""
    return bool(cohort.data.case_control) and not settings.prevalence


def _at_threshold(
    everyone: Scored, reading: readings.Reading, cohort: Cohort, settings: AccuracySettings
) -> AtThreshold | None:
    if settings.threshold is None:
        return None
    positive, unsettled = bounds.called(
        reading.written, reading.side, settings.threshold, everyone.sign
    )
    indeterminate = unsettled | np.isnan(reading.written)
    table = tally(
        cohort.participant,
        predictive.cell_of(cohort.case, positive, indeterminate),
        predictive.CELLS,
        method=settings.interval,
        **everyone.options("2×2 table"),
    )
    stated = performance(table, settings.prevalence)
    worst = performance(table, settings.prevalence, worst_case=True)
    if _needs_prevalence(cohort, settings):
        ask = Estimate(why=ASK)
        stated, worst = (replace(one, ppv=ask, npv=ask) for one in (stated, worst))
    in_sample = performance(table, None)
    return AtThreshold(settings.threshold, positive, table, stated, in_sample, worst, indeterminate)
