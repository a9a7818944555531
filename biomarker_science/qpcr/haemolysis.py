"""Signs of haemolysis in one sample: absorbance indexes, and miR-23a against miR-451a.

Plain arithmetic, light enough for a web process. The limits are settings because they depend on
the path length and the platform.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

ABSORBANCES = ("A375", "A380", "A385", "A414", "A415", "A450")
LABELS = {
    "a414": "Absorbance at 414 nm",
    "harboe": "Haemoglobin by Harboe (mg/L)",
    "hs_score": "Haemolysis score",
    "h_ratio": "A414 / A375",
    "mir_difference": "miR-23a less miR-451a (Cq)",
}
_FLAGS = "A sample above this is flagged as haemolysed. Left empty, it flags nothing."
Index = Literal["a414", "harboe", "hs_score", "h_ratio", "mir_difference"]
Grade = Literal["clear", "possible", "haemolysed", "unknown"]


class Curve(BaseModel):
    """A dilution series' line: index = intercept + slope * x, where x is the percentage of red
    cells or, on the log scale, its log2."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    index: Index
    scale: Literal["linear", "log"]
    intercept: float
    slope: float
    margin: float = Field(ge=0, description="The residual SD times Student's t.")
    tubes: int = Field(ge=3)
    centre: float = Field(description="The mean of x.")
    spread: float = Field(gt=0, description="The sum of squares of x about its mean.")
    lowest: float = Field(ge=0, description="The least percentage in the series.")
    highest: float = Field(gt=0, le=100, description="The greatest percentage in the series.")

    @model_validator(mode="after")
    def _can_be_read_backwards(self) -> Self:
        if self.slope <= self.margin / math.sqrt(self.spread):
            raise ValueError("The curve does not clearly rise with the share of red cells.")
        if self.lowest >= self.highest or (self.scale == "log" and self.lowest == 0):
            raise ValueError("The curve's range must run upwards, from above 0 on the log scale.")
        return self


class HaemolysisLimits(BaseModel):
    """Above which an index flags a sample. A blank limit flags nothing."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    a414: float | None = Field(0.2, gt=0, title=LABELS["a414"], description=_FLAGS)
    harboe: float | None = Field(None, gt=0, title=LABELS["harboe"], description=_FLAGS)
    hs_score: float | None = Field(0.057, gt=0, title=LABELS["hs_score"], description=_FLAGS)
    h_ratio: float | None = Field(1.4, gt=0, title=LABELS["h_ratio"], description=_FLAGS)
    mir_possible: float = Field(5, title="Cq difference from which haemolysis is possible")
    mir_difference: float = Field(7, title="Cq difference above which a sample is haemolysed")
    steady_mirna: str = Field("miR-23a-3p", title="miRNA that red cells do not raise")
    red_cell_mirna: str = Field("miR-451a", title="miRNA of red cells")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.mir_possible > self.mir_difference:
            raise ValueError("The limit for possible haemolysis must not exceed the other.")
        return self


@dataclass(frozen=True)
class Reading:
    """A number, or with the qualifier "<" or ">" a bound on it."""

    value: float
    qualifier: str = ""


def absorbance_indexes(absorbances: Mapping[str, float | None]) -> dict[str, float]:
    """The indexes that these absorbances, named as in ABSORBANCES, allow. 414 and 415 nm are one
    peak, so either stands in for the other. Harboe's assumes 1 cm of undiluted sample."""
    a = {k.upper(): v for k, v in absorbances.items() if v is not None and math.isfinite(v)}
    peak = a.get("A414", a.get("A415"))
    if peak is None:
        return {}
    found = {"a414": peak}
    if "A380" in a and "A450" in a:
        found["harboe"] = 1680 * a.get("A415", peak) - 840 * (a["A380"] + a["A450"])
    if "A385" in a:
        found["hs_score"] = peak - a["A385"] + 0.16 * a["A385"]
    if a.get("A375", 0) > 0:
        found["h_ratio"] = peak / a["A375"]
    return found


def mir_difference(steady: Reading, red_cell: Reading) -> Reading | None:
    """Cq(miR-23a) - Cq(miR-451a), which red cells raise. A non-detect is Reading(limit, ">") and
    makes the difference a bound; two leave nothing to say."""
    if steady.qualifier and red_cell.qualifier:
        return None
    qualifier = ">" if steady.qualifier else "<" if red_cell.qualifier else ""
    return Reading(steady.value - red_cell.value, qualifier)


def grade(index: str, reading: Reading, limits: HaemolysisLimits) -> Grade:
    """Unknown without a limit, or where a bound leaves both sides of it open."""
    limit = getattr(limits, index)
    if limit is None:
        return "unknown"
    value = round(reading.value, 9)  # 27.1 - 20.1 is not above 7
    clear = value < limits.mir_possible if index == "mir_difference" else value <= limit
    if reading.qualifier == ">":
        return "haemolysed" if value >= limit else "unknown" if clear else "possible"
    if reading.qualifier == "<":
        return "clear" if clear else "unknown"
    return "haemolysed" if value > limit else "clear" if clear else "possible"


@dataclass(frozen=True)
class Contamination:
    """Percent red cells. Outside the series it is that end with "<" or ">"; a limit of the
    interval that lies outside is None."""

    percent: Reading
    low: float | None = None
    high: float | None = None


def contamination(curve: Curve, reading: Reading) -> Contamination | None:
    """The curve read backwards. The interval holds the percentages whose prediction interval
    holds the reading (Fieller). None where a bound says nothing within the series."""
    x = (reading.value - curve.intercept) / curve.slope
    ends = [math.log2(p) if curve.scale == "log" else p for p in (curve.lowest, curve.highest)]

    def percent(at: float) -> float:
        return 2**at if curve.scale == "log" else at

    g = (curve.margin / curve.slope) ** 2 / curve.spread
    away = x - curve.centre
    variance = away**2 / curve.spread + (1 - g) * (1 + 1 / curve.tubes)
    half = curve.margin / curve.slope * math.sqrt(variance)
    edges = [curve.centre + (away + sign * half) / (1 - g) for sign in (-1, 1)]
    low, high = (percent(e) if ends[0] <= e <= ends[1] else None for e in edges)
    if ends[0] <= x <= ends[1]:
        found = Reading(percent(x), reading.qualifier)
    else:
        found = Reading(curve.lowest, "<") if x < ends[0] else Reading(curve.highest, ">")
        if reading.qualifier not in ("", found.qualifier):
            return None
        if found.value == 0:  # Less than none is none.
            found = Reading(0.0)
    return Contamination(
        found, None if reading.qualifier == "<" else low, None if reading.qualifier == ">" else high
    )
