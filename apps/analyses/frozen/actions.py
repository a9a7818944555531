from collections.abc import Mapping
from typing import Any

from apps.analyses import dataset
from apps.analyses import selectors as analyses
from apps.analyses.downloads import credit
from apps.analyses.frozen import schemas, selectors, services
from apps.analyses.frozen.attaching import text_of
from apps.analyses.models import Analysis, FrozenModel
from apps.analyses.schemas import AnalysisReply
from apps.analyses.services import usual_settings
from apps.core.downloads import Attachment
from apps.core.inputs.forms import Choices, named
from apps.core.listing import ID, Column
from apps.core.models import Job
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in
from apps.studies import selectors as design
from apps.studies.endpoints import Action, Detail, Download, Listing
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.analyses.frozen import kinds
from biomarker_science.analyses.frozen.refusals import HOLDS_ROWS
from biomarker_science.learning.models import MODELS
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report
from biomarker_science.report.html import render_page
from biomarker_science.report.measures import listed


def _detail(model: FrozenModel, by: Member) -> dict[str, Any]:
    withdrawn, warnings = selectors.withdrawn(model), selectors.warnings(model)
    return {"model": model, "withdrawn": withdrawn, "warnings": warnings}


def _file(model: FrozenModel, by: Member, query: Mapping[str, str]) -> Attachment:
    text, kind = text_of(model), query.get("export", "json")
    if kind == "html":
        card = Report.model_validate(model.card)
        notes = [*selectors.warnings(model), *card.notes, *credit(model.analysis.round)]
        card = card.model_copy(update={"notes": [*notes, f"SHA-256 {model.file_id}."]})
        return Attachment(f"{model} - card.html", render_page(card).encode())
    if kind != "json":
        raise Refusal("This should be json for the model, or html for its card.", field="export")
    if model.holds_rows:
        raise Refusal(HOLDS_ROWS)
    return Attachment(f"{model.title} {str(model.file_id)[:12]}.json", text.encode())


def _freezable(analysis: Analysis, by: Member) -> Choices:
    offered = {"parent": selectors.choices(by)}
    if analysis.name == "classifier":
        offered["model"] = {name: MODELS[name].title for name in analysis.settings["model"]}
    if rows := kinds.ranked((analysis.report or {}).get("artifacts", {})):
        offered["row"] = {
            str(number): f"Row {number}: {listed(row['features'])}"
            for number, row in enumerate(rows, 1)
        }
    return offered


def _first_choice(analysis: Analysis, by: Member) -> dict[str, Any]:
    if analysis.name == "classifier":
        return {"model": analysis.settings["model"][0]}
    return {"row": 1} if analysis.name == "signature" else {}


def _not_asked(analysis: Analysis, by: Member) -> list[str]:
    asked = {
        "model": analysis.name == "classifier",
        "row": analysis.name == "signature",
        "parent": not analysis.settings.get("frozen") and selectors.finished(by).exists(),
    }
    return [name for name, is_asked in asked.items() if not is_asked]


def _validation_choices(round: Round, by: Member) -> Choices:
    visits = dataset.visits_of(round, analyses.latest_revision(round))
    groups = named(sorted(visits["outcome"].dropna().unique()))
    labs = design.names(labs_in(round, by))
    return {"frozen": selectors.choices(by), "case": groups, "control": groups, "primary_lab": labs}


MODEL_LIST = Listing(
    "Frozen models",
    Permission.VIEW_ANALYSES,
    rows=lambda study, by: selectors.models(by),
    columns=[
        Column("number", "Model", type="integer", show="Model {}".format, link="model"),
        Column("label"),
        Column("learner", "Kind", labels={name: model.title for name, model in MODELS.items()}),
        Column("round", "Trained on", path="analysis__round__name"),
        Column("auc", "Held-out AUC", "card__summary__auc", "number", show="{:.3f}".format),
        Column("state", path="job__state", labels=dict(Job.State.choices)),
        Column("by", path="by__user__name"),
        Column("created_at", "Frozen (UTC)", type="date-time"),
        Column("hash", "SHA-256", path="file", on_page=False),
        ID,
    ],
    ordering=["-number"],
    intro="A frozen model never changes. A round's plan can put one on trial.",
    empty="The statistician freezes a model on the page of a finished classifier or signature.",
)
MODEL = Detail(
    "Frozen model",
    Permission.VIEW_ANALYSES,
    _detail,
    schemas.ModelDetail,
    "analyses/frozen/model.html",
)
FILE = Download(
    "A frozen model as json, or its card as html", Permission.VIEW_ANALYSES, _file, ["export"]
)
FREEZE = Action(
    "Freeze a model",
    services.freeze,
    schemas.Freezing,
    then="model",
    to_result=True,
    intro="The model is fitted once more, on everyone in this analysis, and stored for good. It "
    "can never be validated on any of them.",
    button="Freeze the model",
    reply=schemas.ModelReply,
    choices=_freezable,
    initial=_first_choice,
    hide=_not_asked,
    ready=services.require_freezable,
)
AGREEMENT = Detail(
    "Agreement of frozen models",
    Permission.VIEW_TOTALS,
    lambda round, by: {"models": selectors.agreement(round, by)},
    schemas.ModelAgreements,
    "analyses/frozen/agreement.html",
)
SCORE = Action(
    "Score the round with a model",
    services.score,
    schemas.NewScoring,
    then="model-agreement",
    intro="Each lab's results are scored without outcomes, to see how often the labs' calls agree. "
    f"No more than {services.MOST_WHILE_BLIND} models may score a round while it is blind.",
    button="Score the round",
    choices=lambda round, by: {"frozen": selectors.choices(by)},
    ready=services.require_scorable,
)
VALIDATE = Action(
    "Validate a frozen model",
    services.validate,
    schemas.NewValidation,
    then="analysis",
    to_result=True,
    intro="Its ROC curve at each lab and its calibration, with nothing refitted. Only a plan "
    "registered before the lock gives a verdict.",
    button="Run the analysis",
    reply=AnalysisReply,
    choices=_validation_choices,
    initial=lambda round, by: usual_settings("validation", round),
    hide=lambda round, by: sorted(services.FIXED),
    first=["frozen", "case", "control"],
    ready=analyses.require_revealed,
)
