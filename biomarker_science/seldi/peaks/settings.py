"""How spectra become features. Light, so that a form can be made from it."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from biomarker_science.checked import Checked

PEAK_POINTS = 20
RANK_BINS = 100


class PeakSettings(Checked):
    peaks: Literal["yasui", "wavelet", "given"] = Field(
        default="yasui",
        title="Peaks",
        description="They are found without looking at outcomes. A peak table keeps its own.",
        json_schema_extra={
            "labels": {
                "yasui": "Local maxima, aligned across spectra (Yasui)",
                "wavelet": "Wavelet detail, which also finds shoulders",
                "given": "At the masses below",
            }
        },
    )
    masses: list[Annotated[float, Field(gt=0, le=1e7)]] = Field(
        default=[],
        max_length=10_000,
        title="Masses",
        description="The m/z values to measure at, if you do not want them found.",
    )
    peak_values: Literal["intensity", "rank"] = Field(
        default="intensity",
        title="A peak's value",
        description="Ranks are less affected by differences between instruments.",
        json_schema_extra={
            "labels": {
                "intensity": "Its intensity",
                "rank": f"Its rank within the spectrum, in {RANK_BINS} bins",
            }
        },
    )
    mass_window: float = Field(
        default=0.002,
        ge=0,
        le=0.02,
        title="Measuring window",
        description="A peak is looked for this far either side of its mass: 0.002 for 0.2%.",
        json_schema_extra={"advanced": True},
    )
    least_peak_share: float = Field(
        default=0,
        ge=0,
        le=1,
        title="Least share of spectra with the peak",
        description="Rarer peaks are left out: 0.1 for 10%. By default all are kept.",
        json_schema_extra={"advanced": True},
    )
    peak_points: int = Field(
        default=PEAK_POINTS,
        ge=1,
        le=500,
        title="Yasui: neighbourhood",
        description="A peak is the highest within this many points on either side.",
        json_schema_extra={"advanced": True},
    )
    shift_window: float = Field(
        default=0.001,
        ge=0.0001,
        le=0.02,
        title="Yasui: alignment window",
        description="Peaks this near to a mass count as one: 0.001 for 0.1%.",
        json_schema_extra={"advanced": True},
    )
    wavelet: Literal["haar", "sym4"] = Field(
        default="haar",
        title="Wavelet",
        description="The symmlet is smoother, but shows false peaks beside tall ones.",
        json_schema_extra={"advanced": True, "labels": {"haar": "Haar", "sym4": "Symmlet, 8 taps"}},
    )
    wavelet_level: int = Field(
        default=5,
        ge=3,
        le=9,
        title="Wavelet: level",
        description="5 suits peaks 10 to 20 points wide at half height; 6, twice that.",
        json_schema_extra={"advanced": True},
    )

    @field_validator("masses")
    @classmethod
    def _ascending(cls, masses: list[float]) -> list[float]:
        return sorted(set(masses))

    @model_validator(mode="after")
    def _masses_go_with_given(self) -> Self:
        if self.peaks == "given" and not self.masses:
            raise ValueError("List the masses to measure at, or have the peaks found.")
        if self.peaks != "given" and self.masses:
            raise ValueError('Masses are used only with peaks "given". Choose that, or clear them.')
        return self
