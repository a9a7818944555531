"""Whether a model suits a round. None of this joins an outcome to a result."""

from collections.abc import Sequence
from typing import Any

from apps.analyses import dataset, fitting, selectors
from apps.analyses.models import FrozenModel
from apps.assays.selectors import current_results
from apps.randomization.models import Round
from apps.studies.models import AssayVersion, Lab
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.filters import filtered
from biomarker_science.analyses.frozen.refusals import refuse_absent, refuse_trainees
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed


def _meanings(version: AssayVersion) -> dict[str, Any]:
    """For each column of results, the settings without which its numbers mean something else."""
    method = version.method
    limits = {m.name: (m.lower, m.upper) for m in getattr(method.rules, "markers", ())}
    meanings: dict[str, Any] = dict.fromkeys(method.reported)
    meanings[method.score] = limits
    for name in method.analytes(method.rules):
        if measure := method.measured.get(name):
            meanings[name] = (measure.unit, measure.qualitative)
            if measure.threshold is not None:
                meanings[name + dataset.CALL] = (measure.unit, measure.threshold, measure.direction)
        else:
            meanings[name + dataset.CALL] = limits.get(name)
    return meanings


def _measured(model: FrozenModel) -> list[str]:
    return [name for name in model.features if name not in model.covariates]


def _require_same_traces(
    model: FrozenModel, now: AssayVersion, names: list[str], differing: str
) -> list[str]:
    """A setting counts as shaping the traces unless the kind says that it only judges them."""
    then = model.assay_version
    if shaping := set(names) - set(now.method.judging_only):
        raise Refusal(
            f"{model} was trained under {then}. {now} processes each {now.method.score} otherwise "
            f"({listed(sorted(name.replace('_', ' ') for name in shaping))}), so its scores would "
            "not mean the same. Use a round and a model of one version.",
            field="frozen",
        )
    return [
        f"{model.title} was trained under {then}, and this round runs version {now.number}. Each "
        f"{now.method.score} is processed alike, but these settings differ: {differing}."
    ]


def _require_panel(model: FrozenModel, now: AssayVersion) -> list[str]:
    """A normalized value means the same on any panel that has what the model's step needs."""
    method, then = now.method, model.assay_version
    assert method.normalization
    state, targets = fitting.frozen_state(model), method.analytes(method.rules)
    needed = [name for name in method.normalization.positions(state) if name in model.features]
    method.normalization.require_panel(state, needed, targets, str(model))
    changed = [
        f" Its {name.replace('_', ' ')} is {now.settings[name]}, and was {then.settings[name]}."
        for name in ("specimen", "detection_limit")
        if then.settings.get(name) != now.settings.get(name)
    ]
    return [
        f"{model.title} was trained under {then}, and this round runs {now}, which has all that "
        f"it needs.{''.join(changed)} Another card or chemistry can shift the scores."
    ]


def require_same_assay(model: FrozenModel, round: Round) -> list[str]:
    """Refuses an assay version under which a feature is absent or changed; notes any other."""
    then, now = model.assay_version, round.assay_version
    if then == now:
        return []
    if now.method.normalization and then.method.name == now.method.name:
        return _require_panel(model, now)
    if then.assay != now.assay:
        message = f"{model} was trained on results of {then.assay}, and {round} runs {now.assay}."
        raise Refusal(f"{message} Choose a model of that assay.", field="frozen")
    names = [name for name, value in now.rules if getattr(then.rules, name) != value]
    differing = listed(sorted(name.replace("_", " ") for name in names)) or "none"
    if now.method.features:
        return _require_same_traces(model, now, names, differing)
    old, new = _meanings(then), _meanings(now)
    refuse_absent(str(model), [n for n in _measured(model) if n not in new], f"{now} does not give")
    if changed := [name for name in _measured(model) if old.get(name) != new[name]]:
        raise Refusal(
            f"{model} was trained under {then}. Under {now}, the unit, threshold or limits of "
            f"{listed(changed)} differ, so its scores would not mean the same. Use a round and a "
            "model of one version.",
            field="frozen",
        )
    return [
        f"{model.title} was trained under {then}, and this round runs version {now.number}. Its "
        "features keep their units and limits, but these settings differ: "
        f"{differing}."
    ]


def require_no_trainee(model: FrozenModel, round: Round, where: Sequence[str]) -> None:
    """Whatever their outcome, since an amendment could yet make a case or a control of them."""
    visits = dataset.visits_of(round, selectors.latest_revision(round))
    seen = round.inclusions.filter(visit__participant__in=model.trained_on)
    if inclusions := [str(pk) for pk in seen.values_list("pk", flat=True)]:
        passed = filtered(Dataset(visits), where).table if where else visits
        ids = passed.loc[passed.index.isin(inclusions), "participant"]
        refuse_trainees(str(model), sorted(set(ids)))


def require_values(model: FrozenModel, round: Round, lab: Lab | None) -> None:
    """A feature that nobody has would stop the verdict, when it is too late to mend."""
    visits = dataset.visits_of(round, selectors.latest_revision(round))
    recorded = visits.dropna(axis=1, how="all").columns
    absent = [name for name in model.covariates if name not in recorded]
    refuse_absent(str(model), absent, "no visit of this round records")
    if round.method.features:
        return
    # Whether a lab has run an analyte at all, never what came of it.
    results = current_results(round).filter(aliquot__lab=lab)
    if run := set(
        results.exclude(status="incomplete").values_list("analyte", flat=True).distinct()
    ):
        absent = [n for n in _measured(model) if not {n, n.removesuffix(dataset.CALL)} & run]
        if step := round.method.normalization:
            state, ran = fitting.frozen_state(model), set(map(step.find, run))
            absent = [name for name in absent if step.find(name) not in ran]
            if not absent:
                step.require_panel(state, [], sorted(run), str(model))
        refuse_absent(str(model), absent, f"{lab} has not reported for any sample")
