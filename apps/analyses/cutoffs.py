"""Limits on their way from an assay version to the analysis of cut-offs, and back."""

from typing import Any

from pydantic import BaseModel

from apps.analyses.models import Analysis
from apps.analyses.setups import Setup
from apps.core.inputs.schema import validate
from apps.randomization.models import Round
from apps.studies.models import AssayVersion
from biomarker_science.refusal import Refusal

NAME = "cutoffs"
Limits = dict[str, dict[str, float]]


def _from_assay(round: Round) -> dict[str, Any]:
    panel = round.assay_version.rules.markers
    return {
        "markers": [marker.name for marker in panel],
        "current": [f"{marker.name}:{marker.lower}:{marker.upper}" for marker in panel],
    }


SETUP = Setup(dictated=_from_assay)


def new_limits(analysis: Analysis) -> Limits:
    return (
        analysis.report["artifacts"]["limits"] if analysis.name == NAME and analysis.report else {}
    )


def with_limits(version: AssayVersion, limits: Limits) -> BaseModel:
    settings = version.rules.model_dump()
    if gone := set(limits) - {marker["name"] for marker in settings["markers"]}:
        raise Refusal(f"{version} no longer has {min(gone)}. Enter the limits under Set-up.")
    panel = [marker | limits.get(marker["name"], {}) for marker in settings["markers"]]
    if panel == settings["markers"]:
        raise Refusal(f"{version} already has these limits.")
    return validate(version.assay.method.settings, settings | {"markers": panel})
