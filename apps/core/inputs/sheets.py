"""A schema's rows as a spreadsheet: the template to fill in, and reading it back."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from typing import Any

import pandas as pd
from django.conf import settings
from django.core.files.base import File
from django.template.defaultfilters import filesizeformat

from apps.core.inputs.schema import FieldSpec
from biomarker_science.formats.export import write_xlsx
from biomarker_science.formats.table import Table, normalize, read_table
from biomarker_science.refusal import Problem, Refusal

TYPE_WORDS = {
    "string": "text",
    "integer": "whole number",
    "number": "number",
    "boolean": "yes or no",
    "date": "date, such as 2026-03-31",
    "date-time": "date and time, such as 2026-03-31 14:05",
    "uuid": "random ID",
    "array": "list, with semicolons between",
}


@dataclass
class Rows:
    """Unvalidated rows by line or place, and what was found wrong on the way to them."""

    values: dict[int, Any]
    problems: list[Problem] = field(default_factory=list)
    source: str = ""


def check_bytes(size: int, name: str = "") -> None:
    if size > settings.MAX_FILE_BYTES:
        limit = filesizeformat(settings.MAX_FILE_BYTES)
        raise Refusal(f"A file may hold {limit} at most (MAX_FILE_BYTES).", source=name)


def check_size(file: File) -> None:
    check_bytes(file.size, file.name or "")


def _zero_if_too_low(table: Table, column: str, highest: float) -> pd.Series:
    """A bound such as <5 is 0, for a field in which all values under `highest` mean the same."""
    values, signs = table.bounded(column)
    too_low = ((signs == "<") & (values <= highest)) | (
        signs.isin(["<=", "≤"]) & (values < highest)
    )
    if len(unclear := signs.index[(signs != "") & ~too_low]):
        message = f"Only a bound of <{highest:g} or lower can be used. Write the measured value."
        raise Refusal(Problem(message, line, table.header(column)) for line in unclear.tolist())
    return values.mask(too_low, 0)


def typed_cells(table: Table, column: str, spec: FieldSpec) -> dict[int, Any]:
    readers: dict[str, Callable[[str], pd.Series]] = {
        "integer": table.numbers,
        "number": table.numbers,
        "boolean": table.booleans,
        "date": table.dates,
        "date-time": table.datetimes,
    }
    if "zero_under" in spec.hints:
        readers["number"] = partial(_zero_if_too_low, table, highest=spec.hints["zero_under"])
    if spec.type in readers:
        return dict(readers[spec.type](column).dropna().astype(object).items())  # type: ignore[arg-type]
    words = {str(w).casefold(): v for v, label in spec.choices.items() for w in (v, label)}
    words |= spec.hints.get("synonyms", {})
    # A choice as it is spelt is itself, even where another differs from it only in letter case.
    exact = {value: value for value in spec.choices}
    texts = zip(table.lines.tolist(), table.text(column).to_pylist(), strict=True)
    return {line: exact.get(t, words.get(t.casefold(), t)) for line, t in texts if t}


def read_rows(
    specs: Sequence[FieldSpec],
    file: File,
    *,
    needs: Collection[str],
    ignore: Collection[str] | None,
    sheet: str | None = None,
) -> Rows:
    """A file's rows without their empty cells. `ignore=None` passes over any unknown column.

    `sheet` is the one to read of a workbook that has it.
    """
    check_size(file)
    name = file.name or "the file"
    known = {
        normalize(spelling): spec
        for spec in specs
        for spelling in (*spec.hints.get("aliases", ()), spec.title)
    } | {normalize(spec.name): spec for spec in specs}
    table = read_table(file.read(), name, expected=list(known), sheet=sheet)
    table.text_columns = {column for column, spec in known.items() if spec.type == "string"}
    rows = Rows({line: {} for line in table.frame.index.tolist()}, source=name)
    passed_over = {normalize(column) for column in ignore or ()}
    found: dict[str, str] = {}
    for column, header in zip(table.frame.columns, table.headers, strict=True):
        spec = known.get(column)
        if spec is None:
            if ignore is not None and column not in passed_over and table.frame[column].any():
                near = get_close_matches(column, known, n=1)
                hint = f'Did you mean "{known[near[0]].name}"?' if near else "Rename or remove it."
                rows.problems.append(Problem(f"There is no such column. {hint}", field=header))
            continue
        if spec.name in found:
            message = f'This means the same as the column "{found[spec.name]}". Remove one.'
            raise Refusal(message, field=header, source=name)
        found[spec.name] = header
        try:
            for line, value in typed_cells(table, column, spec).items():
                rows.values[line][spec.name] = value
        except Refusal as refusal:
            rows.problems += refusal.problems
    if missing := [column for column in needs if column not in found]:
        has = ", ".join(table.headers[:12])
        message = f"The file has no such column. Its columns are: {has}."
        raise Refusal([Problem(message, field=column) for column in missing], source=name)
    if not rows.values:
        raise Refusal("The file has a header but no rows.", source=name)
    return rows


def dictionary(specs: Sequence[FieldSpec]) -> tuple[list[str], list[list[str]]]:
    return ["column", "required", "type", "allowed values", "meaning"], [
        [
            spec.name,
            "yes" if spec.required else "no",
            TYPE_WORDS[spec.type],
            ", ".join(map(str, spec.choices)),
            " ".join(filter(None, [f"{spec.title}.", spec.description])),
        ]
        for spec in specs
    ]


def template(specs: Sequence[FieldSpec], title: str) -> bytes:
    return write_xlsx(
        {title: ([spec.name for spec in specs], []), "Guide": dictionary(specs)},
        text_columns=[spec.name for spec in specs if spec.type == "string"],
    )
