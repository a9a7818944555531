"""`biomarker-portal inspect`: read a file as an upload would, with no server."""

import json
from pathlib import Path
from typing import Any

import click

TABLE = "table"


@click.command()
@click.argument("kind")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def inspect(kind: str, file: Path, as_json: bool) -> None:
    """Read FILE as an upload would, and say what it holds.

    KIND is a kind of assay, such as msa, seldi or gcms, or table for any CSV file or workbook.
    Of a table with a column called "code", the results are counted too.
    """
    summary = _summary(kind, file)
    if as_json:
        click.echo(json.dumps(summary))
        return
    for key, value in summary.items():
        # As JSON, a header cannot send control codes to the terminal.
        shown = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value
        click.echo(f"{key.replace('_', ' '):<11} {shown}")


def _summary(kind: str, file: Path) -> dict[str, Any]:
    from biomarker_science.formats.table import read_table
    from biomarker_science.general.reader import from_table, holds_results
    from biomarker_science.kinds import KINDS

    if kind == TABLE:
        table = read_table(file.read_bytes(), file.name, expected=["code"])
        shape = {"rows": len(table), "columns": len(table.headers), "headers": table.headers}
        return shape | (from_table(table).summary if holds_results(table) else {})
    if kind not in KINDS:
        known = ", ".join([*KINDS, TABLE])
        raise click.BadParameter(f"choose from {known}.", param_hint="KIND")
    return KINDS[kind].read(file.read_bytes(), file.name).summary
