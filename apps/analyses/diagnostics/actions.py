from typing import Any

from django.db.models import QuerySet

from apps.analyses import dataset
from apps.analyses import selectors as analyses
from apps.analyses.diagnostics import schemas, selectors, services
from apps.analyses.frozen import selectors as frozen
from apps.analyses.models import FrozenModel
from apps.analyses.schemas import AnalysisReply
from apps.analyses.services import present_groups
from apps.core.inputs.forms import Choices, named
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in, rounds
from apps.studies import selectors as design
from apps.studies.endpoints import Action, Button, Detail
from apps.studies.models import Member, OutcomeGroup
from apps.studies.roles import Permission


def _choices(round: Round, by: Member, models: QuerySet[FrozenModel]) -> Choices:
    groups = named(
        sorted(OutcomeGroup.objects.filter(study=by.study).values_list("name", flat=True))
    )
    offered = set(models.values_list("file", flat=True))
    return {
        "frozen": {
            sha256: name for sha256, name in frozen.choices(by).items() if sha256 in offered
        },
        "case": groups,
        "control": groups,
        "lab": design.names(labs_in(round, by)),
    }


def _newest(models: QuerySet[FrozenModel]) -> dict[str, Any]:
    return {"frozen": models.values_list("file", flat=True).first()}


def _of_model(model: FrozenModel, by: Member) -> dict[str, Any]:
    found = selectors.of_model(model, by)
    groups = {side: model.analysis.settings.get(side, []) for side in ("case", "control")}
    for row in found:
        if row["is_revealed"] and not row["is_training"]:
            round = rounds(by).get(pk=row["round"])
            visits = dataset.visits_of(round, analyses.latest_revision(round))
            row["groups"] = present_groups(groups, visits)
    return {"model": model, "rounds": found}


HEAT_MAPS = Action(
    "Heat maps around peaks",
    services.draw_heat_maps,
    schemas.NewHeatMaps,
    then="analysis",
    to_result=True,
    intro="The spectra near a model's peaks, or near masses that you name, in order of collection "
    "within each group. A bias from storage shows as a stripe that fades with age.",
    button="Draw the maps",
    reply=AnalysisReply,
    choices=lambda round, by: _choices(round, by, selectors.of_assay(round, by)),
    initial=lambda round, by: _newest(selectors.of_assay(round, by)),
    hide=lambda round, by: sorted(services.FIXED),
    first=["frozen", "best_peaks", "around", "lab", "case", "control"],
    ready=services.require_spectra,
)
PEAK_ERRORS = Action(
    "Peaks in training and validation",
    services.follow_peaks,
    schemas.NewPeakErrors,
    then="analysis",
    to_result=True,
    intro="The best peaks of a model's training round, each as a classifier by itself: its error "
    "there, its error at each lab of this round, and whether its direction held.",
    button="Run the analysis",
    reply=AnalysisReply,
    choices=lambda round, by: _choices(round, by, selectors.of_other_rounds(round, by)),
    initial=lambda round, by: _newest(selectors.of_other_rounds(round, by)),
    hide=lambda round, by: [*services.FIXED, "features"],
    first=["frozen", "best_peaks", "thresholds", "case", "control"],
    ready=services.require_earlier_model,
)
OF_MODEL = Detail(
    "Diagnostics of a frozen model",
    Permission.VIEW_ANALYSES,
    _of_model,
    schemas.Diagnostics,
    "analyses/diagnostics/model.html",
)
MATRICES = Detail(
    "Two models in one matrix",
    Permission.VIEW_TOTALS,
    lambda round, by: {"matrices": selectors.matrices(round, by)},
    schemas.Matrices,
    "analyses/diagnostics/matrices.html",
)
BUTTONS = [
    Button("Heat maps around peaks", "new-heat-maps", Permission.ANALYSE, selectors.has_spectra),
    Button(
        "Peaks in training and validation",
        "new-peak-errors",
        Permission.ANALYSE,
        lambda round, by: selectors.of_other_rounds(round, by).exists(),
    ),
    Button(
        "Two models in one matrix",
        "model-matrix",
        Permission.VIEW_TOTALS,
        lambda round, by: round.scorings.exists(),
    ),
]
