"""A report's tables as spreadsheets, with their numbers unrounded."""

from collections.abc import Sequence

from biomarker_science.formats.export import write_csv, write_xlsx
from biomarker_science.report.model import Cell, Report, Table


def to_csv(table: Table) -> bytes:
    return write_csv(*_grid(table))


def table_file(table: Table, format: str) -> bytes:
    if format == "csv":
        return to_csv(table)
    about = [["Table", table.title], ["Note", table.note]]
    notes = {"Note": (["Part", "Text"], about)} if table.note else {}
    return write_xlsx({"Table": _grid(table), **notes})


def to_xlsx(report: Report) -> bytes:
    """A sheet of the report's words, one of its summary, then one for each table."""
    words: list[Sequence[Cell]] = [
        ["Title", report.title],
        ["Answer", report.answer],
        *(["Note", note] for note in report.notes),
        *([table.title, table.note] for table in report.tables if table.note),
        ["Methods", report.methods],
    ]
    sheets: dict[str, tuple[Sequence[str], Sequence[Sequence[Cell]]]] = {
        "Report": (["Part", "Text"], words),
        "Summary": (["Name", "Value"], list(report.summary.items())),
    }
    for position, table in enumerate(report.tables, 1):
        sheets[f"{position} {table.title}"] = _grid(table)
    return write_xlsx(sheets)


def _grid(table: Table) -> tuple[list[str], list[list[Cell]]]:
    return [column.title for column in table.columns], table.rows
