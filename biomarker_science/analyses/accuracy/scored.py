"""The samples that have a result, and how their intervals are made."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from biomarker_science.executor import Executor
from biomarker_science.stats import predictive, roc
from biomarker_science.stats.bounds import Limits
from biomarker_science.stats.proportions import Method
from biomarker_science.stats.tally import Tally, tallies


@dataclass(frozen=True)
class Scored:
    """Plain arrays, a marker's or a model's. `participant` holds whole numbers from 0."""

    value: np.ndarray
    case: np.ndarray
    participant: np.ndarray
    executor: Executor
    direction: roc.Direction = "higher"
    limits: Limits = Limits()  # noqa: RUF009 - frozen
    confidence: float = 0.95
    interval: Method = "exact"
    resamples: int = 2000

    @property
    def sign(self) -> int:
        return roc.sign_of(self.direction)

    @cached_property
    def curve(self) -> roc.Curve:
        return roc.curve(self.value, self.case, self.participant, self.direction)

    @cached_property
    def too_few(self) -> bool:
        return roc.too_few(self.case, self.participant)

    def where(self, rows: np.ndarray) -> Self:
        return replace(
            self, value=self.value[rows], case=self.case[rows], participant=self.participant[rows]
        )

    def options(self, name: str) -> dict[str, Any]:
        """The last arguments of every statistic that resamples. Each needs a name of its own."""
        shared = ("confidence", "resamples", "executor")
        return {"name": name} | {option: getattr(self, option) for option in shared}

    def positive(self, threshold: float) -> np.ndarray:
        return self.sign * self.value >= self.sign * threshold

    def tables(self, name: str, calls: Iterable[np.ndarray]) -> list[Tally]:
        """A 2×2 table for each array that says which samples are positive."""
        none = np.zeros_like(self.case)
        cells = (predictive.cell_of(self.case, positive, none) for positive in calls)
        return tallies(
            self.participant, cells, predictive.CELLS, method=self.interval, **self.options(name)
        )
