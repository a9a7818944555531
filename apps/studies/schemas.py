from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field

from apps.core.inputs.schema import Email, Input, Name, Notes, Reply, Text
from apps.studies.roles import Role
from biomarker_science.kinds import KINDS


class StudyInput(Input):
    name: Name
    description: Notes = Field("", description="Everyone in the study reads this, labs included.")
    source: str = Field(
        "",
        max_length=300,
        title="Source of the data",
        description="Whom to credit, if the data came from elsewhere. It stands on the study's "
        "pages and reports.",
    )
    smallest_wave_group: int = Field(
        5,
        ge=2,
        le=1000,
        title="Smallest outcome group in a wave",
        description="With fewer people in a group, a lab's totals could give one person away.",
    )
    require_qualification: bool = Field(
        False,
        title="Ship only to labs that have qualified",
        description="A lab qualifies by reaching the pass mark of a round of known samples.",
    )


class SiteRow(Input):
    name: Name = Field(description="Short, as it stands in participant files.")
    target: int | None = Field(None, ge=1, le=10_000_000, title="Participants wanted")
    description: Text = ""


class LabRow(Input):
    name: Name
    kind: Literal["testing", "qc"] = Field(
        "testing",
        description="A testing lab gets every sample; a QC lab gets a random share.",
        json_schema_extra={"labels": {"testing": "Testing", "qc": "QC"}},
    )
    description: Text = ""


class GroupRow(Input):
    name: Name = Field(description="Such as healthy, benign or cancer.")
    kind: Literal["case", "control", "other"] = Field(
        title="Counts as", description="A group that counts as other is left out of accuracy."
    )
    target: int | None = Field(None, ge=1, le=10_000_000, title="Participants wanted")


class CohortRow(Input):
    name: Name = Field(description="Such as discovery or validation.")
    design: Literal["case_control", "consecutive"] = Field(
        "case_control",
        description="Predictive values carry over only from a consecutive series.",
        json_schema_extra={
            "labels": {"case_control": "Case-control", "consecutive": "Consecutive series"}
        },
    )


class FieldRow(Input):
    name: Name = Field(
        pattern=r"^[a-z][a-z0-9]*(_[a-z0-9]+)*$",
        max_length=40,
        title="Column name",
        description="Lower-case letters, digits and underscores, such as pack_years. "
        "Never add names or birth dates.",
    )
    table: Literal["participant", "visit", "specimen"] = Field(title="Belongs to")
    type: Literal["text", "number", "date", "yes_no", "choice"] = Field(
        json_schema_extra={"labels": {"yes_no": "yes or no"}}
    )
    label: Text = ""
    choices: Notes = Field("", description="For a choice: its values, with commas between.")


class NewAssay(Input):
    name: Name
    kind: Literal[*KINDS] = Field(  # type: ignore[valid-type]
        json_schema_extra={"labels": {name: kind.title for name, kind in KINDS.items()}}
    )


RoleName = Literal[*Role.values]  # type: ignore[valid-type]
ROLE_DUTIES: dict[str, Any] = {
    "site": "Site: enrols its own participants",
    "coordinator": "Coordinator: sets up, invites, randomizes, locks, approves unblinding",
    "data_manager": "Data manager: imports and corrects records",
    "statistician": "Statistician: requests unblinding, analyses",
    "monitor": "Monitor: reads, with the audit trail",
    "repository": "Repository: labels and ships; holds the key",
    "lab": "Lab: uploads its own runs",
    "qc_reviewer": "QC reviewer: sees every lab's runs",
}


class Roles(Input):
    roles: Annotated[list[RoleName], Field(json_schema_extra={"labels": ROLE_DUTIES})]
    site: Text = Field("", title="Which site", description="For the Site role.")
    lab: Text = Field("", title="Which lab", description="For the Lab role. It cannot be changed.")


class Invitee(Input):
    email: Email


class NewInvitation(Roles, Invitee):
    pass


class Nothing(Input):
    pass


class StudyReply(Reply):
    id: UUID
    name: str
    description: str
    source: str
    simulated: bool
    smallest_wave_group: int
    require_qualification: bool


class Membership(Reply):
    study: StudyReply
    roles: list[str]


class Memberships(Reply):
    results: list[Membership]


class InvitationReply(Reply):
    id: UUID
    email: str
    expires_at: datetime
    path: str | None = Field(description="The link to pass on; null when it went by e-mail.")


class VersionReply(Reply):
    id: UUID
    number: int
    created_at: datetime
    settings: dict[str, Any]


class AssayReply(Reply):
    id: UUID
    name: str
    kind: str
    latest: VersionReply
