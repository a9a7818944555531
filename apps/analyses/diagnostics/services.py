from typing import Any

from pydantic import BaseModel

from apps.analyses import selectors as analyses
from apps.analyses import services as running
from apps.analyses.diagnostics import selectors
from apps.analyses.diagnostics.schemas import NewHeatMaps, NewPeakErrors
from apps.analyses.frozen import checks
from apps.analyses.frozen.selectors import by_hash
from apps.analyses.frozen.services import refuse_fixed
from apps.analyses.models import Analysis, FrozenModel
from apps.core.inputs.schema import validate
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in
from apps.studies import selectors as design
from apps.studies.access import service
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.refusal import Refusal

FIXED = {*running.OWN_COLUMNS, "round_column", "training"}


def require_spectra(round: Round, by: Member) -> None:
    analyses.require_revealed(round, by)
    if not selectors.has_spectra(round, by):
        raise Refusal("Heat maps are of mass spectra, and this round's assay gives none.")


def require_earlier_model(round: Round, by: Member) -> None:
    analyses.require_revealed(round, by)
    if not selectors.of_other_rounds(round, by):
        raise Refusal("This takes a model that was frozen on another round of the same assay.")


def _model(round: Round, sha256: str) -> FrozenModel:
    model = by_hash(round.study_id, sha256)
    checks.require_same_assay(model, round)
    analyses.require_current(model.analysis.round)
    return model


def _settings(
    name: str, round: Round, data: BaseModel, model: FrozenModel | None
) -> dict[str, Any]:
    refuse_fixed(data, FIXED)
    given = data.model_dump(mode="json", exclude={"lab"})
    if not given["case"]:
        usual = model.analysis.settings if model else running.usual_settings(name, round)
        given |= {"case": usual["case"], "control": given["control"] or usual["control"]}
    elif model and not given["control"]:
        given["control"] = sorted({*model.analysis.settings["control"]} - {*given["case"]})
    given["frozen"] = model and model.file_id
    return validate(ANALYSES[name].settings, given).model_dump(mode="json")


@service(Permission.ANALYSE)
def draw_heat_maps(round: Round, data: NewHeatMaps, *, by: Member) -> Analysis:
    require_spectra(round, by)
    if not (data.frozen or data.around):
        raise Refusal("Name the masses to show, or choose a frozen model.", field="around")
    model = _model(round, data.frozen) if data.frozen else None
    lab = model.analysis.lab if model and model.analysis.round == round and not data.lab else None
    lab = lab or design.primary_lab(labs_in(round, by), data.lab)
    settings = _settings("heat_maps", round, data, model)
    return running.queue(round, "heat_maps", settings, lab, by, standard=False)


@service(Permission.ANALYSE)
def follow_peaks(round: Round, data: NewPeakErrors, *, by: Member) -> Analysis:
    require_earlier_model(round, by)
    model = _model(round, data.frozen)
    if model.analysis.round == round:
        raise Refusal(f"{model} was trained on this round. Choose another.", field="frozen")
    settings = _settings("peak_errors", round, data, model)
    return running.queue(round, "peak_errors", settings, None, by, standard=False)
