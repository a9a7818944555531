"""Giving an update the existing model that it is compared with."""

from copy import copy
from dataclasses import replace

from apps.analyses import inputs
from apps.analyses.frozen.attaching import with_model
from apps.analyses.models import Analysis
from apps.analyses.setups import Setup
from apps.core.jobs import Attempt
from biomarker_science.analyses import existing_model
from biomarker_science.analyses.dataset import Dataset


def _attach(data: Dataset, analysis: Analysis, attempt: Attempt | None) -> Dataset:
    if not (sha256 := analysis.settings.get("existing_model")):
        return data
    other = copy(analysis)
    other.settings = analysis.settings | {"frozen": sha256}
    theirs = with_model(inputs.of(other, attempt).data, other, to_export=attempt is None)
    data = replace(data, notes=tuple(dict.fromkeys([*data.notes, *theirs.notes])))
    return existing_model.attached(data, theirs.model, theirs)


SETUP = Setup(attach=_attach, keeps_failed=True)
