import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Row:
    """With `within`, ours may take that many times the peer's time; else it must be `faster`.

    `also` says whether the goal's other conditions hold.
    """

    job: str
    peer: str
    ours: float
    theirs: float
    within: float | None = None
    faster: float | None = None
    note: str = ""
    also: bool = True

    @property
    def reached(self) -> bool:
        if self.within:
            return self.also and self.ours / self.theirs <= self.within
        return self.also and self.theirs / self.ours >= (self.faster or 0)

    def __str__(self) -> str:
        if self.within:
            ratio = self.ours / self.theirs
            verdict = f"{ratio:.1f}x its time; goal: within {self.within:g}x"
        else:
            ratio = self.theirs / self.ours
            verdict = f"{ratio:.1f}x faster; goal: {self.faster:g}x"
        lines = [
            f"{self.job}: {'reached' if self.reached else 'MISSED'}",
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
