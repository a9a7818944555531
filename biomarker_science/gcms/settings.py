"""How GC-MS runs are normalized, watched and aligned."""

from typing import Self

from pydantic import Field, model_validator

from biomarker_science.checked import Checked

# A segment must be longer than its slack by more than this (Tomasi and others, 2004).
SLACK_MARGIN = 3
NO_WINDOW = (
    "Other compounds give the internal standard's ion too, so the assay's settings must say "
    "between which seconds the standard elutes."
)


class InternalStandard(Checked):
    """The default ion is deuterated phenol's. No window suits every column, so it has none."""

    from_second: float | None = Field(
        default=None,
        title="Internal standard elutes from (s)",
        description="Required. The earliest that the top of its peak may come, in seconds.",
    )
    to_second: float | None = Field(
        default=None,
        title="Internal standard elutes until (s)",
        description="Required. The latest that the top of its peak may come.",
    )
    mz: float = Field(
        default=99,
        gt=0,
        title="Internal standard's ion (m/z)",
        description="99 is deuterated phenol.",
    )
    tolerance: float = Field(default=0.5, gt=0, title="Tolerance either side of that ion (m/z)")
    least_purity: float = Field(
        default=20,
        ge=0,
        le=100,
        title="Least purity of the standard's peak (%)",
        description="The ion's share of all ions at the top of its peak. A peak below this is "
        "taken for another compound.",
    )
    least_share: float = Field(
        default=0.1,
        ge=0,
        le=100,
        title="Least share of the run (%)",
        description="The standard's area beside that of the run's other peaks. Less is taken for "
        "carry-over from an earlier injection.",
    )
    least_area: float = Field(
        default=0, ge=0, title="Least area of the standard", description="In counts x seconds."
    )

    @model_validator(mode="after")
    def _window_runs_forward(self) -> Self:
        start, end = self.from_second, self.to_second
        if (start is None) != (end is None):
            raise ValueError("Give both ends of the internal standard's window.")
        if start is not None and end is not None and start >= end:
            raise ValueError("The internal standard's window must start before it ends.")
        return self

    @property
    def window(self) -> tuple[float, float] | None:
        start, end = self.from_second, self.to_second
        return None if start is None or end is None else (start, end)


class GcmsSettings(InternalStandard):
    specimen: str = Field(
        default="urine",
        min_length=1,
        max_length=40,
        title="Specimen type",
        description="The type of specimen that is tested, as the study's specimens name it.",
    )
    least_minutes: float = Field(
        default=0,
        ge=0,
        title="Shortest run (minutes)",
        description="A run that ends sooner fails, so that the lab repeats it.",
    )
    # Not lower: a blind center could then fail ordinary runs one at a time, by recalls.
    most_area_fold: float = Field(
        default=4,
        ge=2,
        title="Failure limit for the standard's area (fold)",
        description="A run fails if its standard's area is this many times below or above the "
        "lab's median, since every feature is divided by that area.",
    )
    max_carry_over: float = Field(
        default=5,
        gt=0,
        title="Carry-over limit (%)",
        description="A blank's signal beside that of the injection before it.",
    )
    max_area_drift: float = Field(
        default=50,
        gt=0,
        title="Drift limit for the standard's area (%)",
        description="Either side of the lab's median.",
    )
    max_time_drift: float = Field(
        default=6,
        gt=0,
        title="Drift limit for the standard's retention time (s)",
        description="Either side of the lab's median.",
    )


class Alignment(Checked):
    """The ranges to search, in points. Equal ends fix a value."""

    shortest_segment: int = Field(
        default=6,
        gt=0,
        title="Shortest warping segment",
        description="In scans. The segment and slack that align the runs best are searched for.",
    )
    longest_segment: int = Field(default=100, gt=0, title="Longest warping segment")
    least_slack: int = Field(
        default=1,
        ge=0,
        title="Least slack",
        description="Scans that a segment may gain or lose. 0 is no warping.",
    )
    most_slack: int = Field(default=5, ge=0, le=100, title="Most slack")
    warping_band: float = Field(
        default=0.15,
        gt=0,
        le=1,
        title="Warping band",
        description="The furthest that a scan may move, as a share of the run.",
    )
    search_runs: int = Field(
        default=24,
        ge=2,
        title="Runs in the search",
        description="Segment and slack are judged on this many training runs.",
    )

    @model_validator(mode="after")
    def _ranges_hold_a_pair(self) -> Self:
        if self.shortest_segment > self.longest_segment or self.least_slack > self.most_slack:
            raise ValueError("The least segment or slack is above the greatest.")
        if self.longest_segment <= self.least_slack + SLACK_MARGIN:
            raise ValueError(f"The segment must exceed the slack by more than {SLACK_MARGIN}.")
        return self
