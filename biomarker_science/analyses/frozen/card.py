"""A frozen model's card. It travels in the model's file, so it holds nothing of any one person."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

from biomarker_science.analyses import columns, filters
from biomarker_science.analyses.classifier.findings import Resampled
from biomarker_science.analyses.dataset import step_of
from biomarker_science.analyses.features import Features
from biomarker_science.analyses.frozen import scoring
from biomarker_science.learning.frozen import Frozen
from biomarker_science.report import Column, Report, Table, calibration, display
from biomarker_science.report.measures import listed
from biomarker_science.stats.calibration import calibration as calibrate

CONFIDENCE = 0.95
CALIBRATION, FEATURES, SETTINGS = "Calibration", "Features", "Settings"
# These have rows of their own, or could name a participant.
SHOWN_ELSEWHERE = {"model", "features", "covariates", "where", "case", "control"}
SHOWN_ELSEWHERE |= {"outcome", "participant", "site", "prevalence"}


@dataclass(frozen=True)
class Facts:
    """features: the model's own.
    settled: the values of settings that were left to their defaults.
    method: the learner's sentences.
    shown: its performance, and whatever else the card is to open with.
    """

    found: Resampled
    features: Features
    source: str
    p: float | None
    chosen: dict[str, float]
    bias: str | None
    settled: dict[str, Any]
    method: str
    notes: list[str]
    shown: list[Table]


def _pairs(title: str, rows: dict[str, str], section: str = "") -> Table:
    headers = [Column(title="Item"), Column(title="Value")]
    filled = [[name, value] for name, value in rows.items() if value]
    return Table(title=title, section=section, columns=headers, rows=filled)


def _filters(found: Resampled) -> str:
    cohort = found.gathered.cohort
    naming = {*columns.present(cohort.data, [*columns.PARTICIPANT_COLUMNS, "code"])}
    naming.add(str(cohort.participant_column))
    return listed(
        "a filter on IDs"
        if columns.first_column(cohort.data, filters.parse(text).column) in naming
        else text
        for text in found.settings.where
    )


def _about(model: Frozen, facts: Facts) -> Table:
    found = facts.found
    cohort, y = found.gathered.cohort, found.people.y
    x = facts.features.values
    unscored = int((scoring.unscored(model, cohort.data, x, model.needs) != "").sum())
    read = compress(facts.features.labels, model.used)
    rule = f"{scoring.blank_rule(model)} A sample with no result is indeterminate too."
    return _pairs(
        "Data and use",
        {
            "Kind": found.first.title,
            "Trained on": facts.source,
            "Assay": model.assay,
            "Cases": f"{y.sum():,} ({listed(cohort.group_names(case=True))})",
            "Controls": f"{(~y).sum():,} ({listed(cohort.group_names(case=False))})",
            "Sites": f"{len(found.people.sites):,}" * (cohort.site is not None),
            "Row filters": _filters(found),
            "Features": listed(facts.features.labels),
            "Of those, it reads only": "" if model.used.all() else listed(read),
            "Clinical covariates": listed(model.covariates),
            "Positive": f"A score above {display.number(model.threshold)}",
            "Blanks": f"{rule} Of {len(x):,} training samples, {unscored:,} would be.",
            "Parent (SHA-256)": model.parent or "",
        },
    )


def _settings(facts: Facts) -> Table:
    settings = facts.found.settings
    values = settings.model_dump(exclude=SHOWN_ELSEWHERE)
    values |= facts.settled
    fields = type(settings).model_json_schema()["properties"]
    rows = {f"Tuned: {name}": f"{value:.4g}" for name, value in facts.chosen.items()}
    rows |= {
        fields[name]["title"]: fields[name].get("labels", {}).get(str(value), str(value))
        for name, value in values.items()
        if value != fields[name].get("default") or name in ("design", "tuning", "seed")
    }
    return _pairs("Settings", rows, SETTINGS)


def _notes(model: Frozen, facts: Facts) -> list[str]:
    found = facts.found
    notes = [f"Bias audit of its training data: {facts.bias}"] if facts.bias else []
    notes += found.gathered.cohort.data.notes
    notes += facts.notes
    return [*notes, "Only new participants can validate it. These figures are from its training."]


def steps_sentence(model: Frozen) -> str:
    return "".join(
        f"{step_of(step.kind).method(step.state)} That step was fitted once, without outcomes, and "
        f"is frozen with the model. Replicates are combined by their {step.combine}. "
        for step in model.steps
    )


def against_chance(p: float | None) -> str:
    if p is None:
        return "the AUC was not tested against chance"
    return f"permutation p = {display.p_value(p)}"


def write(model: Frozen, facts: Facts) -> Report:
    found, y = facts.found, facts.found.people.y
    score, case = found.first.once_each()
    calibrated = calibrate(model.risks(score), case, CONFIDENCE)
    risk = ""
    if model.risk:
        risk = (
            " This model's scores are not probabilities. They become risks with log-odds "
            f"{model.risk[0]:.4g} + {model.risk[1]:.4g} × score, fitted to these same held-out "
            "scores (Platt's method), so only a validation can judge that curve."
        )
    figures = calibration.table({"Held out": calibrated}, CONFIDENCE, "Calibration", CALIBRATION)
    return Report(
        title=f"Card of {model.name}",
        answer=f"{found.first.title} on {display.counted(len(model.features), 'feature')}, fitted "
        f"to {display.counted(int(y.sum()), 'case')} and "
        f"{display.counted(int((~y).sum()), 'control')}, had a mean AUC of "
        f"{display.decimal(found.first.measures['auc'].mean)} on held-out participants; "
        f"{against_chance(facts.p)}.",
        notes=_notes(model, facts),
        summary={name: spread.mean for name, spread in found.first.measures.items()}
        | {"permutation_p": facts.p, "cases": y.sum(), "controls": (~y).sum()}
        | calibrated.summary(),
        figures=[calibration.figure(calibrated, CONFIDENCE, "Held-out calibration", CALIBRATION)],
        tables=[
            _about(model, facts),
            *facts.shown,
            figures.model_copy(update={"note": figures.note + risk}),
            facts.features.table(FEATURES),
            _settings(facts),
        ],
        methods=f"{steps_sentence(model)}{facts.method} "
        "Performance is that of "
        "the whole procedure, repeated inside each split; the frozen model is one more run of it "
        "on everyone. Calibration takes each participant's first held-out score. "
        f"{calibration.METHOD}",
        artifacts=scoring.groups_of(found.gathered.cohort),
    )
