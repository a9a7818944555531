from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import AfterValidator, Field

from apps.core.inputs.schema import Input, Name, Notes, Reason, Reply, Text

Label = Annotated[Name, AfterValidator(str.upper)]
Number = Annotated[int, Field(ge=1, le=1_000_000)]


class Aliquoting(Input):
    volume_ml: float | None = Field(
        None,
        ge=0.0001,
        le=10_000,
        title="Volume in each tube (mL)",
        description="Needed unless the tubes have a planned volume, or are empty kit tubes.",
    )
    type: Text = Field("", title="Only this type")
    wave: Number | None = Field(None, title="Only this wave")
    lab: Text = Field("", title="Only for this lab")
    barcodes: list[Name] = Field(
        [], title="Only these specimens", description="Scan their barcodes, or leave this empty."
    )
    no_thaw: bool = Field(
        False,
        title="Count no thaw",
        description="The specimens were fresh, or still thawed from the tubes recorded before.",
    )


class Aliquoted(Reply):
    dry_run: bool
    tubes: int
    specimens: int
    withheld: int = Field(description="Tubes left out because consent is withdrawn.")


class NewShipment(Input):
    lab: Text = ""
    carrier: Text = Field("", title="Carrier and tracking number", description="The lab sees this.")
    batches: list[Number] = Field(
        [], title="Only these batches", description="With none, all that is aliquoted goes."
    )


class Shipped(Reply):
    dry_run: bool
    id: UUID | None
    lab: str
    number: int
    codes: int
    tubes: int
    withheld: list[str] = Field(description="Tubes that stay because consent is withdrawn.")
    incomplete: list[str] = Field(description="Tubes that stay as their code lacks another tube.")


class ShippedTube(Reply):
    position: int
    label: str
    type: str
    batch: int | None
    place: str
    state: str
    received_at: datetime | None
    retired: bool


class ShipmentReply(Reply):
    id: UUID
    lab: str
    number: int
    carrier: str
    shipped_at: datetime
    tubes: list[ShippedTube]


class Receipt(Input):
    received: list[Label] = Field([], title="Arrived well")
    thawed: list[Label] = Field([], title="Arrived thawed")
    damaged: list[Label] = Field([], title="Arrived damaged")
    missing: list[Label] = Field([], title="Missing")
    rest: Literal["received", "missing"] | None = Field(
        None, description="What holds for the tubes not named here and not yet recorded."
    )


class Received(Reply):
    changed: int
    unrecorded: int
    retired: list[str] = Field(description="Tubes that came, but are retired. Do not run them.")


class Loss(Input):
    labels: list[Label] = Field(min_length=1, title="Tube labels")
    note: Notes = Field("", description="For the custody history. The lab does not see it.")


class Codes(Input):
    codes: list[Label] = Field(min_length=1)


class Declining(Codes):
    reason: Reason = Field(description="For the custody history. The lab does not see it.")


class Replacement(Reply):
    old: str
    new: str


class Replaced(Reply):
    replacements: list[Replacement]


class Pulling(Input):
    barcodes: list[Name] = Field(min_length=1, title="Specimen barcodes")


class Changed(Reply):
    changed: int
