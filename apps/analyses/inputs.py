"""What a stored analysis runs on: its settings, its dataset, and their hash."""

import hashlib
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from apps.analyses import dataset, fitting, measuring, setups
from apps.analyses.fitting import Fitted, Source
from apps.analyses.models import Analysis, FrozenModel
from apps.core.inputs.schema import validate
from apps.core.jobs import Attempt
from apps.core.totals import remembered
from apps.randomization.models import Round
from apps.studies.models import Lab
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.registry import ANALYSES


@dataclass(frozen=True)
class Input:
    """`fitted` is for a kind with a feature step."""

    data: Dataset
    hash: str
    fitted: Fitted | None = None


def own_settings(round: Round, settings: dict[str, Any]) -> dict[str, Any]:
    """Without those of the feature step, which are stored among them."""
    of_step = step.settings.model_fields if (step := round.method.features) else {}
    return {name: value for name, value in settings.items() if name not in of_step}


def step_settings(round: Round, settings: dict[str, Any]) -> BaseModel:
    step = round.method.features
    assert step
    names = step.settings.model_fields
    return validate(step.settings, {name: settings[name] for name in names if name in settings})


def source_of(analysis: Analysis) -> Source:
    if sha256 := analysis.settings.get("frozen"):
        return FrozenModel.objects.filter(study=analysis.round.study_id, file=sha256)[0]
    return step_settings(analysis.round, analysis.settings)


def _with_source(digest: str, analysis: Analysis) -> str:
    if not analysis.round.method.features:
        return digest
    return hashlib.sha256((digest + fitting.fingerprint(source_of(analysis))).encode()).hexdigest()


def of(analysis: Analysis, attempt: Attempt | None) -> Input:
    """Outside a job, features are only read from where its job left them."""
    round, revision, shape = analysis.round, analysis.revision, ANALYSES[analysis.name].shape
    hashes = dataset.traces_of(round, revision) if round.method.features else None
    data = dataset.build(round, shape, revision, analysis.lab, hashes=hashes)
    digest = _with_source(dataset.digest(data, hashes), analysis)
    if hashes is None:
        return Input(data, digest)
    made = fitting.fitted(round, hashes, source_of(analysis), attempt)
    data = measuring.with_features(round, data, hashes, made)
    if not setups.of(analysis.name).keeps_failed:
        data = measuring.usable(round, data)
    return Input(data, digest, made)


def hash_now(analysis: Analysis) -> str:
    """Of an open round as it stands."""
    lab = [analysis.lab] if analysis.lab else []
    return _with_source(_digest_now(analysis.round, ANALYSES[analysis.name].shape, *lab), analysis)


@remembered
def _digest_now(round: Round, shape: str, lab: Lab | None = None) -> str:
    hashes = dataset.traces_of(round, None) if round.method.features else None
    return dataset.digest(dataset.build(round, shape, lab=lab, hashes=hashes), hashes)
