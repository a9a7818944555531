"""Compounds as a file: their spectra, a page, a workbook or one table."""

from collections.abc import Mapping

from apps.analyses.compounds.models import Identification
from apps.analyses.compounds.services import require_source
from apps.analyses.downloads import credit, one_table
from apps.core.downloads import Attachment
from apps.studies.models import Member
from biomarker_science.formats import msp
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report, display
from biomarker_science.report.html import render_page
from biomarker_science.report.sheets import to_xlsx


def _spectra(found: Identification, report: Report, source: str) -> bytes:
    """A match is only a comment, so that a guess never becomes a name in someone's library."""
    spectra = []
    for peak in (peak for peak in report.artifacts["peaks"] if peak["spectrum"]):
        said = [f"Change in cases: {peak['change'].lower()}."]
        if peak["match"]:
            said.append(f"Tentative match, score {display.decimal(peak['score'])}: {peak['match']}")
        fields = {
            "Name": f"Peak {peak['peak']} at {peak['second']:.1f} s, {found.contrast}",
            "RetentionTime": f"{peak['second'] / 60:.3f}",
            "Comments": " ".join(said),
            "Source": source,
        }
        spectra.append((fields, peak["spectrum"]))
    if not spectra:
        raise Refusal("No peak gave a spectrum.")
    return msp.write(spectra)


def export(found: Identification, by: Member, query: Mapping[str, str]) -> Attachment:
    """Only of the current data, since a spectrum may be that of someone who has withdrawn."""
    if not found.report:
        raise Refusal("These compounds have no report.")
    round, kind = found.round, query.get("export")
    require_source(found.analysis, by)
    report = Report.model_validate(found.report)
    name, source = str(found), f"{round.study}: {found.analysis}."
    if "table" in query:
        return one_table(name, report, query["table"], kind or "csv")
    if kind in (None, "msp"):
        said = " ".join([*["Simulated data."] * round.study.simulated, source])
        return Attachment(f"{name}.msp", _spectra(found, report, said))
    report = report.model_copy(update={"notes": [source, *report.notes, *credit(round)]})
    if kind == "html":
        return Attachment(f"{name}.html", render_page(report).encode())
    if kind == "xlsx":
        return Attachment(f"{name}.xlsx", to_xlsx(report))
    raise Refusal(
        "This should be msp, html or xlsx. For csv, give a table's number too.", field="export"
    )
