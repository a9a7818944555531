"""The executor of the command line: this process for small work, every core for the rest."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from biomarker_science.executor import R, Work, run_units

PART_SECONDS = 0.5


@dataclass(frozen=True)
class LocalExecutor:
    """`progress(name, done, total)` is called as a map advances. `workers` defaults to all cores.

    A map starts in this process. It moves to a pool only when what is left looks like taking
    more than `pool_after` seconds, since each worker must first import the libraries.
    """

    seed: int
    workers: int | None = None
    progress: Callable[[str, int, int], None] | None = None
    pool_after: float = 4.0

    def map(self, name: str, function: Work[R], shared: Any, units: Sequence[Any]) -> list[R]:
        results: list[R] = []
        started = time.perf_counter()
        while (done := len(results)) < len(units):
            elapsed = time.perf_counter() - started
            # A first unit may be slow only for what it imports or compiles: wait for a fair sample.
            if done and self.workers != 1 and elapsed >= self.pool_after / 8:
                pace = elapsed / done
                if pace * (len(units) - done) > self.pool_after:
                    return self._finish_in_pool(name, function, shared, units, results, pace)
            results += run_units(self.seed, name, function, shared, units[done : done + 1], done)
            self._report(name, len(results), len(units))
        return results

    def _finish_in_pool(
        self,
        name: str,
        function: Work[R],
        shared: Any,
        units: Sequence[Any],
        results: list[R],
        pace: float,
    ) -> list[R]:
        from joblib import Parallel, cpu_count, delayed, parallel_config

        workers = self.workers or cpu_count()
        fair_share = (len(units) - len(results)) / workers
        size = math.ceil(min(PART_SECONDS / pace, fair_share))
        parts = [
            delayed(run_units)(self.seed, name, function, shared, units[at : at + size], at)
            for at in range(len(results), len(units), size)
        ]
        with parallel_config(backend="loky", inner_max_num_threads=1):
            for part in Parallel(n_jobs=workers, return_as="generator")(parts):
                results += part
                self._report(name, len(results), len(units))
        return results

    def _report(self, name: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(name, done, total)
