"""The audit as part of another analysis: one call, on that analysis's own score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biomarker_science.analyses import columns, handling
from biomarker_science.analyses.bias import fields, plot, prediction, strata, tables, words
from biomarker_science.analyses.bias.findings import Findings, Results, find
from biomarker_science.analyses.cohort import Cohort
from biomarker_science.analyses.features import Features, without_spare_bounds
from biomarker_science.analyses.settings import OutcomeSettings
from biomarker_science.executor import Executor
from biomarker_science.report import Figure, Repeat, Report, Table
from biomarker_science.stats.estimate import Estimate

SECTION = "Bias audit"
FIELDS_DRAWN = 4


@dataclass(frozen=True)
class Audit:
    """Only the tests are run at once; the rest is worked out when it is asked for."""

    found: Findings
    seed: int
    sign: int
    confidence: float
    executor: Executor
    # Each row's site, if the analysis holds sites out: a repeat must then keep two.
    held_out_sites: np.ndarray | None = None

    @property
    def note(self) -> str | None:
        """For the top of a report. None if nothing was found."""
        return words.finding(self.found)

    @property
    def is_grave(self) -> bool:
        """Whether a field could be what the results are measuring."""
        return bool(self.found.confounding or self.found.inseparable)

    @cached_property
    def offers(self) -> list[strata.Offer]:
        sites, offers = self.held_out_sites, strata.offers(self.found)
        return [offer for offer in offers if sites is None or len(set(sites[offer.kept])) > 1]

    @property
    def repeats(self) -> list[Repeat]:
        return [offer.repeat for offer in self.offers]

    @cached_property
    def fields_alone(self) -> Estimate:
        return prediction.from_fields(self.found, self.seed, self.confidence, self.executor)

    def limits(self) -> list[str]:
        alone = [words.alone(self.fields_alone, self.confidence)] if self.found.tests else []
        return [*alone, *words.limits(self.found, self.offers)]

    def figures(self, section: str) -> list[Figure]:
        found, drawn = self.found, []
        cuts = {offer.field: offer.cuts for offer in self.offers}
        for field in found.distinct[:FIELDS_DRAWN]:
            if found.moves(field):
                drawn.append(plot.effect(found, field, cuts.get(field, ()), section))
            if found.differs(field):
                drawn.append(plot.imbalance(found, field, cuts.get(field, ()), section))
        return drawn

    def tables(self, section: str) -> list[Table]:
        offered = (
            [tables.repeats(self.found, self.offers, self.sign, section)] if self.offers else []
        )
        return [tables.by_field(self.found, section), *offered] if self.found.fields.found else []

    def added_to(self, report: Report) -> Report:
        """With the finding as its first note, the offers, and a section of its own."""
        said = " ".join([words.answer(self.found), *self.limits()])
        parts = self.tables(SECTION) or [tables.by_field(self.found, SECTION)]
        parts[0] = parts[0].model_copy(update={"note": said})
        top = [f"{self.note} See “{SECTION}” below."] if self.note else []
        return report.model_copy(
            update={
                "notes": [*top, *report.notes],
                "repeats": [*report.repeats, *self.repeats],
                "figures": [*report.figures, *self.figures(SECTION)[:2]],
                "tables": [*report.tables, *parts],
                "methods": f"{report.methods} {SECTION}: {words.METHODS}".strip(),
            }
        )


def audit(
    cohort: Cohort,
    settings: OutcomeSettings,
    executor: Executor,
    score: np.ndarray | None,
    label: str = "the score",
    *,
    features: Features | None = None,
    chosen: fields.Fields | None = None,
    besides: Sequence[str] = (),
) -> Audit:
    """`score` runs along the cohort's rows, NaN where there is none. A model's must be out of fold.

    The fields are the usual ones, unless `chosen`. Those that the score is openly made from (the
    columns of `features`, and `besides`) are left out. `direction` and `confidence` are taken from
    the settings if they have them.
    """
    cohort = replace(cohort, data=handling.with_durations(cohort.data))
    inputs = {*besides, *(features.names if features else ())}
    chosen = chosen or fields.read(cohort.data, settings, besides=inputs)
    parts = [np.empty((len(cohort.case), 0)) if score is None else score[:, None]]
    labels = [] if score is None else [label]
    if features:
        own = without_spare_bounds(cohort.data, features.names, features.values, cohort.participant)
        parts, labels = [*parts, own], [*labels, *features.labels]
    results = Results(labels, np.hstack(parts).astype(float), has_score=score is not None)
    sign = -1 if getattr(settings, "direction", "higher") == "lower" else 1
    found = find(cohort, chosen, results, settings.seed)
    sites = cohort.site if getattr(settings, "design", "") == "by_site" else None
    return Audit(found, settings.seed, sign, getattr(settings, "confidence", 0.95), executor, sites)


def with_warning(
    report: Report, cohort: Cohort, settings: OutcomeSettings, executor: Executor, marker: str
) -> Report:
    """For a measured marker's report, which gains the audit only if a field could explain it."""
    name = columns.column(cohort.data, marker, "marker")
    score = columns.numbers(cohort.data, name).to_numpy()
    done = audit(cohort, settings, executor, score, cohort.data.label(name), besides=[name])
    return done.added_to(report) if done.is_grave else report
