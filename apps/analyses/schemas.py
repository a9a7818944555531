from datetime import datetime
from functools import cache
from typing import Any
from uuid import UUID

from pydantic import AliasPath, BaseModel, Field, create_model

from apps.assays.schemas import JobReply
from apps.core.inputs.schema import Reply, Text
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.report import Report


@cache
def new_analysis(name: str) -> type[BaseModel]:
    """An analysis's own settings and, where it takes a row per sample, whose results to use."""
    method = ANALYSES[name]
    lab = (
        Text,
        Field("", title="Lab", description="Whose results. By default, the testing lab's."),
    )
    more: dict[str, Any] = {"lab": lab} if method.shape == "samples" else {}
    return create_model(f"New{name.title()}", __base__=method.settings, **more)


class AnalysisReply(Reply):
    id: UUID
    name: str
    lab: str | None = Field(None, validation_alias=AliasPath("lab", "name"))
    revision: int | None = Field(None, validation_alias=AliasPath("revision", "number"))
    settings: dict[str, Any]
    job: JobReply
    input_hash: str
    versions: dict[str, str]
    report: Report | None
    created_at: datetime


class AnalysisDetail(Reply):
    analysis: AnalysisReply
    is_stale: bool = Field(description="The round's data have changed since it ran.")


class RoundReport(Reply):
    parts: list[AnalysisDetail]


class AgreementSoFar(Reply):
    report: Report | None = Field(description="Null until two labs share enough called samples.")
