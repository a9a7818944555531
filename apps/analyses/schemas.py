from datetime import datetime
from functools import cache
from typing import Any
from uuid import UUID

from pydantic import AliasPath, BaseModel, Field, create_model

from apps.assays.schemas import JobReply
from apps.core.inputs.schema import Reply, Text
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.kinds import KINDS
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


@cache
def with_step(schema: type[BaseModel], kind: str, raw: bool = False) -> type[BaseModel]:
    """Followed by the settings of a kind's feature step, if it has one that the analysis takes."""
    traces = KINDS[kind].features
    if not (step := traces if raw else KINDS[kind].step):
        return schema
    typed: dict[str, Any] = {}
    if traces and "marker" in schema.model_fields:
        field = schema.model_fields["marker"]
        about = f"A name from a report, or a number for the nearest feature by {traces.x_label}."
        default = ... if field.is_required() else field.default
        typed["marker"] = (field.annotation, Field(default, title="Feature", description=about))
    if "features" in schema.model_fields:
        about = "By name, from a report. With none, all that are found."
        hints: Any = {"advanced": True}
        typed["features"] = (
            list[str],
            Field([], title="Features", description=about, json_schema_extra=hints),
        )
    return create_model(schema.__name__, __base__=(step.settings, schema), **typed)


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
