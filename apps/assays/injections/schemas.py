from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import Field

from apps.core.inputs.schema import Reply


class Injection(Reply):
    number: int = Field(description="In the order injected. Files without a time come last.")
    file: str
    upload: UUID
    role: Literal["sample", "blank"]
    aliquot: UUID | None
    batch: int | None
    injected_at: datetime | None
    minutes: float
    standard_area: float | None
    standard_second: float | None
    area_drift: float | None = Field(
        description="In percent, from the median of the lab's samples."
    )
    time_drift: float | None = Field(
        description="In seconds, from the median of the lab's samples."
    )
    after: str | None = Field(description="The file of the sample that a blank followed.")
    carry_over: float | None = Field(description="A blank's peaks, in percent of that sample's.")
    notes: list[str]


class InjectionBatch(Reply):
    """The drifts and the carry-over are means. Null below five runs, or for a blind center."""

    batch: int | None = Field(description="Null for replacements, and for blanks without a time.")
    samples: int
    without_standard: int
    short: int
    area_drift: float | None
    area_sd: float | None
    area_beyond: int
    time_drift: float | None
    time_beyond: int
    blanks: int
    blanks_judged: int = Field(description="Those that followed a sample.")
    carry_over: float | None
    carry_over_beyond: int


class LabInjections(Reply):
    lab: str
    batches: list[InjectionBatch]
    injections: list[Injection] | None = Field(description="Null for the center while it is blind.")


class InjectionLimits(Reply):
    max_carry_over: float
    max_area_drift: float
    max_time_drift: float


class Injections(Reply):
    limits: InjectionLimits | None = Field(description="Null unless the round's assay is GC-MS.")
    labs: list[LabInjections]
