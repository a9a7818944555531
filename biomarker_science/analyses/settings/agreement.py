from typing import Literal

from pydantic import Field

from biomarker_science.analyses.settings.common import (
    Confidence,
    Interval,
    Resamples,
    Settings,
)

TOLERANCE = 0.2


class AgreementSettings(Settings):
    marker: str | None = Field(
        default=None,
        title="Headline marker",
        description="The marker that is compared in full; the others get a line each. By default, "
        "the first in the table.",
        json_schema_extra={"choose": "marker"},
    )
    second_marker: str | None = Field(
        default=None,
        title="Second marker",
        description="A marker or classifier whose calls fill the lab-by-lab matrix below its "
        "diagonal. By default, the other one if there are just two.",
        json_schema_extra={"choose": "marker", "advanced": True},
    )
    results: Literal["auto", "calls", "numbers"] = Field(
        default="auto",
        title="Results in digits are",
        description="By default 0 and 1 are calls and other numbers are measurements. Say which "
        "if a marker has only two or three whole numbers, which could be codes.",
        json_schema_extra={"advanced": True},
    )
    differences: Literal["absolute", "percent"] = Field(
        default="absolute",
        title="Differences between numbers",
        description="In the marker's unit (absolute), or as a percent of the two labs' mean, which "
        "suits differences that grow with the level.",
        json_schema_extra={"advanced": True},
    )
    tolerance: float = Field(
        default=TOLERANCE,
        gt=0,
        le=1,
        title="Tolerance for numbers",
        description="Two numbers are close if they differ by at most this share of their mean: "
        "0.2 for 20%.",
        json_schema_extra={"advanced": True},
    )
    replicates: Literal["unanimous", "majority", "any_positive"] = Field(
        default="unanimous",
        title="Replicates within a lab",
        description="How a lab's repeated calls on a sample become one: they must all agree "
        "(unanimous), most must (majority), or one positive is enough (any_positive).",
        json_schema_extra={"advanced": True},
    )
    confidence: Confidence = 0.95
    interval: Interval = "exact"
    resamples: Resamples = 2000
