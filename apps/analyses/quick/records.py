"""The clinic's side of a table: its rows as participants, visits and specimens."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from pydantic import create_model

from apps.analyses.quick.names import field_name
from apps.analyses.quick.schemas import ROLES, Mapping
from apps.core.inputs.schema import Name, describe, validate
from apps.core.inputs.sheets import typed_cells
from apps.specimens.schemas import ParticipantRow, SpecimenRow, VisitRow
from apps.studies.schemas import FieldRow
from biomarker_science.analyses import columns
from biomarker_science.formats.dates import NOT_A_DATE
from biomarker_science.formats.numbers import NOT_A_NUMBER
from biomarker_science.formats.table import Table
from biomarker_science.refusal import Problem, Refusal
from biomarker_science.report.measures import listed

NO_SITE, ONE_LAB, AGE_AT_VISIT = "Not recorded", "Lab", "age_at_visit"
MOST_LABS, MOST_FIELDS, LONGEST_TEXT = 20, 100, 500
OF_PARTICIPANT = ["participant", "site", "sex", "age", "enrolled_on"]
OF_SPECIMEN = ["collected_at", "frozen_at", "storage_celsius", "freeze_thaws"]

_KNOWN = ParticipantRow.model_fields | VisitRow.model_fields | SpecimenRow.model_fields
_OPTIONAL: dict[str, Any] = {
    role: create_model("Cell", **{role: (_KNOWN[role].annotation, _KNOWN[role])})  # type: ignore[call-overload]
    for role in ROLES
    if role != "lab"
}
# For each role, a schema of that one cell, with the rules of the register that will take it.
_CELLS = _OPTIONAL | {"lab": create_model("Cell", lab=(Name, ...))}


@dataclass
class Records:
    """Each frame is indexed by the file's line: for a participant or a visit, its first.

    rows: visit (the line of the row's visit), lab and replicate.
    headers: the file's header for each column of the frames that has one.
    """

    rows: pd.DataFrame
    participants: pd.DataFrame
    visits: pd.DataFrame
    fields: list[FieldRow]
    headers: dict[str, str]
    notes: list[str] = field(default_factory=list)


def _by_line(table: Table, cells: dict[Any, Any]) -> pd.Series:
    lines = table.lines.tolist()
    return pd.Series([cells.get(line) for line in lines], index=lines, dtype=object)


def _lines_of(column: pd.Series) -> dict[int, Any]:
    return dict(zip(column.index.tolist(), column.tolist(), strict=True))


def _filled(table: Table, header: str) -> dict[int, str]:
    cells = table.cells(header)
    return dict(zip(table.lines[cells.row].tolist(), cells.text.to_pylist(), strict=True))


def _role(table: Table, role: str, header: str) -> pd.Series:
    [spec] = describe(_CELLS[role])
    cells = typed_cells(table, header, spec)
    # As a site, NA may well be North America.
    if spec.type == "string" and role != "site":
        unknown = columns.placeholders(()) if spec.choices else set()
        cells = {n: cells[n] for n in _filled(table, header) if cells[n].lower() not in unknown}
    checked, faults = {}, {}
    for value in set(cells.values()):
        try:
            checked[value] = getattr(validate(_CELLS[role], {role: value}), role)
        except Refusal as refusal:
            faults[value] = refusal.problems[0].message
    problems = [Problem(faults[v], n, header, str(v)[:60]) for n, v in cells.items() if v in faults]
    if role in ("participant", "visit", "lab"):
        message = "This is empty. Every row needs one."
        problems += [Problem(message, n, header) for n in table.lines.tolist() if n not in cells]
    if problems:
        raise Refusal(problems)
    found = _by_line(table, {line: checked[value] for line, value in cells.items()})
    if role in ("site", "lab", "visit"):
        return columns.groups(found).where(found.notna(), None)
    return found


def _own(table: Table, header: str, notes: list[str]) -> tuple[str, pd.Series]:
    """A column's type and values. It is text unless every cell is a number, or a date."""
    texts = _filled(table, header)
    for kind, read, unlike in [
        ("number", table.numbers, NOT_A_NUMBER),
        ("date", table.dates, NOT_A_DATE),
    ]:
        try:
            return kind, _by_line(table, read(header).dropna().to_dict())
        except Refusal as refusal:
            others = [problem for problem in refusal.problems if problem.message == unlike]
            if not others:
                raise
            if 2 * len(others) < len(texts):
                first = f'row {others[0].row} ("{others[0].value}")'
                notes.append(f"{header} is kept as text, since {first} is not a {kind}.")
                break
    message = f"A field holds {LONGEST_TEXT} characters at most. Shorten this, or leave it out."
    if long := [n for n, text in texts.items() if len(text) > LONGEST_TEXT]:
        raise Refusal(Problem(message, line, header) for line in long)
    return "text", _by_line(table, texts)


def _look_alikes(cells: pd.DataFrame, headers: dict[str, str]) -> Iterator[str]:
    for role in ("site", "lab", "visit"):
        names = pd.Series(cells[role].dropna().unique() if role in headers else [], dtype=object)
        bare = names.map(lambda name: re.sub(r"(?<!\d)\W+(?!\d)|\W+$", "", name).casefold())
        if len(alike := names[bare.duplicated(keep=False)]):
            quoted = listed(f'"{name}"' for name in alike)
            yield f"{headers[role]} has {quoted}, which look alike but are kept apart."


def _first_lines(*keys: pd.Series) -> pd.Series:
    """For each row, the first line that has the same keys."""
    return keys[0].index.to_series().groupby(list(keys), sort=False).transform("first")


def _visit_names(cells: pd.DataFrame, person: pd.Series, notes: list[str]) -> pd.Series:
    if "visit" in cells:
        return cells["visit"]
    number = cells.groupby([person, cells["lab"]]).cumcount() + 1
    for role in ("date", "collected_at"):
        if role in cells and cells[role].notna().all() and person.duplicated().any():
            notes.append("A participant's rows of one day are one visit, named by its date.")
            return cells[role].map(lambda when: f"{when:%Y-%m-%d}")
    if number.max() > 1:
        if cells["lab"].nunique() > 1:
            message = (
                "This participant has several rows at one lab, and nothing says which rows of the "
                "other labs belong with them. Add a visit column."
            )
            again = _lines_of(cells["participant"][number > 1])
            raise Refusal(Problem(message, n, "visit", name) for n, name in again.items())
        notes.append("With no visit column, a participant's rows are visits 1, 2, … in file order.")
    return number.astype(str)


def _one_each(
    cells: pd.DataFrame, first: pd.Series, headers: dict[str, str], what: str
) -> tuple[pd.DataFrame, list[Problem]]:
    """A row for each value of `first`. Its rows must agree; an empty cell agrees with any."""
    if first.is_unique:
        return cells, []
    merged, problems = cells.groupby(first).first(), []
    for name in headers.keys() & set(cells) - {"participant"}:
        differs = cells[name].notna() & (cells[name] != first.map(merged[name]))
        message = f"An earlier row of this {what} has another value. Correct one of them."
        if name not in ROLES:
            message += " If it differs by lab or replicate, make it a marker or leave it out."
        problems += [
            Problem(message, line, headers[name], f"{value} against {merged[name][first[line]]}")
            for line, value in _lines_of(cells[name][differs]).items()
        ]
    return merged.astype(object).where(merged.notna(), None), problems


def _columns(
    table: Table, mapping: Mapping, taken: Collection[str], notes: list[str]
) -> tuple[dict[str, pd.Series], dict[str, str], list[FieldRow]]:
    headers = {role: header for role in ROLES if (header := getattr(mapping, role))}
    found, fields, problems = {}, [], []
    for role, header in headers.items():
        try:
            if role != "outcome":
                found[role] = _role(table, role, header)
        except Refusal as refusal:
            problems += refusal.problems
    for header in mapping.keep:
        name = field_name(header, {*taken, *headers})
        try:
            kind, found[name] = _own(table, header, notes)
        except Refusal as refusal:
            problems += refusal.problems
            continue
        headers[name] = header
        fields.append(FieldRow(name=name, table="visit", type=kind, label=header[:100]))
    if problems:
        raise Refusal(problems)
    return found, headers, fields


def read(table: Table, mapping: Mapping, outcome: pd.Series, markers: Collection[str]) -> Records:
    if len(mapping.keep) > MOST_FIELDS:
        message = f"{MOST_FIELDS} other fields can be kept, not {len(mapping.keep):,}."
        raise Refusal(f"{message} Make the rest markers, or leave them out.", field="keep")
    notes: list[str] = []
    found, headers, fields = _columns(table, mapping, markers, notes)
    cells = pd.DataFrame({"lab": ONE_LAB, "site": None, "outcome": outcome} | found)
    if "participant" not in cells:
        cells["participant"] = [f"Row {line}" for line in cells.index]
        notes.append("There is no participant column, so every row counts as a different person.")
    if (labs := cells["lab"].nunique()) > MOST_LABS:
        raise Refusal(f"A table has {MOST_LABS} labs at most, not {labs:,}.", field=mapping.lab)
    notes += _look_alikes(cells, headers)
    person = _first_lines(cells["participant"].str.lower())
    if (respelt := cells["participant"] != person.map(cells["participant"])).any():
        ids = listed(cells["participant"][respelt].unique())
        notes.append(f"IDs that differ only in letter case are one participant: {ids}.")
    cells["participant"] = person.map(cells["participant"])
    cells["visit"] = _visit_names(cells, person, notes)
    visit = _first_lines(person, cells["visit"])

    if "age" in cells:
        ages = cells["age"].astype(float).groupby(person)
        if (ages.nunique() > 1).any():
            name = field_name(AGE_AT_VISIT, {*markers, *headers})
            cells[name], headers[name] = cells["age"], headers["age"]
            cells["age"] = ages.transform("min")
            fields.append(FieldRow(name=name, table="visit", type="number"))
            notes.append(f"Age is each participant's lowest. Each visit's own is kept as {name}.")
    own = [name for name in OF_PARTICIPANT if name in cells]
    participants, problems = _one_each(cells[own], person, headers, "participant")
    visits, more = _one_each(cells.drop(columns=["lab", *own[1:]]), visit, headers, "visit")
    if {"collected_at", "frozen_at"} <= set(visits):
        times = visits[["collected_at", "frozen_at"]].dropna()
        early = times.index[times["frozen_at"] < times["collected_at"]].tolist()
        message = "This is before the specimen was collected."
        more += [Problem(message, line, mapping.frozen_at) for line in early]
    if problems or more:
        raise Refusal([*problems, *more])

    rows = pd.DataFrame({"visit": visit, "lab": cells["lab"]})
    rows["replicate"] = rows.groupby(["visit", "lab"]).cumcount() + 1
    if again := (rows["replicate"] > 1).sum():
        notes.append(f"Rows that repeat a visit at one lab are kept as replicates: {again:,}.")
    if mapping.site and (nowhere := participants["site"].isna().sum()):
        notes.append(f'Participants with no site, who are put under "{NO_SITE}": {nowhere:,}.')
    participants = participants.assign(site=participants["site"].fillna(NO_SITE))
    return Records(rows, participants, visits, fields, headers, notes)
