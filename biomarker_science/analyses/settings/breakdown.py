"""How an accuracy report is broken down: by subgroup, and by time before diagnosis."""

import math
from typing import Literal

from pydantic import BaseModel, Field, field_validator

MOST_FIELDS = 12
MOST_WINDOWS = 12


class BreakdownSettings(BaseModel):
    by: list[str] = Field(
        default=[],
        max_length=MOST_FIELDS,
        title="Subgroups",
        description="Columns to break accuracy down by, or none. By default, whichever of site, "
        "lab, stage, grade, sex and the outcome groups vary.",
        json_schema_extra={"choose": "column", "advanced": True},
    )
    time: str | None = Field(
        default=None,
        title="Time before diagnosis",
        description="For follow-up: a column of the time between each sample and the diagnosis.",
        json_schema_extra={"choose": "marker", "advanced": True},
    )
    time_sign: Literal["positive", "negative"] = Field(
        default="positive",
        title="Sign of that time",
        description="Whether a sample taken before the diagnosis has a positive or negative time.",
        json_schema_extra={"advanced": True},
    )
    diagnosis_date: str | None = Field(
        default=None,
        title="Date of diagnosis",
        description="Or a column of the day on which a participant became a case, blank for "
        "everyone else. With neither, it is the date of their first visit with a case outcome.",
        json_schema_extra={"choose": "column", "holds": "dates", "advanced": True},
    )
    sample_date: str | None = Field(
        default=None,
        title="Date of the sample",
        description="By default, a column named date.",
        json_schema_extra={"choose": "column", "holds": "dates", "advanced": True},
    )
    time_unit: Literal["days", "weeks", "months", "years"] | None = Field(
        default=None,
        title="Unit of time",
        description="What the time column counts. Time between dates is in months by default.",
        json_schema_extra={"advanced": True},
    )
    time_windows: list[str] = Field(
        default=[],
        max_length=MOST_WINDOWS,
        title="Windows of time",
        description="Where each window before diagnosis ends, such as 6, 12 and 24. By default, "
        "round steps.",
        json_schema_extra={"advanced": True},
    )

    @field_validator("time_windows")
    @classmethod
    def _are_times(cls, ends: list[str]) -> list[str]:
        try:
            valid = all(0 < float(end) < math.inf for end in ends)
        except ValueError:
            valid = False
        if not valid:
            raise ValueError("Each window ends at a number above 0, such as 6 or 1.5.")
        return ends
