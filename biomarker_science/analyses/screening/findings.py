"""Each feature's test, size of difference and share detected."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biomarker_science.analyses import columns, features, loading, participants
from biomarker_science.analyses.cohort import Cohort, select
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.participants import Readings
from biomarker_science.analyses.settings import ScreeningSettings
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed
from biomarker_science.stats import shifts
from biomarker_science.stats.leakage import giveaways
from biomarker_science.stats.many_tests import FEWEST_IN_GROUP, Tests, between_groups

MOST_GROUPS = 12
# Differences of a case and a control: of one feature, and of all features together.
MOST_PAIRS, MOST_DIFFERENCES = 25_000_000, 200_000_000


@dataclass(frozen=True)
class Findings:
    """Arrays run along the features, but `case` and `group` along the participants.

    shift: in log2 if `is_fold`. Only the features in `sized` have one.
    order: the tested features, surest first.
    """

    settings: ScreeningSettings
    cohort: Cohort
    measured: features.Features
    readings: Readings
    case: np.ndarray
    group: np.ndarray
    tests: Tests
    auc: np.ndarray
    order: np.ndarray
    effect: str
    shift: shifts.Shifts
    sized: np.ndarray
    notes: list[str]

    @cached_property
    def q(self) -> np.ndarray:
        return self.tests.q

    @property
    def hits(self) -> np.ndarray:
        return self.order[self.q[self.order] <= self.settings.false_discovery_rate]

    @property
    def is_fold(self) -> bool:
        return self.effect != "difference"

    @property
    def group_names(self) -> list[str]:
        return sorted(set(self.group))

    def detected(self, name: str) -> np.ndarray:
        """Among the group's participants with a result."""
        rows = self.group == name
        filled = (~np.isnan(self.readings.values[rows])).sum(axis=0)
        return 1 - (self.readings.bound[rows] < 0).sum(axis=0) / np.where(filled, filled, np.nan)


def find(data: Dataset, settings: ScreeningSettings) -> Findings:
    cohort = select(data, settings)
    measured = participants.measurements(cohort, settings, settings.features)
    cohort = loading.warned(cohort, measured)
    group = participants.groups(cohort, apart=settings.compare == "groups")
    case = participants.groups(cohort, apart=False) == "Cases"
    names, codes = np.unique(group, return_inverse=True)
    _require_enough(case, names)
    rows = Readings(measured.values, participants.bounds(cohort.data, measured.names))
    readings, notes = participants.combined(cohort, rows)
    if telling := giveaways(measured.values, cohort.case, cohort.participant):
        notes.append(
            f"Almost too good: {listed(measured.labels[place] for place in telling)}. Check that "
            "these were measured without knowing the outcome."
        )
    site = _sites(cohort) if settings.within_site else None
    if not (strata := shifts.sides(case, site)):
        message = "No site has both a case and a control, so site and outcome cannot be parted."
        raise Refusal(message, field="within_site")
    if unpaired := len(case) - sum(len(a) + len(b) for a, b in strata):
        notes.append(
            f"Participants at sites with only cases or only controls, who add nothing to a "
            f"comparison of the two: {unpaired:,}."
        )

    tests = between_groups(readings.ranked, codes, site, seed=settings.seed)
    if np.isnan(tests.p).all():
        raise Refusal(
            f"No feature both varies and has values for {FEWEST_IN_GROUP} participants in each of "
            "two groups.",
            field="features",
        )
    auc = shifts.pooled_areas(readings.ranked, strata)
    order = np.lexsort((-np.abs(auc - 0.5), tests.p))[: (~np.isnan(tests.p)).sum()]
    effect, pairs = _effect(cohort.data, measured, settings), shifts.pairs(strata)
    sized = order[: MOST_DIFFERENCES // pairs if pairs <= MOST_PAIRS else 0]
    values = readings.values[:, sized]
    some = shifts.hodges_lehmann(
        np.log2(values) if effect == "ratio" else values,
        readings.bound[:, sized],
        strata,
        settings.confidence,
    )
    value, low, high, rough = np.full((4, len(auc)), np.nan)
    value[sized], low[sized], high[sized] = some.value, some.low, some.high
    rough[sized] = some.is_rough
    return Findings(
        *(settings, cohort, measured, readings, case, group, tests, auc, order, effect),
        *(shifts.Shifts(value, low, high, rough == 1), sized, notes),
    )


def _require_enough(case: np.ndarray, names: np.ndarray) -> None:
    if min(case.sum(), (~case).sum()) < FEWEST_IN_GROUP:
        raise Refusal(
            f"Screening needs {FEWEST_IN_GROUP} cases and {FEWEST_IN_GROUP} controls, and the "
            f"table has {case.sum():,} and {(~case).sum():,}."
        )
    if len(names) > MOST_GROUPS:
        raise Refusal(
            f"There are {len(names):,} groups ({listed(names)}), and the limit is {MOST_GROUPS}. "
            "Name fewer, or compare cases against controls.",
            field="compare",
        )


def _sites(cohort: Cohort) -> np.ndarray:
    if cohort.site is None or not any(cohort.site):
        raise Refusal("The table records no site to compare within.", field="within_site")
    return participants.one_each(cohort, cohort.site, "site", "Correct that, or keep one visit.")


def _effect(data: Dataset, measured: features.Features, settings: ScreeningSettings) -> str:
    nonpositive = measured.values <= 0
    if settings.effect == "ratio" and nonpositive.any():
        place = nonpositive.any(axis=0).argmax()
        cells = columns.texts(data.table[measured.names[place]][nonpositive[:, place]])
        message = "A fold change needs a value above 0. Set effect to difference or log2."
        columns.refuse_cells(data, measured.names[place], cells, message)
    if settings.effect != "auto":
        return settings.effect
    if data.traced:  # The other steps may have taken logarithms or ranks.
        return "log2" if data.traced.kind == "qpcr" else "difference"
    return "difference" if nonpositive.any() else "ratio"
