"""A fitted feature step inside a frozen model, with a check that it still does what it did."""

from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from biomarker_science.analyses.dataset import Traced, table_step_of, trace_step_of
from biomarker_science.traces import Levels, State, TableStep, Trace

CHECK_POINTS, CHECK_PEAKS = 4000, 40
Takes = Literal["traces", "table"]


class FrozenStep(BaseModel):
    """A model's steps run in order, each on what the one before gave, and the learner last.

    kind: the assay kind whose step it is.
    takes: what it is applied to.
    combine: how a sample's replicates become one row after it.
    check_input, check_output: made-up input, and what the step made of it at freezing.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True)

    kind: str
    takes: Takes
    state: State
    combine: Literal["mean", "median"]
    check_input: State
    check_output: np.ndarray

    @classmethod
    def of(cls, traced: Traced, rng: np.random.Generator) -> Self:
        takes: Takes
        if isinstance(step := traced.step, TableStep):
            takes, made_up = "table", step.made_up(traced.state, rng)._asdict()
        else:
            peaks_only = bool(traced.traces) and traced.traces[0].peaks_only
            positions = np.array(list(traced.positions.values()))
            takes, made_up = "traces", _made_up(positions, peaks_only, rng)._asdict()
        return cls(
            kind=traced.kind,
            takes=takes,
            state=traced.state,
            combine=traced.step.combine,
            check_input=made_up,
            check_output=_apply(traced.kind, takes, traced.state, made_up),
        )

    def holds(self, tolerance: float) -> bool:
        now = _apply(self.kind, self.takes, self.state, self.check_input)
        return np.allclose(now, self.check_output, tolerance, tolerance, equal_nan=True)


def _apply(kind: str, takes: Takes, state: State, given: State) -> np.ndarray:
    if takes == "table":
        return table_step_of(kind).apply(state, Levels(**given), None).values
    return np.asarray(trace_step_of(kind).apply(state, [Trace(**given)]), dtype=float)


def _made_up(positions: np.ndarray, peaks_only: bool, rng: np.random.Generator) -> Trace:
    """Noise, with peaks at some of the features. It is nobody's."""
    if peaks_only:
        x = np.unique(positions)
        return Trace(x, rng.uniform(1, 10, len(x)), peaks_only=True)
    margin = 0.05 * np.abs(positions).max()
    x = np.linspace(
        max(positions.min() - margin, positions.min() / 2), positions.max() + margin, CHECK_POINTS
    )
    widths = (x[:, None] - rng.choice(positions, CHECK_PEAKS)) / (4 * (x[1] - x[0]))
    peaks = np.exp(-(widths**2) / 2) @ rng.uniform(1, 10, CHECK_PEAKS)
    return Trace(x, peaks + rng.uniform(0, 0.1, len(x)))
