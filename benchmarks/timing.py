import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Row:
    """With `within`, ours may take that many times the peer's time; else it must be `faster`."""

    job: str
    peer: str
    ours: float
    theirs: float
    within: float | None = None
    faster: float | None = None
    note: str = ""

    def __str__(self) -> str:
        if self.within:
            ratio = self.ours / self.theirs
            verdict = f"{ratio:.1f}x its time; goal: within {self.within:g}x"
            reached = ratio <= self.within
        else:
            ratio = self.theirs / self.ours
            verdict = f"{ratio:.1f}x faster; goal: {self.faster:g}x"
            reached = ratio >= (self.faster or 0)
        lines = [
            f"{self.job}: {'reached' if reached else 'MISSED'}",
            f"  ours {self.ours * 1000:,.1f} ms; {self.peer} {self.theirs * 1000:,.1f} ms",
            f"  {verdict}",
        ]
        return "\n".join([*lines, *filter(None, [self.note and f"  {self.note}"])])


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def typical(times: list[float]) -> float:
    """The median, without the first run, which also imports and warms up."""
    return median(times[1:])
