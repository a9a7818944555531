from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import AliasPath, Field, SecretStr

from apps.core.inputs.schema import Input, Name, Reason, Reply


class Lock(Input):
    accept_gaps: bool = Field(
        False,
        title="Lock with these gaps",
        description="Codes without a result are reported as indeterminate, and pending outcomes "
        "as left out. Unreviewed calls stand as they were made.",
    )
    discovery: bool = Field(
        False,
        title="Lock as discovery",
        description="No plan is registered. A discovery round can never yield a verdict.",
    )


class Signature(Input):
    password: SecretStr = Field(title="Your password", description="This is your signature.")


class Reasoned(Input):
    reason: Reason


class UnblindingRequest(Signature, Reasoned):
    pass


class NewAmendment(Reasoned):
    withdraw_codes: list[Name] = Field(
        [],
        title="Codes whose results are withdrawn",
        description="Only after unblinding. They are then counted as indeterminate.",
    )


class RevisionReply(Reply):
    number: int
    hash: str
    hashes: dict[str, str]
    created_at: datetime


class TwoPeopleReply(Reply):
    id: UUID
    reason: str
    asked_by: str = Field(validation_alias=AliasPath("asked_by", "user", "email"))
    asked_at: datetime
    approved_by: str | None = Field(
        None, validation_alias=AliasPath("approved_by", "user", "email")
    )
    approved_at: datetime | None


class FieldChange(Reply):
    participant: str
    visit: str
    field: str
    old: Any
    new: Any


class AmendmentReply(TwoPeopleReply):
    changes: list[FieldChange]
    withdrawn_codes: list[str]
    revision: RevisionReply | None


class History(Reply):
    revisions: list[RevisionReply]
    amendments: list[AmendmentReply]
    unamended: list[FieldChange] = Field(description="Edits since the latest revision.")
