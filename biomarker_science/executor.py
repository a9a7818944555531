"""Long work as a map over units, with numbers that depend on neither workers nor chunk size."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

R = TypeVar("R")
Work = Callable[[Any, Any, np.random.Generator], R]


class Executor(Protocol):
    def map(self, name: str, function: Work[R], shared: Any, units: Sequence[Any]) -> list[R]:
        """Ordered results of `function(shared, unit, rng)`.

        `function` is defined at a module's top level. `shared`, units and results are plain data:
        numbers, text, None, numeric arrays, and lists, tuples and string-keyed dicts of those.
        An analysis may be run again from its start, so it must ask for the same maps each time,
        each under its own name.
        """
        ...


def unit_rng(seed: int, name: str, position: int) -> np.random.Generator:
    digest = hashlib.sha256(name.encode()).digest()
    return np.random.default_rng([seed, int.from_bytes(digest[:8], "big"), position])


def run_units(
    seed: int, name: str, function: Work[R], shared: Any, units: Sequence[Any], start: int = 0
) -> list[R]:
    """Run a stretch of a map, whose first unit is number `start` of the whole."""
    return [
        function(shared, unit, unit_rng(seed, name, position))
        for position, unit in enumerate(units, start)
    ]
