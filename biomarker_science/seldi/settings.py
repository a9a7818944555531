"""How spectra are processed. Light, so that a form can be made from it."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from biomarker_science.checked import Checked


class Processing(Checked):
    mz_from: float = Field(
        1500, gt=0, title="Lowest m/z", description="The matrix's own signal lies below it."
    )
    mz_to: float = Field(20_000, gt=0, title="Highest m/z")
    baseline_points: int = Field(
        100,
        ge=1,
        le=5000,
        title="Baseline half-window",
        description="In points. Keep it above half the width of the widest peak's foot.",
    )

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.mz_to <= self.mz_from:
            raise ValueError("The highest m/z must be above the lowest.")
        return self


class ReferencePeak(Checked):
    mz: float = Field(gt=0, title="m/z")
    least_signal_to_noise: float = Field(40, ge=0, title="Least S/N")
    least_resolution: float = Field(400, ge=0, title="Least resolution")

    @property
    def label(self) -> str:
        return f"m/z {self.mz:.10g}"


class SeldiSettings(Processing):
    specimen: str = Field(
        "serum",
        min_length=1,
        max_length=40,
        title="Specimen type",
        description="The type of specimen that is tested, as the study's specimens name it.",
    )
    degraded_above: float = Field(
        0.1,
        gt=0,
        lt=1,
        title="Exclude above this probability",
        description="Of being degraded, by the model that a lab fits to its ratings.",
    )
    reference_peaks: list[ReferencePeak] = Field(
        default_factory=lambda: [
            ReferencePeak(mz=mz, least_signal_to_noise=least, least_resolution=400)
            for mz, least in ((5910, 40), (7773, 80), (9297, 80))
        ],
        max_length=20,
        title="Reference peaks",
        description="Measured in each pooled reference spot. These defaults and the two limits "
        "below are unverified, and meant for serum on IMAC chips: set your own. Resolution is "
        "m/z over the width at half height.",
    )
    most_mass_error: float = Field(
        0.2,
        gt=0,
        le=2,
        title="Largest mass error (%)",
        description="Of a reference peak. The peak is sought within 2.5 times this.",
    )
    most_intensity_cv: float = Field(
        30,
        gt=0,
        le=1000,
        title="Largest intensity CV (%)",
        description="Of a reference peak's normalized height, over a lab's reference spots.",
    )

    @field_validator("reference_peaks")
    @classmethod
    def _distinct(cls, peaks: list[ReferencePeak]) -> list[ReferencePeak]:
        if len({peak.label for peak in peaks}) < len(peaks):
            raise ValueError("Two reference peaks have the same m/z. Remove one.")
        return peaks
