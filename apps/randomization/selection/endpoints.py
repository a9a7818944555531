from typing import Any

from apps.core.inputs.forms import Choices, named
from apps.core.listing import ID, Column
from apps.randomization.selection import check, schemas, selectors, services
from apps.specimens import facts
from apps.studies import selectors as design
from apps.studies.endpoints import Action, Button, Detail, Listing
from apps.studies.models import Member, OutcomeGroup, Study
from apps.studies.roles import Permission
from apps.studies.tables import PENDING
from biomarker_science.report import Report


def _choices(study: Study, by: Member) -> Choices:
    groups = design.names(design.groups(by))
    return {
        "cohort": design.names(design.cohorts(by)),
        "specimen_type": named(selectors.specimen_types(by)),
        "case_groups": groups,
        "control_groups": groups,
    }


def _usual_groups(study: Study, by: Member) -> dict[str, Any]:
    kinds = OutcomeGroup.Kind.CASE, OutcomeGroup.Kind.CONTROL
    return {f"{k}_groups": list(design.names(design.groups(by).filter(kind=k))) for k in kinds}


DRAW = Action(
    "Select cases and controls",
    services.draw,
    schemas.NewSelection,
    then="selection",
    to_result=True,
    intro="One visit of each participant, with controls matched to the cases.",
    button="Preview the selection",
    reply=schemas.SelectionReply,
    choices=_choices,
    initial=_usual_groups,
    hide=lambda study, by: [n for n, found in _choices(study, by).items() if len(found) == 1],
    context=lambda study, by: {"fields": [*facts.BUILT_IN, *facts.own_fields(study)], "wide": True},
    template="selection/form.html",
    preview="selection/preview.html",
)
SELECTIONS = Listing(
    "Selections",
    Permission.VIEW_SELECTIONS,
    rows=lambda study, by: selectors.selections(by),
    columns=[
        Column("name", link="selection", search=True),
        Column("cohort", path="cohort__name"),
        Column("specimen_type", path="settings__specimen_type"),
        Column("cases", path="report__summary__cases", type="integer"),
        Column("controls", path="report__summary__controls", type="integer"),
        Column("short", "Controls short", path="report__summary__short", type="integer"),
        Column("created_at", "Drawn (UTC)", type="date-time"),
        ID,
    ],
    ordering=["-created_at"],
    intro="A selection is a case-control set drawn from the bank. A wave can be limited to one.",
    empty="The coordinator or the statistician draws one once specimens are recorded.",
    buttons=[Button("Select cases and controls", "add-selection", Permission.SELECT)],
)
SELECTION = Detail(
    "Selection",
    Permission.VIEW_SELECTIONS,
    read=lambda selection, by: selection,
    reply=schemas.SelectionReply,
    template="selection/selection.html",
    context=lambda selection, by: {
        "withdrawn": selectors.selected(selection, withdrawn=True).count()
    },
)
SELECTED = Listing(
    "Who was selected",
    Permission.VIEW_SELECTIONS,
    rows=lambda selection, by: selectors.selected(selection),
    columns=[
        Column("participant", path=facts.COLUMNS["participant"], search=True),
        Column("visit", path=facts.COLUMNS["visit"]),
        Column("site", path=facts.COLUMNS["site"]),
        Column("group", "Selected as", filter=True),
        Column("outcome", "Outcome now", path=facts.COLUMNS["outcome"], blank=PENDING),
        Column("barcode", "Specimen barcode", path="specimen__barcode", search=True),
    ],
    ordering=[facts.COLUMNS["participant"]],
    options=lambda selection, by: {
        "group": named(selection.settings["case_groups"] + selection.settings["control_groups"])
    },
    intro="This list shows outcomes. Keep it from the repository and the labs.",
    empty="Everyone in this selection has withdrawn consent.",
    buttons=[Button("Back to the selection", "selection", Permission.VIEW_SELECTIONS)],
)
DESIGN_CHECK = Detail(
    "Design check",
    Permission.VIEW_SELECTIONS,
    read=lambda round, by: check.of_round(round),
    reply=Report,
    template="selection/design_check.html",
)
