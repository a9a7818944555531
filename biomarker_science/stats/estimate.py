"""A statistic with its interval, or the reason that there is none."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """`why` explains whatever is None. A proportion also has its `hits` and its `total`."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    why: str = ""
    hits: int | None = None
    total: int | None = None

    def named(self, name: str) -> dict[str, float | None]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}
