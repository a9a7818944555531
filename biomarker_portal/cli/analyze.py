"""`biomarker-portal analyze`: run an analysis on a local table, with no server."""

import csv
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args, get_origin

import click
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from biomarker_science.analyses.registry import ANALYSES, Analysis
from biomarker_science.analyses.settings import Settings
from biomarker_science.qpcr.step_settings import CqTable
from biomarker_science.refusal import Problem, Refusal

if TYPE_CHECKING:
    from biomarker_science.analyses.bundle import Manifest

BAR = 30
Schema = TypeVar("Schema", bound=BaseModel)


class ListingSettings(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for analysis in ANALYSES.values():
            with formatter.section(f"Settings of {analysis.name}"):
                formatter.write_text(analysis.description)
                formatter.write_paragraph()
                fields = analysis.settings.model_fields.items()
                in_order = sorted(fields, key=lambda item: not item[1].is_required())
                formatter.write_dl([(name, _help(field)) for name, field in in_order])
        with formatter.section("Settings for a table of Cq values"):
            formatter.write_text("With `normalization` set, the analysis gets normalized values.")
            formatter.write_paragraph()
            formatter.write_dl([(name, _help(f)) for name, f in CqTable.model_fields.items()])


@click.command(cls=ListingSettings)
@click.argument("name", type=click.Choice(list(ANALYSES)), metavar="NAME")
@click.argument("table", type=click.Path(exists=True, path_type=Path))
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
@click.option(
    "--bundle",
    "bundle_path",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.zip",
    help="Write the data, settings and numbers as a bundle, which anyone can run again.",
)
@click.option(
    "--freeze",
    "model_path",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.json",
    help="For classifier, signature and update: write the model, fitted on everyone, frozen.",
)
@click.option(
    "--most-blank",
    type=click.IntRange(min=0),
    metavar="N",
    help="With --freeze: a sample with more blank features is indeterminate.",
)
@click.option(
    "--row",
    type=click.IntRange(min=1),
    metavar="N",
    help="With --freeze: this row of a signature's ranked table, in place of the best.",
)
def analyze(
    name: str,
    table: Path,
    pairs: tuple[str, ...],
    as_json: bool,
    full: bool,
    out: Path | None,
    bundle_path: Path | None,
    model_path: Path | None,
    most_blank: int | None,
    row: int | None,
) -> None:
    """Run the analysis NAME on TABLE: a CSV file, a workbook or a bundle.

    A bundle brings its own settings. The status is 1 if it does not give its numbers again.
    """
    analysis, given = ANALYSES[name], _given(ANALYSES[name], pairs)
    _check_target(out, "--out", table, ".html", ".htm")
    _check_target(bundle_path, "--bundle", table, ".zip")
    _check_target(model_path, "--freeze", table, ".json")

    from biomarker_portal.cli import frozen, normalizing
    from biomarker_science.analyses import bundle, existing_model, normalized
    from biomarker_science.analyses.bundle import rerun
    from biomarker_science.analyses.from_file import read_dataset
    from biomarker_science.local_executor import LocalExecutor
    from biomarker_science.report.html import render_page
    from biomarker_science.report.text import render_text

    model = frozen.named(analysis, given)
    other = frozen.existing(analysis, given)
    of_cq = {key: given.pop(key) for key in set(given) - set(analysis.settings.model_fields)}
    has_cq = normalizing.is_asked(of_cq, model, bundle.is_bundle(table))
    given |= model.settings | other.settings
    stored, fingerprint, is_same, said = None, "", True, ""
    if bundle.is_bundle(table):
        with _about(table):
            stored, fingerprint = bundle.unpack(table)
            kept = _kept_settings(analysis, stored.manifest)
        # Filters narrow the bundle's own, as a report's offer to run again means them to.
        where = [*kept.where, *given.get("where", [])]
        settings = _settings(analysis, kept.model_dump() | given | {"where": where})
        data = stored.data
    elif has_cq:
        settings, how = _settings(analysis, given), _checked(CqTable, of_cq)
        data, settings = normalizing.read(table, analysis, settings, how, model)
    else:
        settings = _settings(analysis, given)
        read = [*model.columns, *([] if other.step else other.columns)]
        data = read_dataset(table.read_bytes(), table.name, analysis, settings, read)
    if other.text:
        theirs = data
        if other.step and not stored:
            theirs, _ = normalizing.read(table, analysis, settings, _checked(CqTable, of_cq), other)
        elif has_cq:
            theirs = read_dataset(table.read_bytes(), table.name, analysis, settings, other.columns)
        elif stored and data.traced:
            raise Refusal("A bundle keeps its own. Leave this out.", field="existing_model")
        data = existing_model.attached(data, other.text, theirs)
    data = replace(data, model=model.text or data.model)
    freezing = frozen.Freezing(model_path, most_blank, row)
    freezing.require_possible(name, data, settings)

    executor = LocalExecutor(settings.seed, progress=_progress if sys.stderr.isatty() else None)
    with _about(table):
        report = analysis.run(data, settings, executor)
    if model_path:
        text = freezing.written(name, data, settings, report, table, executor)
        _write(model_path, text.encode(), "--freeze")
    if bundle_path:
        manifest = bundle.Manifest(
            analysis=name,
            source=f"The file {table.name}.",
            settings=settings.model_dump(mode="json"),
            versions=bundle.versions(),
        )
        content, _ = bundle.pack(bundle.Bundle(manifest, data, bundle.Numbers.of(report)))
        _write(bundle_path, content, "--bundle")
    if stored:
        said = "Exploratory: --set changed its settings, so its numbers were not checked."
        if settings == kept:
            is_same, said = rerun.compare(stored, report)
        note = f"Bundle {fingerprint}. {stored.manifest.source} {said}"
        report = report.model_copy(update={"notes": [note, *report.notes]})
    report = normalized.described(report, data, is_frozen=bool(data.model))
    if out:
        _write(out, render_page(report).encode(), "--out")
    click.echo(report.model_dump_json() if as_json else render_text(report, full=full))
    if not is_same:
        click.echo(said, err=True)
        sys.exit(1)


@contextmanager
def _about(table: Path) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(refusal.problems, source=table.name) from None


def _check_target(path: Path | None, option: str, table: Path, *suffixes: str) -> None:
    if path and (path.suffix.lower() not in suffixes or not path.parent.is_dir()):
        article = "an" if suffixes[0] == ".html" else "a"
        raise Refusal(f"Name {article} {suffixes[0]} file in a folder that exists.", field=option)
    if path and path.resolve() == table.resolve():
        raise Refusal("This is the file that is read. Name another.", field=option)


def _write(path: Path, content: bytes, option: str) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise Refusal(f"Cannot write {path}: {error.strerror}.", field=option) from None


def _kept_settings(analysis: Analysis, manifest: "Manifest") -> Settings:
    if manifest.analysis != analysis.name:
        other = manifest.analysis if manifest.analysis in ANALYSES else "an unknown analysis"
        raise Refusal(f"This is a bundle of {other}, not of {analysis.name}.")
    return _settings(analysis, manifest.settings)


def _given(analysis: Analysis, pairs: tuple[str, ...]) -> dict[str, Any]:
    fields = analysis.settings.model_fields
    fields = fields if analysis.raw else CqTable.model_fields | fields
    values: dict[str, Any] = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise Refusal(f'"{pair}" has no value. Write NAME=VALUE.', field="--set")
        if name not in fields:
            own = ", ".join(analysis.settings.model_fields)
            near = "".join(f" Did you mean {n}?" for n in get_close_matches(name, fields, 1))
            raise Refusal(
                f'{analysis.name} has no setting "{name}".{near} It takes {own}.',
                field="--set",
            )
        if get_origin(fields[name].annotation) is list:
            rows = csv.reader(value.splitlines(), skipinitialspace=True)
            values.setdefault(name, []).extend(item for row in rows for item in row)
        elif name in values:
            raise Refusal("This is set twice. Give it once.", field=name)
        else:
            values[name] = value
    return values


def _settings(analysis: Analysis, values: dict[str, Any]) -> Settings:
    return _checked(analysis.settings, values)


def _checked(schema: type[Schema], values: dict[str, Any]) -> Schema:
    fields = schema.model_fields
    try:
        return schema(**values)
    except ValidationError as invalid:
        problems = []
        for error in invalid.errors():
            name = str(error["loc"][0]) if error["loc"] else ""
            cause = f"Add --set {name}=VALUE" if error["type"] == "missing" else error["msg"]
            meaning = fields[name].description if name in fields else ""
            problems.append(Problem(f"{cause.rstrip('.')}. {meaning}".strip(), field=name or None))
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
