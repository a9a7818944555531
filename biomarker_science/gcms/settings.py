"""How GC-MS runs are normalized and aligned."""

from typing import Self

from pydantic import Field, model_validator

from biomarker_science.checked import Checked

# A segment must be longer than its slack by more than this (Tomasi and others, 2004).
SLACK_MARGIN = 3


class InternalStandard(Checked):
    """The default is deuterated phenol's ion, anywhere in the run."""

    mz: float = Field(default=99, gt=0)
    tolerance: float = Field(default=0.5, gt=0)
    from_second: float | None = None
    to_second: float | None = None
    least_area: float = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _window_runs_forward(self) -> Self:
        start, end = self.from_second, self.to_second
        if start is not None and end is not None and start >= end:
            raise ValueError("from_second must be before to_second.")
        return self


class Alignment(Checked):
    """The ranges to search, in points. A range of one value fixes it."""

    segment: tuple[int, int] = (6, 100)
    slack: tuple[int, int] = (1, 5)
    band: float = Field(default=0.15, gt=0, le=1)
    search_runs: int = Field(default=24, ge=2)

    @model_validator(mode="after")
    def _ranges_hold_a_pair(self) -> Self:
        if not (0 < self.segment[0] <= self.segment[1] and 0 <= self.slack[0] <= self.slack[1]):
            raise ValueError("Give segment and slack each as its least value, then its greatest.")
        if self.segment[1] <= self.slack[0] + SLACK_MARGIN:
            raise ValueError(f"The segment must exceed the slack by more than {SLACK_MARGIN}.")
        return self
