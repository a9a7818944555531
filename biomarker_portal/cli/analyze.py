"""`biomarker-portal analyze`: run an analysis on a local table, with no server."""

import csv
import sys
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from biomarker_science.analyses.registry import ANALYSES, Analysis
from biomarker_science.analyses.settings import Settings
from biomarker_science.refusal import Problem, Refusal

BAR = 30


class ListingSettings(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for analysis in ANALYSES.values():
            with formatter.section(f"Settings of {analysis.name}"):
                formatter.write_text(analysis.description)
                formatter.write_paragraph()
                fields = analysis.settings.model_fields.items()
                in_order = sorted(fields, key=lambda item: not item[1].is_required())
                formatter.write_dl([(name, _help(field)) for name, field in in_order])


@click.command(cls=ListingSettings)
@click.argument("name", type=click.Choice(list(ANALYSES)), metavar="NAME")
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--set",
    "pairs",
    multiple=True,
    metavar="NAME=VALUE",
    help="A setting. For a list, repeat it or put commas between the values.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("--full", is_flag=True, help="Print every table, not only the report's opening.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Write the report, with its figures, as one page that needs no network.",
)
def analyze(
    name: str, table: Path, pairs: tuple[str, ...], as_json: bool, full: bool, out: Path | None
) -> None:
    """Run the analysis NAME on TABLE, a CSV file or workbook."""
    analysis = ANALYSES[name]
    settings = _settings(analysis, pairs)
    if out and (out.suffix.lower() not in (".html", ".htm") or not out.parent.is_dir()):
        raise Refusal("Name an .html file in a folder that exists.", field="--out")

    from biomarker_science.analyses.from_file import read_dataset
    from biomarker_science.local_executor import LocalExecutor
    from biomarker_science.report.html import render_page
    from biomarker_science.report.text import render_text

    data = read_dataset(table.read_bytes(), table.name, analysis, settings)
    executor = LocalExecutor(settings.seed, progress=_progress if sys.stderr.isatty() else None)
    try:
        report = analysis.run(data, settings, executor)
    except Refusal as refusal:
        raise Refusal(refusal.problems, source=table.name) from None
    if out:
        try:
            out.write_text(render_page(report), encoding="utf-8")
        except OSError as error:
            raise Refusal(f"Cannot write {out}: {error.strerror}.", field="--out") from None
    click.echo(report.model_dump_json() if as_json else render_text(report, full=full))


def _settings(analysis: Analysis, pairs: tuple[str, ...]) -> Settings:
    fields = analysis.settings.model_fields
    values: dict[str, Any] = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise Refusal(f'"{pair}" has no value. Write NAME=VALUE.', field="--set")
        if name not in fields:
            near = "".join(f" Did you mean {n}?" for n in get_close_matches(name, fields, 1))
            raise Refusal(
                f'{analysis.name} has no setting "{name}".{near} It takes {", ".join(fields)}.',
                field="--set",
            )
        if get_origin(fields[name].annotation) is list:
            rows = csv.reader(value.splitlines(), skipinitialspace=True)
            values.setdefault(name, []).extend(item for row in rows for item in row)
        elif name in values:
            raise Refusal("This is set twice. Give it once.", field=name)
        else:
            values[name] = value
    try:
        return analysis.settings(**values)
    except ValidationError as invalid:
        problems = []
        for error in invalid.errors():
            name = str(error["loc"][0])
            cause = f"Add --set {name}=VALUE" if error["type"] == "missing" else error["msg"]
            problems.append(Problem(f"{cause}. {fields[name].description}", field=name))
        raise Refusal(problems) from None


def _help(field: FieldInfo) -> str:
    facts = []
    if get_origin(field.annotation) is Literal:
        facts.append(" | ".join(get_args(field.annotation)))
    if get_origin(field.annotation) is list:
        facts.append("list")
    if field.is_required():
        facts.append("required")
    elif field.default not in (None, []):
        facts.append(f"default: {field.default}")
    return f"{field.description}  [{'; '.join(facts)}]" if facts else str(field.description)


def _progress(name: str, done: int, total: int) -> None:
    bar = ("#" * (BAR * done // total)).ljust(BAR, "-")
    line = f"{name}  [{bar}]  {done / total:4.0%}"
    click.echo(f"\r{line if done < total else ' ' * len(line)}\r", err=True, nl=False)
