from typing import Literal

from pydantic import Field

from biomarker_science.analyses.settings.common import (
    Confidence,
    Interval,
    Resamples,
    Settings,
)


class AgreementSettings(Settings):
    marker: str | None = Field(
        default=None,
        title="Headline marker",
        description="The marker whose calls are compared in full; the others get a line each. "
        "Needed when the table holds several.",
        json_schema_extra={"choose": "marker"},
    )
    replicates: Literal["unanimous", "majority", "any_positive"] = Field(
        default="unanimous",
        title="Replicates within a lab",
        description="How a lab's repeated calls on a sample become one: they must all agree "
        "(unanimous), most must (majority), or one positive is enough (any_positive).",
    )
    confidence: Confidence = 0.95
    interval: Interval = "exact"
    resamples: Resamples = 2000
