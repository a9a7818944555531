"""A report for a terminal: words and tables, without figures."""

import textwrap

from biomarker_science.report.model import Report, Table

WIDTH = 100


def render_text(report: Report, *, full: bool = False) -> str:
    """The opening, with the other sections named; or, if `full`, every table."""
    (_, _, opening), *sections = report.sections()
    blocks = [_wrapped(report.title), _wrapped(report.answer)]
    blocks += [_wrapped(f"Note: {note}") for note in report.notes]
    # Options are not wrapped, so that they can be copied.
    blocks += [
        f"{_wrapped(f'{repeat.label}: run it again with')}\n    {_printable(repeat.options())}"
        for repeat in report.repeats
    ]
    blocks += map(_table, opening)
    if sections and not full:
        names = "; ".join(name for name, _, _ in sections)
        blocks.append(_wrapped(f"Also in this report: {names}; Methods."))
        return "\n\n".join(
            [*blocks, "Add --out FILE.html for all of it, or --full for every table."]
        )
    for name, _, tables in sections:
        if tables:
            blocks += [f"== {_printable(name)} ==", *map(_table, tables)]
    return "\n\n".join([*blocks, _wrapped(f"Methods: {report.methods}")])


def _printable(text: str) -> str:
    """A file's text must not send control codes to the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _wrapped(text: str) -> str:
    return textwrap.fill(_printable(text), WIDTH)


def _table(table: Table) -> str:
    headers = [column.title for column in table.columns]
    rows = [[_printable(cell) for cell in row] for row in (headers, *table.display())]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            cell.ljust(width) if column.format == "text" else cell.rjust(width)
            for cell, width, column in zip(row, widths, table.columns, strict=True)
        ).rstrip()
        for row in rows
    ]
    lines.insert(1, "  ".join("-" * width for width in widths))
    return "\n".join([_wrapped(table.title), *lines, _wrapped(table.note)]).rstrip()
