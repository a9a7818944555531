from datetime import datetime
from uuid import UUID

from pydantic import Field

from apps.core.inputs.schema import Input, Name, Notes, Reply, Text


class Settling(Input):
    analyte: Name = Field(title="Marker")
    status: Text = Field("", title="Call", description="Leave it out to keep the call as it is.")
    reason: Notes = Field("", title="Reason", description="Needed to change the call.")
    seen: Text = Field(
        "",
        description="The result's `fingerprint`, from the code. If the call has changed since you "
        "read it, nothing is decided.",
    )


class DecisionReply(Reply):
    id: UUID
    analyte: str
    automatic_status: str
    automatic_value: float | None
    status: str
    reason: str
    by_qc_reviewer: bool
    created_at: datetime
