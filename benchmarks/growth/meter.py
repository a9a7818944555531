"""The CPU time and the memory of a step, in this process and its Postgres backend."""

import ctypes
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import psutil
import pyarrow
from django.db import connection

# Noise, and the logarithm of a sort, on top of the job's own growth.
SLACK = 1.3
# Below these a ratio is mostly rounding, so a smaller cost counts as this much.
LEAST_SECONDS, LEAST_MB = 0.02, 10
OWN = Path("/proc/self")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def _cpu() -> float:
    connection.ensure_connection()
    backend = psutil.Process(connection.connection.get_backend_pid()).cpu_times()
    return time.process_time() + backend.user + backend.system


def _peak(*, reset: bool = False) -> float:
    """In MB. Only Linux can start a process's peak anew; elsewhere this is the present size."""
    if not OWN.exists():
        return psutil.Process().memory_info().rss / 2**20
    if reset:
        # Or a step would reuse what an earlier one freed, and seem to need nothing.
        pyarrow.default_memory_pool().release_unused()
        getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
        (OWN / "clear_refs").write_text("5")
    return int(re.findall(r"VmHWM:\s*(\d+)", (OWN / "status").read_text())[0]) / 1024


@dataclass
class Meter:
    """`with meter("Lock", "API"): ...` notes that step's cost in a study of `people`."""

    people: int
    seed: int
    costs: dict[str, Cost] = field(default_factory=dict)

    @contextmanager
    def __call__(self, feature: str, way: str) -> Iterator[None]:
        held, began = _peak(reset=True), _cpu()
        yield
        self.costs[f"{feature} ({way})"] = Cost(_cpu() - began, max(0, _peak() - held))


def comparison(small: Meter, large: Meter) -> Iterator[str]:
    misses, most = 0, SLACK * large.people / small.people
    for step, before in small.costs.items():
        after = large.costs[step]
        slower = max(after.seconds, LEAST_SECONDS) / max(before.seconds, LEAST_SECONDS)
        larger = max(after.megabytes, LEAST_MB) / max(before.megabytes, LEAST_MB)
        misses += (missed := max(slower, larger) > most)
        yield (
            f"  {step:<46}{before.seconds:6.2f} s {after.seconds:6.2f} s {slower:5.1f}x  "
            f"{before.megabytes:5.0f} MB {after.megabytes:5.0f} MB {larger:5.1f}x"
            + "  MISSED"
            * missed
        )
    yield f"  {len(small.costs) - misses} of {len(small.costs)} steps grew by {most:g}x at most"
