"""Whether how samples were collected, kept and run could pass for the disease."""

from dataclasses import replace

from biomarker_science.analyses import columns, features, handling
from biomarker_science.analyses.bias import fields, plot, tables, words
from biomarker_science.analyses.bias.auditing import Audit, audit, with_warning
from biomarker_science.analyses.cohort import select
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.frozen import scoring
from biomarker_science.analyses.settings import BiasSettings
from biomarker_science.analyses.settings.verdict import SCORE
from biomarker_science.executor import Executor
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report
from biomarker_science.report.measures import left_out_note

__all__ = ["Audit", "audit", "run", "with_warning"]

PICTURES, TESTS = "What the findings look like", "Every test"


def run(data: Dataset, settings: BiasSettings, executor: Executor) -> Report:
    if settings.frozen:
        model, data = scoring.of_strangers(data, settings, settings.frozen)
        own = {
            "marker": SCORE,
            "direction": "higher",
            "features": settings.features or model.features,
        }
        settings = settings.model_copy(update=own)
    marker = [columns.column(data, settings.marker, "marker")] if settings.marker else []
    if columns.column(data, settings.outcome, "outcome") in marker:
        raise Refusal("This is the outcome column. Name the test's result.", field="marker")
    cohort = select(data, settings)
    cohort = replace(cohort, data=handling.with_durations(cohort.data))
    inputs = {*marker, *columns.present(data, settings.features)}
    chosen = fields.read(
        cohort.data,
        settings,
        settings.fields,
        settings.categories,
        besides=marker if settings.fields else inputs,
    )
    taken = [*marker, *(field.name for field in chosen.found)]
    measured = features.select(cohort, settings, settings.features, besides=taken)
    score = columns.numbers(cohort.data, marker[0]).to_numpy() if marker else None
    label = data.label(marker[0]) if marker else ""
    done = audit(cohort, settings, executor, score, label, features=measured, chosen=chosen)

    found, tested = done.found, bool(done.found.tests)
    findings = {
        "differing": len(found.differing),
        "affecting": sum(bool(found.moves(field)) for field in found.flagged),
        "confounding": len(found.confounding) + len(found.inseparable),
    }
    findings["findings"] = len(
        {f.name for f in (*found.flagged, *(c.field for c in found.differing))}
    )
    return Report(
        title="Bias audit",
        answer=words.answer(found),
        notes=[
            *data.notes,
            *done.limits(),
            *measured.notes(),
            *left_out_note(cohort.data.excluded),
        ],
        repeats=done.repeats,
        summary={name: n if tested else None for name, n in findings.items()}
        | done.fields_alone.named("fields_auc")
        | {
            "fields": len(chosen.found),
            "features": len(measured.names),
            "tests": found.tests,
            "cases": int(found.people.case.sum()),
            "controls": int((~found.people.case).sum()),
            "left_out": sum(cohort.data.excluded.values()),
        },
        figures=[plot.overview(found), *done.figures(PICTURES)] if tested else [],
        tables=[
            *done.tables(""),
            *([tables.against_outcome(found, TESTS)] if found.comparisons else []),
            *tables.within_groups(found, TESTS),
            *([measured.table(TESTS)] if measured.names else []),
        ],
        methods=words.METHODS,
        artifacts={
            "features": measured.labels,
            "findings": [
                {
                    "field": field.label,
                    "differs": found.differs(field),
                    "affects": [found.results.labels[place] for place in found.moved(field)],
                }
                for field in found.flagged
            ],
        },
    )
