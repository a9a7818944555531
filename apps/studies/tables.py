from collections.abc import Iterator

from django.db.models import Max
from pydantic import BaseModel

from apps.core.listing import ID, Column
from apps.studies import schemas, selectors
from apps.studies.endpoints import Button, Listing
from apps.studies.models import Cohort, Lab, Member, OutcomeGroup, Site, StudyField
from apps.studies.registers import Register
from apps.studies.registers.declaration import Values, split_choices
from apps.studies.roles import Permission, Role
from biomarker_science.kinds import KINDS

PENDING = "pending"
# The built-in columns of the clinical tables, their exports and the analysis dataset.
RESERVED_COLUMNS = {
    *[
        "participant",
        "site",
        "cohort",
        "sex",
        "age",
        "enrolled_on",
        "visit",
        "date",
        "outcome",
        "outcome_kind",
        "stage",
    ],
    *[
        "grade",
        "cytology",
        "barcode",
        "type",
        "collected_at",
        "frozen_at",
        "storage_celsius",
        "freeze_thaws",
    ],
    *[
        "volume_ml",
        "in_round",
        "id",
        "updated_at",
        "lab",
        "replicate",
        "sample",
        "marker",
        "result",
        "search",
    ],
    *["cursor", "export", "page_size", "changed_since", "withdrawn_on", "consent_withdrawn"],
    "inclusion",
    # A kind's own names for its results, as against those that an assay's settings give.
    *(
        name
        for method in (kind.using(kind.settings()) for kind in KINDS.values())
        for name in set(method.reported) - set(method.analytes(method.rules))
    ),
}
SET_UP = {"key": ("name",), "view": Permission.VIEW_DESIGN, "write": Permission.SET_UP}


def _check_group(new: Values | None, old: Values | None, by: Member) -> Iterator[tuple[str, str]]:
    if new and new["name"].lower() == PENDING:
        yield "name", "An outcome that is not known yet is always pending. It needs no group."


def is_reserved(name: str) -> bool:
    taken = name in RESERVED_COLUMNS or hasattr(BaseModel, name)
    return taken or name.startswith("model_") or name.endswith(("_reason", "_qualifier", "_call"))


def _check_field(new: Values | None, old: Values | None, by: Member) -> Iterator[tuple[str, str]]:
    if new:
        if is_reserved(new["name"]):
            yield "name", "The portal uses this name itself. Choose another."
        if new["type"] == "choice" and len(split_choices(new["choices"])) < 2:
            yield "choices", "Give at least two values, with commas between."
    if old and getattr(by.study, f"{old['table']}_set").filter(extra__has_key=old["name"]).exists():
        if not new or (new["table"], new["type"]) != (old["table"], old["type"]):
            yield "type", "Values are stored in this field, so it keeps its table and its type."
        elif not set(split_choices(old["choices"])) <= set(split_choices(new["choices"])):
            yield "choices", "Values are stored in this field, so choices can only be added."


def _set_up(
    model: type, noun: str, schema: type[BaseModel], rows: object, **more: object
) -> Register:
    return Register(model, noun, schema, rows=rows, **SET_UP, **more)  # type: ignore[arg-type]


SITES = _set_up(
    Site,
    "site",
    schemas.SiteRow,
    selectors.sites,
    empty="Add each clinic that enrols participants.",
)
LABS = _set_up(
    Lab,
    "lab",
    schemas.LabRow,
    selectors.labs,
    empty="Add the testing lab, and a QC lab to check a share of its samples.",
)
GROUPS = _set_up(
    OutcomeGroup,
    "group",
    schemas.GroupRow,
    selectors.groups,
    intro="The outcomes that the reference standard can give.",
    empty="Add at least one group of cases and one of controls.",
    check=_check_group,
)
COHORTS = _set_up(
    Cohort,
    "cohort",
    schemas.CohortRow,
    selectors.cohorts,
    intro="Each participant belongs to one cohort, and each round tests one.",
    empty="Add a cohort, such as validation.",
)
FIELDS = _set_up(
    StudyField,
    "field",
    schemas.FieldRow,
    selectors.fields,
    intro="The study's own columns. They appear in forms, imports, exports and analyses.",
    empty="Add a field if the study records something that the portal has no column for.",
    check=_check_field,
)

ASSAYS = Listing(
    "Assays",
    Permission.VIEW_STUDY,
    rows=lambda study, by: selectors.assays(by).annotate(version=Max("versions__number")),
    columns=[
        Column("name", link="assay"),
        Column("kind", labels={name: kind.title for name, kind in KINDS.items()}),
        Column("version", type="integer"),
        ID,
    ],
    ordering=["name"],
    empty="Add the test that the study validates.",
    buttons=[Button("Add assay", "add-assay", Permission.SET_UP)],
)

_POST = [
    Column("roles", type="array", labels=dict(Role.choices)),
    Column("site", path="site__name"),
    Column("lab", path="lab__name"),
    ID,
]
_INVITE = [Button("Invite someone", "invite", Permission.SET_UP)]
MEMBERS = Listing(
    "People",
    Permission.VIEW_MEMBERS,
    rows=lambda study, by: selectors.members(by),
    columns=[
        Column("name", path="user__name", search=True),
        Column("email", "E-mail", path="user__email", search=True),
        Column("side"),
        *_POST,
    ],
    more_columns=lambda study, by: _manage("Change roles", "member", by),
    ordering=["user__email"],
    intro="The clinic sees people and the bench sees codes. Only the repository holds the key.",
    empty="",
    buttons=_INVITE,
)
INVITATIONS = Listing(
    "Open invitations",
    Permission.VIEW_MEMBERS,
    rows=lambda study, by: selectors.invitations(by),
    columns=[
        Column("email", "E-mail"),
        Column("expires_at", "Expires (UTC)", type="date-time"),
        *_POST,
    ],
    more_columns=lambda study, by: _manage("Revoke", "revoke-invitation", by),
    ordering=["email", "id"],
    empty="Every invitation has been accepted or has expired.",
    buttons=_INVITE,
)


def _manage(label: str, route: str, by: Member) -> list[Column]:
    return [Column.button(label, route)] if by.can(Permission.SET_UP) else []
