"""What an analysis is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from biomarker_science.traces import FeatureStep, State, Step, TableStep, Trace

TRACE = "trace_number"
# Why a row has no features.
NO_TRACE = f"{TRACE}_reason"


@dataclass(frozen=True)
class Traced:
    """The fitted step that gave a table its features, and any spectra or chromatograms behind it.

    kind: the assay kind's name.
    traces: by the table's column `TRACE`, which is blank for none. A bundle has no traces.
    """

    kind: str
    state: State
    traces: Sequence[Trace] = ()

    @property
    def step(self) -> Step:
        return step_of(self.kind)

    @property
    def positions(self) -> Mapping[str, float]:
        """By the name of each feature's column."""
        return self.step.positions(self.state)


def step_of(kind: str) -> Step:
    from biomarker_science.kinds import KINDS  # A kind may import an analysis's settings.

    if kind not in KINDS or not (step := KINDS[kind].step):
        raise ValueError(f"this release has no feature step for {kind}")
    return step


def trace_step_of(kind: str) -> FeatureStep:
    if not isinstance(step := step_of(kind), FeatureStep):
        raise ValueError(f"{kind} has no traces")
    return step


def table_step_of(kind: str) -> TableStep:
    if not isinstance(step := step_of(kind), TableStep):
        raise ValueError(f"the step of {kind} takes no table")
    return step


@dataclass(frozen=True)
class Dataset:
    """A table, and what its reader should know about it.

    table: numbers are floats; other cells are text, dates or None. Why a value in column X is
        missing stands in an optional column `X_reason`. A message names a row by its index.
    notes: shown at the top of the report (simulated data, an open round).
    excluded: how many rows were left out before the analysis, by reason.
    case_control: whether people were enrolled by outcome; None when that is not known.
    labels: display names of columns.
    model: the file of the frozen model that is to score it, if any.
    existing_model: the file of another, to which an update compares that one.
    traced: where the features came from, for a kind with a feature step.
    """

    table: pd.DataFrame
    notes: tuple[str, ...] = ()
    excluded: Mapping[str, int] = field(default_factory=dict)
    case_control: bool | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    model: str = ""
    traced: Traced | None = None
    existing_model: str = ""

    def __post_init__(self) -> None:
        if not self.table.index.is_unique:
            object.__setattr__(self, "table", self.table.reset_index(drop=True))

    @property
    def combine(self) -> str:
        """How replicates become one row."""
        return self.traced.step.combine if self.traced else "mean"

    @property
    def is_normalized(self) -> bool:
        """Its features are then the log2 of relative amounts, and a bound is a non-detect."""
        return self.traced is not None and isinstance(self.traced.step, TableStep)

    def label(self, column: str) -> str:
        return self.labels.get(column, column)
