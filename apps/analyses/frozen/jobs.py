"""The work of freezing and scoring. Only workers import this."""

from dataclasses import replace
from typing import Any

import pandas as pd

from apps.analyses import dataset, fitting, inputs, measuring, selectors, setups
from apps.analyses.frozen import checks
from apps.analyses.frozen.attaching import text_of, with_model
from apps.analyses.models import FrozenModel, Scoring
from apps.core import audit, files
from apps.core.inputs.schema import validate
from apps.core.jobs import Attempt
from apps.randomization.services.rounds import hold_round
from biomarker_science.analyses import columns
from biomarker_science.analyses.agreement.blind import run_blind
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.frozen import kinds, scoring
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.analyses.settings import AgreementSettings
from biomarker_science.analyses.settings.verdict import ABOVE, SCORE
from biomarker_science.learning import frozen_file
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report


def freeze(attempt: Attempt, stored: FrozenModel) -> None:
    analysis = stored.analysis
    round, method = analysis.round, analysis.round.method
    selectors.require_current(round)
    given = inputs.of(analysis, attempt)
    data = setups.of(analysis.name).attach(with_model(given.data, analysis), analysis, attempt)
    if (given.hash, round.assay_version) != (analysis.input_hash, stored.assay_version):
        raise Refusal("The round's data have changed since the analysis ran. Run it again first.")
    of_assay = {name + end for name in method.reported for end in ("", dataset.CALL)}
    of_assay.update(data.traced.positions if data.traced else ())
    source = f"{round.study}: {round}" + (f", at {analysis.lab}" if analysis.lab else "")
    order = kinds.Order(
        name=str(stored),
        learner=stored.learner,
        source=source + (f", revision {analysis.revision.number}" if analysis.revision else ""),
        most_blank=stored.most_blank,
        assay=str(round.assay_version),
        parent=stored.parent.file_id if stored.parent else None,
        needs=() if method.stands_alone or method.step else (method.score,),
        clinical=tuple(name for name in data.table.columns if name not in of_assay),
        row=stored.row,
    )
    settings = validate(
        ANALYSES[analysis.name].settings, inputs.own_settings(round, analysis.settings)
    )
    report = Report.model_validate(analysis.report)
    executor = attempt.executor(settings.seed)
    model, ids = kinds.freeze(analysis.name, data, settings, report, order, executor)
    text = frozen_file.dump(model)
    frozen_file.load(text)  # What could not be read back is never stored.
    visits = dataset.visits_of(round, analysis.revision)
    seen = visits["participant"].map(columns.key).isin(set(map(columns.key, ids)))
    inclusions = round.inclusions.filter(pk__in=list(visits.index[seen]))
    trainees = set(inclusions.values_list("visit__participant", flat=True))
    if stored.parent and data.model:  # An updated model still carries what its parent learned.
        trainees.update(stored.parent.trained_on)
    with attempt.commit():
        stored.learner = model.learner
        stored.file = files.store(text.encode())
        stored.card = model.card.model_dump(mode="json")
        stored.features, stored.covariates = model.features, model.covariates
        stored.threshold, stored.holds_rows = model.threshold, model.holds_rows
        stored.trained_on = sorted(trainees)
        stored.save()
        audit.record("model.frozen", stored, by=stored.by, new={"hash": stored.file_id})


def _calls(stored: FrozenModel, data: Dataset) -> Dataset:
    """Each code's call, as a table of results. The scores go no further.

    Replicates that are scored together give one call.
    """
    model = frozen_file.load(text_of(stored))
    table = scoring.scored(model, data).table
    if model.steps:
        table = table.drop_duplicates(["sample", "lab"])
    score = table[SCORE]
    call = (score >= model.threshold + ABOVE).map({True: "positive", False: "negative"})
    calls = table[["sample", "participant", "lab"]].assign(
        marker=stored.title,
        result=call.where(score.notna()),
        result_reason=table[f"{SCORE}_reason"],
    )
    table = calls.sort_values(list(calls.columns), ignore_index=True)
    return replace(data, table=table, traced=None)


def _shared(table: pd.DataFrame) -> int:
    return int((table.groupby("sample")["lab"].nunique() > 1).sum())


def _for_the_blind(calls: Dataset, usable: pd.DataFrame) -> Dataset:
    """Whether a usable sample lacks a model's peak or reference miRNA is itself a result."""
    table = calls.table
    has = pd.MultiIndex.from_frame(table[list(usable)]).isin(pd.MultiIndex.from_frame(usable))
    table = table.assign(result=table["result"].mask(has & table["result"].isna(), "negative"))
    note = "Until unblinding, a usable sample that the model cannot score counts as not positive."
    return replace(calls, table=table, notes=(*calls.notes, note))


def _reports(stored: Scoring, data: Dataset, usable: pd.DataFrame) -> dict[str, Any]:
    round, fewest = stored.round, stored.round.study.smallest_wave_group
    if _shared(data.table) < fewest:
        return {}
    calls = _calls(stored.model, data)
    if _shared(calls.table.dropna(subset="result")) < fewest:
        return {}
    calls = replace(calls, notes=(*calls.notes, *checks.require_same_assay(stored.model, round)))
    settings = AgreementSettings(marker=stored.model.title)
    executor = LocalExecutor(settings.seed, workers=1)
    steady = calls if round.is_revealed else dataset.renumbered(calls)
    blind = _for_the_blind(calls, usable) if round.method.step else calls
    reports = {
        "report": ANALYSES["agreement"].run(steady, settings, executor),
        "blind_report": run_blind(blind, settings, executor),
    }
    return {name: report.model_dump(mode="json") for name, report in reports.items()}


def score(attempt: Attempt, stored: Scoring) -> None:
    round = stored.round
    was_revealed, fewest = round.is_revealed, round.study.smallest_wave_group
    revision = selectors.latest_revision(round)
    hashes = dataset.traces_of(round, revision) if round.method.features else None
    data = dataset.to_score(round, revision, hashes)
    shared = _shared(data.table)
    usable = data.table.dropna(subset=[round.method.score] if shared else [])[["sample", "lab"]]
    if hashes is not None and shared >= fewest:
        made = fitting.fitted(round, hashes, stored.model, attempt)
        data = measuring.with_features(round, data, hashes, made)
    elif round.method.normalization and shared >= fewest:
        data = measuring.normalize(round, data, stored.model)
    reports = _reports(stored, data, usable)
    with attempt.commit():
        hold_round(round)
        earlier = round.scorings.exclude(report=None).values_list("shared", flat=True)
        if not was_revealed and any(0 < abs(shared - then) < fewest for then in earlier):
            raise Refusal(
                f"Fewer than {fewest} shared samples have come or gone since the round was scored, "
                "and the difference could single them out. Wait for more, or for unblinding."
            )
        found = {"shared": shared, "was_revealed": was_revealed, **reports}
        Scoring.objects.filter(pk=stored.pk).update(**found)
