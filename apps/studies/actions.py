from typing import Any

from apps.core.downloads import Attachment, spreadsheet
from apps.core.inputs.schema import describe
from apps.studies import schemas, selectors
from apps.studies.endpoints import Action, Detail, Download
from apps.studies.models import Assay, AssayVersion, Member
from apps.studies.roles import ROLES_OF, Permission, Side
from apps.studies.services import people, setup
from biomarker_science.kinds import KINDS
from biomarker_science.refusal import Refusal


def itself(target: Any, by: Member) -> Any:
    return target


def _places(target: Any, by: Member) -> dict[str, dict[str, str]]:
    return {
        "site": selectors.names(selectors.sites(by)),
        "lab": selectors.names(selectors.labs(by)),
    }


def _role_choices(member: Member, by: Member) -> dict[str, dict[str, str]]:
    own_side = ROLES_OF[Side(member.side)]
    roles = {role: duty for role, duty in schemas.ROLE_DUTIES.items() if role in own_side}
    return {**_places(member, by), "roles": roles}


def settings_on_page(version: AssayVersion) -> dict[str, Any]:
    """An assay version's single rules, and its tables (a marker panel)."""
    specs, values = describe(version.assay.method.settings), version.all_settings
    return {
        "rules": [(spec, values[spec.name]) for spec in specs if spec.type != "rows"],
        "tables": [
            (spec, [[row[cell.name] for cell in spec.row] for row in values[spec.name]])
            for spec in specs
            if spec.type == "rows"
        ],
    }


def _panel(assay: Assay, by: Member, query: Any) -> Attachment:
    if not (tables := settings_on_page(assay.latest)["tables"]):
        raise Refusal("This kind of assay has no panel.")
    spec, rows = tables[0]
    headers = [cell.name for cell in spec.row]
    return spreadsheet(f"{assay} - {spec.title}", query.get("export", "xlsx"), headers, rows)


STUDY = Detail("The study", Permission.VIEW_STUDY, itself, schemas.StudyReply)
CHANGE_STUDY = Action(
    "Study settings",
    setup.change_study,
    schemas.StudyInput,
    then="study",
    done="The study is saved.",
    reply=schemas.StudyReply,
    current=lambda study, by: {n: getattr(study, n) for n in schemas.StudyInput.model_fields},
)
ADD_ASSAY = Action(
    "Add assay",
    setup.create_assay,
    schemas.NewAssay,
    then="assay",
    to_result=True,
    intro="It starts with default rules, such as the published MSA panel. Next, "
    "change them, or name what a general test measures.",
    reply=schemas.AssayReply,
)
ASSAY = Detail(
    "Assay",
    Permission.VIEW_STUDY,
    itself,
    schemas.AssayReply,
    template="studies/assay.html",
    context=lambda assay, by: settings_on_page(assay.latest),
)
REVISE_ASSAY = Action(
    "Change the assay",
    setup.revise_assay,
    KINDS["msa"].settings,
    then="assay",
    intro="Saving makes a new version. A round that is already open keeps its own.",
    done=lambda assay: f"{assay.latest} is saved.",
    reply=schemas.AssayReply,
    schema_for=lambda assay, by: assay.method.settings,
    current=lambda assay, by: assay.latest.all_settings,
    context=lambda assay, by: {"wide": True},
)
PANEL = Download("The assay's panel, to edit and import", Permission.VIEW_STUDY, _panel, ["export"])
INVITE = Action(
    "Invite someone",
    people.invite,
    schemas.NewInvitation,
    then="members",
    intro="A person stays on one side of the blind for good: clinic, repository or bench.",
    button="Make the invitation",
    reply=schemas.InvitationReply,
    choices=_places,
    shows="studies/invited.html",
)
REVOKE_INVITATION = Action(
    "Revoke the invitation",
    people.revoke_invitation,
    schemas.Nothing,
    then="invitations",
    intro="Its link stops working at once.",
    button="Revoke",
    context=lambda invitation, by: {"subject": invitation},
)
CHANGE_ROLES = Action(
    "Change roles",
    people.change_roles,
    schemas.Roles,
    then="members",
    intro="With no roles, the person is out of the study at once. Their side never changes.",
    done="The roles are saved.",
    choices=_role_choices,
    current=lambda member, by: people.described(member),
    hide=lambda member, by: {"clinic": ["lab"], "bench": ["site"]}.get(
        member.side, ["site", "lab"]
    ),
    context=lambda member, by: {"subject": member},
)
