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
from biomarker_science.traces import Step


@dataclass(frozen=True)
class Input:
    """`fitted` is for a kind with traces."""

    data: Dataset
    hash: str
    fitted: Fitted | None = None


def step_for(round: Round, name: str) -> Step | None:
    """What makes the features of the analysis `name`."""
    return round.method.features if name and ANALYSES[name].raw else round.method.step


def own_settings(round: Round, settings: dict[str, Any], name: str = "") -> dict[str, Any]:
    """Without those of the feature step, which are stored among them."""
    of_step = step.settings.model_fields if (step := step_for(round, name)) else {}
    others = {*of_step, *setups.of(name).for_attach}
    return {name: value for name, value in settings.items() if name not in others}


def step_settings(round: Round, settings: dict[str, Any]) -> BaseModel:
    step = round.method.step
    assert step
    names = step.settings.model_fields
    given = validate(step.settings, {name: settings[name] for name in names if name in settings})
    return step.settle(given, round.method.rules)


def source_of(analysis: Analysis) -> Source:
    if sha256 := analysis.settings.get("frozen"):
        return FrozenModel.objects.filter(study=analysis.round.study_id, file=sha256)[0]
    return step_settings(analysis.round, analysis.settings)


def _with_source(digest: str, analysis: Analysis) -> str:
    if not step_for(analysis.round, analysis.name):
        return digest
    return hashlib.sha256((digest + fitting.fingerprint(source_of(analysis))).encode()).hexdigest()


def _is_normalized(analysis: Analysis) -> bool:
    return bool(analysis.round.method.normalization) and not ANALYSES[analysis.name].raw


def _shape(analysis: Analysis) -> str:
    """Normalizing takes all of a code's results in one row."""
    return "samples" if _is_normalized(analysis) else ANALYSES[analysis.name].shape


def of(analysis: Analysis, attempt: Attempt | None) -> Input:
    """Outside a job, features are only read from where its job left them."""
    round, revision, shape = analysis.round, analysis.revision, _shape(analysis)
    hashes = dataset.traces_of(round, revision) if round.method.features else None
    data = dataset.build(round, shape, revision, analysis.lab, hashes=hashes)
    digest = _with_source(dataset.digest(data, hashes), analysis)
    if hashes is not None:
        made = fitting.fitted(round, hashes, source_of(analysis), attempt)
        data = measuring.with_features(round, data, hashes, made)
    elif _is_normalized(analysis):
        made, data = None, measuring.normalize(round, data, source_of(analysis))
    else:
        return Input(data, digest)
    if not setups.of(analysis.name).keeps_failed:
        data = measuring.usable(round, data)
    return Input(data, digest, made)


def hash_now(analysis: Analysis) -> str:
    """Of an open round as it stands."""
    lab = [analysis.lab] if analysis.lab else []
    return _with_source(_digest_now(analysis.round, _shape(analysis), *lab), analysis)


@remembered
def _digest_now(round: Round, shape: str, lab: Lab | None = None) -> str:
    hashes = dataset.traces_of(round, None) if round.method.features else None
    return dataset.digest(dataset.build(round, shape, lab=lab, hashes=hashes), hashes)
