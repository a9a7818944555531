"""Many statistics from one bootstrap of participants, so that they can be compared."""

from typing import Any

import numpy as np

from biomarker_science.executor import Executor
from biomarker_science.stats.resampling import draws, resample

# Weights held at once, as rows times resamples.
CELLS = 2_000_000


class Joint:
    """Ask for means and areas, then `run` once. Each request returns its column of the result.

    A resample that draws nobody for a statistic has NaN there.
    """

    def __init__(self, participant: np.ndarray) -> None:
        people, self.person = np.unique(participant, return_inverse=True)
        self.people = len(people)
        self.requests: list[dict[str, np.ndarray]] = []

    def repeats(self, rows: np.ndarray) -> bool:
        """Whether anyone has more than one of these rows, given by position."""
        return self.people < len(self.person) and self.participants(rows) < len(rows)

    def participants(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.person[rows])))

    def mean(self, rows: np.ndarray, values: np.ndarray) -> int:
        self.requests.append({"person": self.person[rows], "values": values.astype(float)})
        return len(self.requests) - 1

    def area(self, score: np.ndarray, cases: np.ndarray, controls: np.ndarray) -> int:
        controls = controls[np.argsort(score[controls], kind="stable")]
        self.requests.append(
            {
                "person": self.person[cases],
                "controls": self.person[controls],
                "below": np.searchsorted(score[controls], score[cases], "left"),
                "up_to": np.searchsorted(score[controls], score[cases], "right"),
            }
        )
        return len(self.requests) - 1

    def run(self, executor: Executor, name: str, resamples: int) -> np.ndarray:
        if not self.requests:
            return np.empty((resamples, 0))
        shared = {"people": self.people, "rows": len(self.person), "requests": self.requests}
        return resample(executor, name, _resampled, shared, resamples)


def _resampled(shared: dict[str, Any], resamples: int, rng: np.random.Generator) -> np.ndarray:
    step = max(1, CELLS // shared["rows"])
    found = []
    for start in range(0, resamples, step):
        drawn = np.array([*draws(shared["people"], min(step, resamples - start), rng)], dtype=float)
        found.append(np.column_stack([_weighted(asked, drawn) for asked in shared["requests"]]))
    return np.concatenate(found)


def _weighted(request: dict[str, np.ndarray], drawn: np.ndarray) -> np.ndarray:
    weight = drawn[:, request["person"]]
    with np.errstate(invalid="ignore"):
        if "values" in request:
            return weight @ request["values"] / weight.sum(1)
        passed = np.zeros((len(drawn), len(request["controls"]) + 1))
        np.cumsum(drawn[:, request["controls"]], axis=1, out=passed[:, 1:])
        beaten = (passed[:, request["below"]] + passed[:, request["up_to"]]) / 2
        return (weight * beaten).sum(1) / (weight.sum(1) * passed[:, -1])
