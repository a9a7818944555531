"""What a bundle holds, and how a new run differs from it."""

from dataclasses import dataclass
from importlib.metadata import version
from itertools import zip_longest
from typing import Any, Literal, Self

from pydantic import BaseModel

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.report import Cell, Report

LIBRARIES = ["biomarker-portal", "numpy", "pandas", "scikit-learn", "scipy"]


def versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


class Manifest(BaseModel):
    """`source` says in words where the data came from. The seed is among the settings."""

    format: Literal[1] = 1
    analysis: str
    source: str
    settings: dict[str, Any]
    versions: dict[str, str]


class TableNumbers(BaseModel):
    title: str
    rows: list[list[Cell]]


def _comparable(cell: Cell) -> Cell:
    # Postgres gives 1e23 back as a whole number, which the nearest float is not equal to.
    return float(cell) if isinstance(cell, int) else cell


class Numbers(BaseModel):
    summary: dict[str, int | float | None]
    tables: list[TableNumbers]

    @classmethod
    def of(cls, report: Report) -> Self:
        return cls.model_validate(report, from_attributes=True)

    def differences(self, new: "Numbers") -> list[str]:
        """Exact, to the last bit."""
        found = []
        for name in sorted({*self.summary, *new.summary}):
            was, now = (numbers.summary.get(name, "absent") for numbers in (self, new))
            if _comparable(was) != _comparable(now):
                found.append(f"{name} was {was} and is {now}")
        for old, table in zip_longest(self.tables, new.tables):
            grids = [t and [list(map(_comparable, row)) for row in t.rows] for t in (old, table)]
            if grids[0] != grids[1]:
                found.append(f'the table "{(old or table).title}" differs')
        return found


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    data: Dataset
    expected: Numbers
