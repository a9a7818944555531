"""Putting a model's training round under the round that an analysis is about."""

from dataclasses import replace

from apps.analyses import dataset, inputs, measuring, selectors
from apps.analyses.frozen.selectors import by_hash
from apps.analyses.models import Analysis, FrozenModel
from apps.analyses.setups import Setup
from apps.core.jobs import Attempt
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.filters import filtered
from biomarker_science.refusal import Refusal


def _model(analysis: Analysis) -> FrozenModel | None:
    sha256 = analysis.settings.get("frozen")
    return by_hash(analysis.round.study_id, sha256) if sha256 else None


def _hash(trained: Analysis) -> str:
    """Of the training round as it stands."""
    revision = selectors.latest_revision(trained.round)
    return revision.hash if revision else inputs.hash_now(trained)


def _training(model: FrozenModel, attempt: Attempt | None) -> Dataset:
    trained, round = model.analysis, model.analysis.round
    selectors.require_current(round)
    said = f"The training round is {round}" + (f" at {trained.lab}" if trained.lab else "")
    notes = [f"{said} (SHA-256 {_hash(trained)})."]
    if selectors.is_stale(trained):
        notes.append(f"Its data have changed since {model} was frozen, and are taken as they are.")
    revision = selectors.latest_revision(round)
    if round.method.step:
        data = measuring.table(round, revision, "samples", trained.lab, model, attempt)
        data = measuring.usable(round, data)
    else:
        data = dataset.build(round, "samples", revision, trained.lab)
    return replace(data, notes=(*data.notes, *notes))


def _attach(data: Dataset, analysis: Analysis, attempt: Attempt | None) -> Dataset:
    from biomarker_science.analyses.peak_diagnostics.rounds import stacked  # loads SciPy

    if not (model := _model(analysis)):
        return data
    where = model.analysis.settings["where"]
    if model.analysis.round == analysis.round:
        return filtered(data, where)
    return stacked(filtered(_training(model, attempt), where), data)


def _attach_spectra(data: Dataset, analysis: Analysis, attempt: Attempt | None) -> Dataset:
    if attempt is None:
        raise Refusal("Heat maps are drawn from the spectra, which a bundle does not hold.")
    return _attach(data, analysis, attempt)


def _is_stale(analysis: Analysis) -> bool:
    """A report of two rounds states the training round's hash, which its own does not cover."""
    model = _model(analysis)
    if not (analysis.report and model) or model.analysis.round == analysis.round:
        return False
    return _hash(model.analysis) not in " ".join(analysis.report["notes"])


HEAT_MAPS = Setup(attach=_attach_spectra, is_stale=_is_stale)
PEAK_ERRORS = Setup(attach=_attach, is_stale=_is_stale)
