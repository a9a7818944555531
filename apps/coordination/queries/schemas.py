from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import AliasPath, Field

from apps.core.inputs.schema import Input, Name, Notes, Reply

Words = Annotated[Notes, Field(min_length=1)]


class Question(Input):
    text: Words = Field(title="Question")


class AboutParticipant(Input):
    participant: Name = Field(title="Participant ID")


class RecordQuestion(Question, AboutParticipant):
    pass


class AboutSpecimen(Input):
    barcode: Name = Field(title="Specimen barcode")


class SpecimenQuestion(Question, AboutSpecimen):
    pass


class Suspicion(Input):
    text: Words = Field(
        title="What you noticed",
        description="The repository knows whose each code is, so say nothing of its result.",
    )


class Answer(Input):
    text: Words = Field(title="Your reply")


class MessageReply(Reply):
    by: str = Field(validation_alias=AliasPath("by", "user", "name"))
    text: str
    at: datetime


class QueryReply(Reply):
    id: UUID
    kind: str
    state: str
    subject: str
    created_at: datetime


class Thread(Reply):
    query: QueryReply
    messages: list[MessageReply]
