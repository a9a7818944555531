from datetime import datetime
from typing import Annotated, Any

from pydantic import AliasPath, Field

from apps.core.inputs.schema import Input, Notes, Reply, Text
from biomarker_science.analyses.settings import VerdictSettings

Share = Annotated[float, Field(gt=0, lt=1)]
_SETTINGS: dict[str, Any] = VerdictSettings.model_fields


class NewPlan(VerdictSettings):
    """It puts on trial either a marker at a threshold, or a frozen model."""

    frozen: Text | None = Field(
        None,
        title="Frozen model",
        description="In place of a marker, with its own direction and threshold. In the API, its "
        "SHA-256.",
    )
    marker: str = Field("", title="Marker", description=_SETTINGS["marker"].description)
    threshold: float | None = Field(  # type: ignore[assignment]
        None, title="Threshold", description=_SETTINGS["threshold"].description
    )
    control: list[str] = Field(
        min_length=1,
        title="Controls",
        description="The outcome groups that it should call negative.",
    )
    lab: Text = Field(
        "", title="Primary lab", description="Whose results count. By default, the testing lab's."
    )
    reason: Notes = Field(
        "", title="Notes", description="A later version has to say why the plan changed."
    )


class MarkerPlan(NewPlan):
    """Each kind has its own form, which requires what that kind needs."""

    marker: str = Field(title="Marker", description=_SETTINGS["marker"].description)
    threshold: float = Field(title="Threshold", description=_SETTINGS["threshold"].description)


class ModelPlan(NewPlan):
    frozen: str = Field(
        max_length=64, title="Frozen model", description="It brings its own threshold."
    )


class Sizing(Input):
    min_sensitivity: Share = Field(title=_SETTINGS["min_sensitivity"].title)
    min_specificity: Share = Field(title=_SETTINGS["min_specificity"].title)
    sensitivity: Share = Field(
        title="Expected sensitivity", description="What you believe is true: 0.85 for 85%."
    )
    specificity: Share = Field(title="Expected specificity")
    power: float = Field(
        0.8, ge=0.5, le=0.99, title="Power", description="The chance of meeting both aims."
    )
    indeterminate: float = Field(
        0, ge=0, le=0.5, title="Share with no result", description="0.05 for 5%."
    )
    bound: float = _SETTINGS["bound"]


class SampleSize(Reply):
    cases: int = Field(description="To enrol, those with no result included.")
    controls: int
    cases_with_a_result: int
    controls_with_a_result: int
    cases_in_round: int
    controls_in_round: int
    power_in_round: float | None = Field(description="Null until the round has both classes.")


class PlanReply(Reply):
    number: int
    hash: str
    is_discovery: bool
    settings: dict[str, Any]
    lab: str | None = Field(None, validation_alias=AliasPath("lab", "name"))
    reason: str
    by: str = Field(validation_alias=AliasPath("by", "user", "email"))
    created_at: datetime


class Plans(Reply):
    versions: list[PlanReply] = Field(description="Newest first. The first is in force.")
