"""A study's tables, with their contents page and dictionary, as one zip or one workbook."""

import io
from collections.abc import Mapping
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.utils import timezone

from apps.coordination.export.parts import Part, parts
from apps.core.downloads import Attachment
from apps.core.inputs.sheets import TYPE_WORDS
from apps.core.listing import Column
from apps.core.snapshot import snapshot
from apps.studies.models import Member, Study
from biomarker_science.formats.export import SHEET_ROWS, csv_lines, write_xlsx
from biomarker_science.refusal import Refusal

ABOUT = [
    Column("table", "A sheet of the workbook, or a file of the zip"),
    Column("rows", "How many rows it holds", type="integer"),
    Column("note", "What it holds, and what was left out"),
]
DICTIONARY = [
    Column("table", "The table that has the column"),
    Column("column", "Its header"),
    Column("type", "The type of its values"),
    Column("values", "Its allowed values, where there is a list"),
    Column("meaning", "What it means"),
]


def _entry(part: Part, column: Column) -> list[str]:
    allowed = () if column.type == "boolean" else part.choices.get(column.name, column.labels)
    meaning = f"{column.heading}. {column.description}".strip()
    return [part.title, column.name, TYPE_WORDS[column.type], ", ".join(allowed), meaning]


def _tables(study: Study, by: Member) -> list[Part]:
    found = list(parts(by))
    heading = f"{study}, exported {timezone.now():%Y-%m-%d %H:%M} UTC."
    heading += " These data are simulated." if study.simulated else ""
    heading += f" Source of the data: {study.source}" if study.source else ""
    contents: list[list[Any]] = [["About", None, heading]]
    contents += [[part.title, part.count if part.columns else None, part.note] for part in found]
    entries: list[list[str]] = []
    tables = [
        Part("About", ABOUT, len(contents), contents),
        Part("Dictionary", DICTIONARY, 0, entries),
        *(part for part in found if part.columns),
    ]
    entries += [_entry(part, column) for part in tables for column in part.columns]
    return tables


def _headers(part: Part) -> list[str]:
    return [column.name for column in part.columns]


def _zip(tables: list[Part]) -> bytes:
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for part in tables:
            member = archive.open(f"{part.title}.csv", "w")
            with io.TextIOWrapper(member, "utf-8-sig", newline="") as text:
                text.writelines(csv_lines(_headers(part), part.cells))
    return file.getvalue()


def _workbook(tables: list[Part]) -> bytes:
    if long := [part.title for part in tables if part.count > SHEET_ROWS]:
        raise Refusal(f"{long[0]} has more rows than a worksheet holds. Download the CSV files.")
    return write_xlsx({part.title: (_headers(part), part.cells) for part in tables}, large=True)


def whole_study(study: Study, by: Member, query: Mapping[str, str]) -> Attachment:
    """Rows pass through a few thousand at a time; only datasets and the packed file are held."""
    kind = query.get("export", "csv")
    if kind not in ("csv", "xlsx"):
        raise Refusal("This should be csv or xlsx.", field="export")
    with snapshot():
        tables = _tables(study, by)
        extension, content = ("zip", _zip(tables)) if kind == "csv" else (kind, _workbook(tables))
    return Attachment(f"{study} {timezone.localdate()}.{extension}", content)
