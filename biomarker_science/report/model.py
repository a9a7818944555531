"""A report is plain data, so that it can be stored as JSON and shown again unchanged."""

import math
import re
import shlex
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from biomarker_science.report import display

Cell = int | float | str | None
Format = Literal["text", "count", "number", "decimal", "percent", "p"]

NO_VALUE = "–"
SHOW: dict[Format, Callable[[Any], str]] = {
    "text": str,
    "count": display.count,
    "number": display.number,
    "decimal": display.decimal,
    "percent": display.percent,
    "p": display.p_value,
}


def plain(value: Any) -> Any:
    """Arrays become lists. NaN and infinity, which Postgres's JSON refuses, become None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


Plain = BeforeValidator(plain)


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Figure(Part):
    """Figures and tables that name a `section` are shown together, after those that name none."""

    title: str
    section: str = ""
    caption: str = ""
    plotly: Annotated[dict[str, Any], Plain]
    # A ROC curve's counts, with which explorer.js puts sliders under the figure.
    explorer: Annotated[dict[str, Any] | None, Plain] = None


class Column(Part):
    """A percent is stored as a share of 1. With no format, each row's own applies."""

    title: str
    format: Format | None = "text"


class Table(Part):
    title: str
    section: str = ""
    note: str = ""
    columns: list[Column]
    rows: Annotated[list[list[Cell]], Plain]
    row_formats: list[Format] = []

    @model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        if any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError("every row needs one value for each column")
        by_row = any(column.format is None for column in self.columns)
        if by_row and len(self.row_formats) != len(self.rows):
            raise ValueError("a column without a format needs one for each row")
        return self

    def file_name(self, extension: str) -> str:
        words = re.sub(r"\W+", " ", self.title.replace("×", "x")).strip()
        return f"{words[:80] or 'Table'}.{extension}"

    def display(self) -> list[list[str]]:
        """The text of each cell."""
        return [
            [
                _show(value, column.format or self.row_formats[position])
                for value, column in zip(row, self.columns, strict=True)
            ]
            for position, row in enumerate(self.rows)
        ]


def _show(value: Cell, format: Format) -> str:
    if value is None:
        return NO_VALUE
    return value if isinstance(value, str) else SHOW[format](value)


class Repeat(Part):
    """An offer to run an analysis again with these row filters added."""

    label: str
    where: list[str]

    def options(self) -> str:
        """As typed in a shell. `--set` reads a list as a line of CSV."""
        items = (
            '"' + text.replace('"', '""') + '"' if {",", '"'} & set(text) else text
            for text in self.where
        )
        return shlex.join(word for item in items for word in ("--set", f"where={item}"))


class Report(Part):
    """`answer` is one sentence. A None in `summary` could not be computed; the report says why."""

    title: str
    answer: str
    notes: list[str] = []
    repeats: list[Repeat] = []
    summary: Annotated[dict[str, int | float | None], Plain] = {}
    figures: list[Figure] = []
    tables: list[Table] = []
    methods: str = ""
    artifacts: Annotated[dict[str, Any], Plain] = {}

    def sections(self) -> list[tuple[str, list[Figure], list[Table]]]:
        """The opening, then in the order of their first table.

        A section with only figures follows that of the figure before it.
        """
        names = list(dict.fromkeys(["", *(table.section for table in self.tables)]))
        drawn = dict.fromkeys(["", *(figure.section for figure in self.figures)])
        for before, name in pairwise(drawn):
            if name not in names:
                names.insert(names.index(before) + 1, name)
        return [
            (
                name,
                [figure for figure in self.figures if figure.section == name],
                [table for table in self.tables if table.section == name],
            )
            for name in names
        ]
