import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import AfterValidator, Field

from apps.core.inputs.schema import Input, Moment, Name, Reason, Reply, Text
from apps.studies.tables import PENDING


def _on_one_line(text: str) -> str:
    if not text.isprintable():
        raise ValueError("This holds a line break or an invisible character.")
    return text


def _not_ahead(when: datetime.date) -> datetime.date:
    # A day's grace, since a site's clock may be ahead of the server's.
    day = when.date() if isinstance(when, datetime.datetime) else when
    if day > datetime.date.today() + datetime.timedelta(days=1):
        raise ValueError("This lies in the future.")
    return when


Identifier = Annotated[str, Field(min_length=1, max_length=60), AfterValidator(_on_one_line)]
Day = Annotated[datetime.date, Field(ge=datetime.date(1900, 1, 1), le=datetime.date(2200, 1, 1))]
PastDay = Annotated[Day, AfterValidator(_not_ahead)]
PastMoment = Annotated[Moment, AfterValidator(_not_ahead)]


Sex = Literal["", "female", "male", "other"]
Cytology = Literal["", "negative", "atypical", "suspicious", "positive"]


def also(*aliases: str, **hints: Any) -> dict[str, Any]:
    """Other headers under which a file may hold a column."""
    return {"aliases": list(aliases), **hints}


class OfParticipant(Input):
    participant: Identifier = Field(
        title="Participant ID",
        description="The study's own ID. Never a name or a hospital number.",
        json_schema_extra=also("subject", "subject_id", "patient_id"),
    )


class ParticipantRow(OfParticipant):
    site: Name
    cohort: Name
    sex: Sex = Field("", json_schema_extra=also(synonyms={"f": "female", "m": "male"}))
    age: float | None = Field(None, ge=0, le=125, description="In years, at enrolment.")
    enrolled_on: PastDay | None = Field(
        None, title="Enrolled on", json_schema_extra=also("enrolled")
    )


class OfVisit(OfParticipant):
    visit: Identifier = Field(description="The visit's name, such as baseline or month 3.")


class VisitRow(OfVisit):
    date: Day | None = Field(None, json_schema_extra=also("visit_date"))
    outcome: Text = Field(
        PENDING,
        description="What the reference standard found.",
        json_schema_extra=also("diagnosis", "group"),
    )
    stage: Text = ""
    grade: Text = ""
    cytology: Cytology = Field(
        "", json_schema_extra=also(synonyms={"neg": "negative", "pos": "positive"})
    )


class Barcoded(Input):
    barcode: Identifier = Field(
        description="As on the tube. The repository sees it, so it must not show the outcome.",
        json_schema_extra=also("specimen", "specimen_id"),
    )


class SpecimenRow(OfVisit, Barcoded):
    type: Annotated[Name, AfterValidator(str.lower)] = Field(
        description="Such as blood, urine or serum, as the assay names it.",
        json_schema_extra=also("specimen_type"),
    )
    collected_at: PastMoment | None = Field(
        None, title="Collected", description="Clock time at the site."
    )
    frozen_at: PastMoment | None = Field(
        None, title="Frozen", description="Clock time at the site."
    )
    storage_celsius: float | None = Field(None, ge=-273, le=60, title="Storage (°C)")
    freeze_thaws: int | None = Field(None, ge=0, le=1000, title="Freeze-thaws")
    volume_ml: float | None = Field(None, ge=0, le=10_000, title="Volume (mL)")


class Withdrawal(Input):
    withdrawn_on: Day = Field(title="Date of withdrawal")
    reason: Reason = Field(description="For the audit trail. Give no name.")


class Correction(Input):
    reason: Reason = Field(description="Why the withdrawal was a mistake.")


class Consent(Reply):
    id: UUID
    participant: str = Field(validation_alias="code")
    withdrawn_on: datetime.date | None
