"""A fitted feature step inside a frozen model, with a check that it still does what it did."""

from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from biomarker_science.analyses.dataset import Traced, step_of
from biomarker_science.traces import State, Trace

CHECK_POINTS, CHECK_PEAKS = 4000, 40


class FrozenStep(BaseModel):
    """A model's steps run in order, each on what the one before gave, and the learner last.

    kind: the assay kind whose step it is.
    takes: what it is applied to. Another sort of step, such as one from a table to a table, is
        another word here and another case in `_apply`.
    combine: how a sample's replicates become one row after it.
    check_input, check_output: made-up input, and what the step made of it at freezing.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True)

    kind: str
    takes: Literal["traces"]
    state: State
    combine: Literal["mean", "median"]
    check_input: State
    check_output: np.ndarray

    @classmethod
    def of(cls, traced: Traced, rng: np.random.Generator) -> Self:
        peaks_only = bool(traced.traces) and traced.traces[0].peaks_only
        made_up = _made_up(np.array(list(traced.positions.values())), peaks_only, rng)._asdict()
        return cls(
            kind=traced.kind,
            takes="traces",
            state=traced.state,
            combine=traced.step.combine,
            check_input=made_up,
            check_output=_apply(traced.kind, traced.state, made_up),
        )

    def holds(self, tolerance: float) -> bool:
        now = _apply(self.kind, self.state, self.check_input)
        return np.allclose(now, self.check_output, tolerance, tolerance, equal_nan=True)


def _apply(kind: str, state: State, given: State) -> np.ndarray:
    return np.asarray(step_of(kind).apply(state, [Trace(**given)]), dtype=float)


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
