"""Limits on their way from an assay version to the analysis of cut-offs, and back."""

from typing import Any

from apps.analyses.setups import Adoption, Setup
from apps.randomization.models import Round
from apps.studies.models import AssayVersion
from biomarker_science.refusal import Refusal

Limits = dict[str, dict[str, float]]


def _from_assay(round: Round) -> dict[str, Any]:
    panel = round.assay_version.rules.markers
    return {
        "markers": [marker.name for marker in panel],
        "current": [f"{marker.name}:{marker.lower}:{marker.upper}" for marker in panel],
    }


def _with_limits(version: AssayVersion, limits: Limits) -> dict[str, Any]:
    settings = version.rules.model_dump()
    if gone := set(limits) - {marker["name"] for marker in settings["markers"]}:
        raise Refusal(f"{version} no longer has {min(gone)}. Enter the limits under Set-up.")
    return {"markers": [marker | limits.get(marker["name"], {}) for marker in settings["markers"]]}


SETUP = Setup(dictated=_from_assay, adoption=Adoption("limits", _with_limits))
