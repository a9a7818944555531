"""A stored analysis as a file: a page, a workbook, one table, or a bundle to run again."""

from collections.abc import Mapping

from apps.analyses import dataset, fitting, inputs, measuring, selectors, setups, step_report
from apps.analyses.frozen.attaching import with_model
from apps.analyses.models import Analysis, FrozenModel
from apps.core.downloads import Attachment, spreadsheet
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in
from apps.studies import selectors as design
from apps.studies.models import Member
from biomarker_science.analyses import bundle
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report
from biomarker_science.report.html import render_page
from biomarker_science.report.sheets import table_file, to_xlsx


def title_of(analysis: Analysis) -> str:
    return ANALYSES[analysis.name].title + (f" at {analysis.lab}" if analysis.lab else "")


def credit(round: Round) -> list[str]:
    return [f"Source of the data: {round.study.source}"] if round.study.source else []


def _source(analysis: Analysis) -> str:
    source = f"{analysis.round.study}: {analysis}."
    if revision := analysis.revision:
        source += f" Revision {revision.number}, SHA-256 {revision.hash}."
    return source


def _bundle(analysis: Analysis, report: Report, by: Member) -> Attachment:
    """Only of the current data, since earlier ones may hold someone who has withdrawn."""
    round = analysis.round
    selectors.require_revealed(round, by)
    selectors.require_current(round)
    changed = Refusal(
        "The round's data have changed since this analysis ran. Run it again, and download "
        "the bundle of the new one."
    )
    if selectors.is_stale(analysis):
        raise changed
    given = inputs.of(analysis, None)
    if given.hash != analysis.input_hash:
        raise changed
    data = with_model(given.data, analysis, to_export=True)
    data = setups.of(analysis.name).attach(data, analysis, None)
    report = step_report.taken_from(report)
    source = f"{_source(analysis)} Input SHA-256 {analysis.input_hash}."
    manifest = bundle.Manifest(
        analysis=analysis.name,
        source=" ".join([source, *analysis.notes, *credit(round)]),
        settings=inputs.own_settings(round, analysis.settings, analysis.name),
        versions=analysis.versions,
    )
    content, fingerprint = bundle.pack(bundle.Bundle(manifest, data, bundle.Numbers.of(report)))
    return Attachment(f"{analysis} - bundle {fingerprint}.zip", content)


def one_table(name: str, report: Report, number: str, kind: str) -> Attachment:
    tables = {str(position): table for position, table in enumerate(report.tables, 1)}
    if number not in tables:
        raise Refusal(f"This report's tables are numbered 1 to {len(tables)}.", field="table")
    if kind not in ("csv", "xlsx"):
        raise Refusal("A table comes as csv or xlsx.", field="export")
    name = f"{name} - {tables[number].file_name(kind)}"
    return Attachment(name, table_file(tables[number], kind))


def export(analysis: Analysis, by: Member, query: Mapping[str, str]) -> Attachment:
    if not analysis.report:
        raise Refusal("This analysis has no report.")
    report, kind = Report.model_validate(analysis.report), query.get("export")
    if "table" in query:
        stale = " (stale)" * selectors.is_stale(analysis)
        return one_table(f"{analysis}{stale}", report, query["table"], kind or "csv")
    if kind == "bundle":
        return _bundle(analysis, report, by)
    facts = _source(analysis)
    if selectors.is_stale(analysis):
        facts += " Stale: the round's data have changed since this analysis ran."
    report = report.model_copy(update={"notes": [facts, *report.notes, *credit(analysis.round)]})
    if kind in (None, "html"):
        return Attachment(f"{analysis}.html", render_page(report).encode())
    if kind == "xlsx":
        return Attachment(f"{analysis}.xlsx", to_xlsx(report))
    raise Refusal(
        "This should be html, xlsx or bundle. For csv, give a table's number too.", field="export"
    )


def _newest_features(round: Round) -> fitting.Source | None:
    """Those of the round's newest analysis that found any in today's traces."""
    hashes = dataset.traces_of(round, selectors.latest_revision(round))
    done = round.analyses.exclude(input_hash="").defer("report").order_by("-created_at")
    sources = map(inputs.source_of, done)
    return next((source for source in sources if fitting.kept(round, hashes, source)), None)


def table_of_round(round: Round, by: Member, query: Mapping[str, str]) -> Attachment:
    selectors.require_revealed(round, by)
    selectors.require_current(round)
    named_lab = query.get("lab", "").replace("\0", "")
    lab = design.by_name(labs_in(round, by), named_lab, "lab") if named_lab else None
    name, revision = f"{round} - dataset", selectors.latest_revision(round)
    if round.method.features and (source := _newest_features(round)):
        table = measuring.table(round, revision, "samples", lab, source, None).table
        name += f" with the features of {source.title}" if isinstance(source, FrozenModel) else ""
    else:
        table = dataset.build(round, "samples", revision, lab).table
        name += " (no features until an analysis has run)" if round.method.features else ""
    cells = table.itertuples(index=False, name=None)
    return spreadsheet(name, query.get("export", "csv"), list(table.columns), cells)
