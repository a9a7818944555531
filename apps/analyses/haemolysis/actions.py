from collections.abc import Mapping

from django.urls import reverse

from apps.analyses.downloads import one_table
from apps.analyses.haemolysis import schemas, selectors, services
from apps.analyses.haemolysis.models import DilutionSeries
from apps.analyses.templatetags.reports import with_links
from apps.core.downloads import Attachment
from apps.core.listing import ID, Column
from apps.studies.endpoints import Action, Button, Detail, Download, Listing
from apps.studies.models import Member
from apps.studies.roles import Permission
from apps.studies.schemas import AssayReply, Nothing
from biomarker_science.qpcr.haemolysis import LABELS
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report
from biomarker_science.report.html import render_page
from biomarker_science.report.sheets import to_xlsx

LEAVE_OUT = {"affected": "The affected", "all_but_unaffected": "All but the unaffected"}


def _export(series: DilutionSeries, by: Member, query: Mapping[str, str]) -> Attachment:
    report, kind = Report.model_validate(series.report), query.get("export")
    if "table" in query:
        return one_table(str(series), report, query["table"], kind or "csv")
    if kind in (None, "html"):
        return Attachment(f"{series}.html", render_page(report).encode())
    if kind == "xlsx":
        return Attachment(f"{series}.xlsx", to_xlsx(report))
    raise Refusal("This should be html or xlsx. For csv, give a table's number.", field="export")


def _page(series: DilutionSeries, by: Member) -> dict[str, str]:
    export = reverse("export-series", args=[by.study_id, series.pk])
    return {"export": export, "body": with_links(series.report, export)}


LIST = Listing(
    "Haemolysis: dilution series",
    Permission.VIEW_BENCH,
    rows=lambda assay, by: selectors.series(by).filter(assay=assay),
    columns=[
        Column("number", "Series", type="integer", link="series"),
        Column("answer", "Finding", path="report__answer"),
        Column("created_at", "Uploaded (UTC)", type="date-time"),
        ID,
    ],
    ordering=["-number"],
    intro="Known percentages of red cells in clean plasma show which miRNAs haemolysis affects, "
    "and give a curve that estimates it in new samples.",
    empty="A lab or the data manager uploads a series here. Nobody is enrolled for it.",
    buttons=[Button("Upload a series", "upload-series", Permission.UPLOAD)],
)
UPLOAD = Action(
    "Upload a dilution series",
    services.upload_series,
    schemas.NewSeries,
    then="series",
    to_result=True,
    intro="Add red cells to one clean plasma at several percentages, 0 among them, and measure "
    "each at least twice. The center and every lab see the report, so use no study sample.",
    button="Analyse the series",
    reply=schemas.SeriesReply,
    choices=lambda assay, by: {"index": dict(LABELS), "leave_out": LEAVE_OUT},
    hide=lambda assay, by: sorted(schemas.FIXED),
    first=["file", "tubes", "fold", "leave_out", "index"],
    ready=services.require_qpcr,
)
SERIES = Detail(
    "Dilution series",
    Permission.VIEW_BENCH,
    lambda series, by: {"series": series, "changes": selectors.proposal(series)[1]},
    schemas.SeriesDetail,
    "analyses/haemolysis/series.html",
    context=_page,
)
EXPORT = Download(
    "A series' report as html or xlsx; with a table's number, that table as csv or xlsx",
    Permission.VIEW_BENCH,
    _export,
    ["export", "table"],
)
ADOPT = Action(
    "Make an assay version with these findings",
    services.adopt_series,
    Nothing,
    then="assay",
    to_result=True,
    intro="It is the assay's newest version with the affected miRNAs and the curve.",
    button="Make the version",
    done=lambda assay: f"{assay.latest} is saved. Recall an older round to move it there.",
    reply=AssayReply,
    ready=services.require_news,
)
