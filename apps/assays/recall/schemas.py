from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import AliasPath, Field

from apps.core.inputs.schema import Input, Reason, Reply


class NewRecall(Input):
    version: int = Field(ge=1, lt=2**31, title="Assay version")
    reason: Reason


class RecallReply(Reply):
    id: UUID
    old_version: int = Field(validation_alias=AliasPath("old_version", "number"))
    new_version: int = Field(validation_alias=AliasPath("new_version", "number"))
    state: str
    refusal: str = Field(description="Why it was refused after all, by runs confirmed meanwhile.")
    created_at: datetime


class ChangedSetting(Reply):
    setting: str
    old: Any
    new: Any


class LabChanges(Reply):
    lab: str
    changed: int = Field(description="Calls, of markers and of samples, whose status changed.")


class RecallDetail(Reply):
    recall: RecallReply
    reason: str | None = Field(description="For the coordinating center only.")
    settings: list[ChangedSetting]
    labs: list[LabChanges] = Field(description="Empty until it is done, and for a blind center.")
