from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import AliasPath, Field

from apps.assays.schemas import JobReply
from apps.core.inputs.schema import Input, Reply, Text
from biomarker_science.analyses.settings import ValidationSettings
from biomarker_science.analyses.settings.classifier import ModelName
from biomarker_science.report import Report

BY_HASH = "In the API, its SHA-256."
Chosen = Annotated[
    str, Field(min_length=1, max_length=64, title="Frozen model", description=BY_HASH)
]


class Freezing(Input):
    model: ModelName | None = Field(
        None, title="Model", description="By default, the first that the analysis judged."
    )
    row: int | None = Field(
        None,
        ge=1,
        title="Signature",
        description="A row of a signature analysis's ranked table. By default, the search's own "
        "choice, which is the only one that the cross-validated figures stand for.",
    )
    label: Text = Field(
        "", title="Label", description="Shown after its number, in the clinic only."
    )
    most_blank: int | None = Field(
        None,
        ge=0,
        le=1_000_000,
        title="Most blank features",
        description="A sample with more is indeterminate. By default under a third of them, or "
        "half where a blank counts as 0, or the analysis's own limit on unusable markers.",
    )
    parent: Text = Field(
        "", title="Replaces", description=f"An earlier model that this one succeeds. {BY_HASH}"
    )


class NewScoring(Input):
    frozen: Chosen


class NewValidation(ValidationSettings):
    frozen: Chosen
    primary_lab: Text | None = Field(
        None,
        title="Primary lab",
        description="The lab that the report leads with. By default, the first testing lab.",
    )


class ModelReply(Reply):
    id: UUID
    number: int
    label: str
    learner: str
    analysis: UUID = Field(validation_alias="analysis_id")
    hash: str | None = Field(validation_alias="file_id", description="The SHA-256 of its file.")
    parent: str | None = Field(None, validation_alias=AliasPath("parent", "file_id"))
    features: list[str]
    covariates: list[str]
    threshold: float | None
    job: JobReply
    card: Report | None
    created_at: datetime


class ModelDetail(Reply):
    model: ModelReply
    withdrawn: int = Field(description="Training participants who have withdrawn consent since.")
    warnings: list[str]


class ModelAgreement(Reply):
    name: str
    frozen: str | None = Field(description="Null at the bench, as is `job`.")
    job: JobReply | None
    scored_at: datetime | None
    report: Report | None = Field(description="Null until two labs share enough scored samples.")


class ModelAgreements(Reply):
    models: list[ModelAgreement]
