from datetime import date, datetime
from uuid import UUID

from pydantic import Field

from apps.core.inputs.schema import Input, Reason, Reply, Text
from biomarker_science.seldi.figures import Shown
from biomarker_science.seldi.screening import Degradation


class Rated(Input):
    degraded: bool = Field(description="False for a good spectrum.")
    seen: Text = Field(
        "",
        description="The spectrum's `reading`. If a rerun has replaced it since, nothing is rated.",
    )


class Fitting(Input):
    lab: Text = Field("", description="Your own lab, if left out.")


class Removing(Fitting):
    reason: Reason


class ModelReply(Reply):
    number: int
    fitted: Degradation | None = Field(description="Null once it is removed, or with a refusal.")
    refusal: str = Field(description="Why a recall's new settings gave no model, or nothing.")
    created_at: datetime


class LabQuality(Reply):
    lab: str
    spectra: int = Field(description="Codes with a spectrum or a list of peaks.")
    excluded: int
    excluded_by_model: int = Field(description="Less those that have now failed twice.")
    flagged: int
    rated_good: int
    rated_degraded: int
    rated_since_fit: int
    next_to_rate: UUID | None
    model: ModelReply | None


class QualityReply(Reply):
    excluded_above: float | None = Field(description="Null for an assay of another kind.")
    labs: list[LabQuality]


class SpectrumReply(Reply):
    label: str
    aliquot: UUID
    reading: str
    in_use: bool = Field(description="False where a rerun was chosen in its place.")
    spectrum: Shown


class Spectra(Reply):
    spectra: list[SpectrumReply] = Field(description="The code's own in use comes first.")


class Spot(Reply):
    number: int
    confirmed_on: date
    name: str = Field(description="Empty for those who are blind to the bench.")
    upload: UUID | None
    peaks: dict[str, dict[str, float]] = Field(description="By reference peak and measure.")
    faults: list[str]


class PeakSummary(Reply):
    peak: str
    found: int
    within_limits: int
    medians: dict[str, float]
    intensity_cv: float | None = Field(description="In percent. Null below three spots.")
    cv_within_limit: bool | None


class LabReferences(Reply):
    lab: str
    peaks: list[PeakSummary]
    spots: list[Spot]


class References(Reply):
    labs: list[LabReferences]
