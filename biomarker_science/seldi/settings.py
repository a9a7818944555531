"""How spectra are processed. Light, so that a form can be made from it."""

from typing import Self

from pydantic import Field, model_validator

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
