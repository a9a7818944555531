from functools import cache
from typing import Any

from django.conf import settings
from pydantic import BaseModel, Field, create_model

from apps.assays import controls, schemas, selectors, traces
from apps.assays.measurements import Seen
from apps.assays.models import Run, Upload
from apps.assays.review import Review, review
from apps.assays.services import intake, runs, uploads
from apps.core import files
from apps.core.downloads import Attachment
from apps.core.inputs.schema import Text, describe
from apps.randomization.models import Aliquot, Round
from apps.studies import selectors as design
from apps.studies.endpoints import Action, Detail, Download
from apps.studies.models import Member
from apps.studies.roles import Permission
from apps.studies.schemas import Nothing
from biomarker_science.design.codes import tube_label
from biomarker_science.formats.export import csv_lines, write_xlsx
from biomarker_science.kinds import KINDS
from biomarker_science.refusal import Refusal

NAMES_SHOWN = 5
_NOTED = ("set_aside", "unmatched", "renamed", "misplaced")


def lab_choices(round: Round, by: Member) -> dict[str, dict[str, str]]:
    return {"lab": design.names(uploads.own_labs(round, by))}


def only_lab(round: Round, by: Member) -> list[str]:
    return ["lab"] if uploads.own_labs(round, by).count() <= 1 else []


def _received(upload: Upload) -> str:
    if not upload.repeated:
        return ""
    more = len(upload.repeated) - NAMES_SHOWN
    names = ", ".join(upload.repeated[:NAMES_SHOWN]) + f" and {more:,} more" * (more > 0)
    others = [f" {file['name']}: {file['cause']}" for file in upload.passed_over[:NAMES_SHOWN]]
    return f"Already uploaded, so no second run was made: {names}.{''.join(others)}"


def _noted(pairs: list[tuple[Seen, str]]) -> list[dict[str, Any]]:
    return [{"reading": seen, "note": note} for seen, note in pairs]


def _shown(found: Review) -> dict[str, Any]:
    placed = *found.offers.items(), *found.withheld.items()
    matched = [(seen, tube_label(*target)) for target, offers in placed for seen, _ in offers]
    return {
        **vars(found),
        "counts": found.counts,
        "matched": _noted(sorted(matched, key=lambda pair: (pair[0].file, pair[0].line))),
        **{name: _noted(getattr(found, name)) for name in _NOTED},
        "shared": sorted({name for rerun, _ in found.shared for name in rerun.analytes}),
        "reruns": [
            {
                "label": rerun.label,
                "analytes": rerun.analytes,
                "options": [{"id": name, "reading": seen} for name, seen in rerun.options.items()],
            }
            for rerun in found.reruns
        ],
    }


def _acceptance(run: Run, found: Review | None) -> dict[str, Any]:
    verdict, faults, checks = run.controls, run.faults, run.checks
    if found and (now := found.verdicts.get(run)):
        verdict, faults, checks = now.verdict, now.faults, controls.shown(now)
    shown = {"verdict": verdict, "faults": faults, "checks": checks}
    return {"run": run.pk, "file": run.name, "reason": run.controls_reason, **shown}


def upload_detail(upload: Upload, by: Member) -> dict[str, Any]:
    withheld = set(selectors.withheld_runs(upload.round, by).values_list("pk", flat=True))
    files_in = list(upload.runs.all())
    hidden = [run for run in files_in if run.pk in withheld]
    for run in hidden:
        run.summary = {}  # It can hold a sample's own numbers.
    found = review(upload) if upload.state == Upload.State.REVIEW and not hidden else None
    judged = [item for run in files_in if (item := _acceptance(run, found))["verdict"]]
    return {
        "upload": upload,
        "runs": files_in,
        "review": _shown(found) if found else None,
        "acceptance": sorted(judged, key=lambda item: not item["faults"]),
        "calls_pending": selectors.pending_calls(upload.round, by).filter(lab=upload.lab).exists(),
    }


def _sheet_to_fill_in(upload: Upload, by: Member, query: Any) -> Attachment:
    columns = [spec.name for spec in describe(schemas.SheetRow)]
    rows = [[line[c] for c in ("sample", "code", "tube", "group", "role")] for line in upload.sheet]
    if upload.state == Upload.State.REVIEW:
        named = {row[0] for row in rows}
        found = review(upload)
        unmatched = dict.fromkeys(seen.known_as for seen, _ in found.unmatched + found.misplaced)
        rows += [[name, "", "", "", ""] for name in unmatched if name not in named]
    sheet = write_xlsx({"Sample sheet": (columns, rows)}, text_columns=columns)
    return Attachment("sample sheet.xlsx", sheet)


def _original(run: Run, by: Member, query: Any) -> Attachment:
    selectors.require_readable(run, by)
    return Attachment(run.base_name, files.stream(run.file))


def _trace(aliquot: Aliquot, by: Member, query: Any) -> Attachment:
    step, (_, found) = aliquot.round.method.features, traces.of(aliquot.round, [aliquot.pk])
    if not (step and found):
        raise Refusal(f"{aliquot.code} has no usable spectrum or chromatogram.")
    x, y, _ = found[0]
    lines = csv_lines([step.x_label, "intensity"], zip(x.tolist(), y.tolist(), strict=True))
    return Attachment(f"{aliquot.code}.csv", "".join(lines).encode())


@cache
def _with_lab(stated: type[BaseModel]) -> type[BaseModel]:
    lab = Field("", title="Lab", description="In an open round: the lab that this is about.")
    return create_model(f"{stated.__name__}Input", __base__=stated, lab=(Text, lab))


def _stated(round: Round, by: Member) -> dict[str, Any]:
    labs = list(uploads.own_labs(round, by))
    return selectors.lab_settings(round, labs[0]).model_dump() if len(labs) == 1 else {}


def _guide(round: Round, by: Member) -> dict[str, Any]:
    method = round.method
    return {
        "guide": method.table_guide and method.table_guide(method.rules),
        "most_files": settings.MAX_UPLOAD_FILES,
        "most_bytes": settings.MAX_UPLOAD_BYTES,
        "folder_mark": intake.FOLDER_MARK,
    }


def _upload_schema(round: Round, by: Member) -> type[schemas.NewUpload]:
    if round.method.table_guide:
        return schemas.NewTables
    if round.method.read_mapped:
        return schemas.NewPlates
    return schemas.NewTraces if round.method.features else schemas.NewUpload


UPLOAD_FILES = Action(
    "Upload instrument files",
    uploads.upload_files,
    schemas.NewUpload,
    then="upload",
    to_result=True,
    button="Upload",
    done=_received,
    reply=schemas.UploadReply,
    choices=lab_choices,
    schema_for=_upload_schema,
    # A table holds its own codes. If some do not match, the review takes a sheet.
    hide=lambda round, by: [*only_lab(round, by), *["sheet"] * bool(round.method.table_guide)],
    ready=uploads.require_bench,
    context=_guide,
    template="assays/new_upload.html",
)
UPLOAD = Detail(
    "An upload and its review", Permission.VIEW_BENCH, upload_detail, schemas.UploadDetail
)
CHANGE_SHEET = Action(
    "Give a sample sheet", uploads.change_sheet, schemas.Sheet, "upload", reply=schemas.UploadReply
)
SHEET = Download(
    "The sample sheet, with a row for each unmatched sample",
    Permission.VIEW_BENCH,
    _sheet_to_fill_in,
)
CONFIRM = Action(
    "Confirm an upload", uploads.confirm, schemas.Confirmation, "upload", reply=schemas.UploadReply
)
DISCARD = Action("Discard an upload", uploads.discard, Nothing, "upload", reply=schemas.UploadReply)
ORIGINAL = Download("The file as it was uploaded", Permission.VIEW_BENCH, _original)
TRACE = Download("A code's processed trace, as CSV", Permission.VIEW_BENCH, _trace)
WITHDRAW_RUN = Action(
    "Withdraw a run",
    runs.withdraw_run,
    schemas.Withdrawal,
    then="calls",
    intro="Its codes are called again without it. The file and your reason stay on record.",
    button="Withdraw the run",
    done="The run is withdrawn.",
    reply=schemas.RunReply,
    ready=lambda run, by: uploads.require_bench(run.round, by),
    context=lambda run, by: {"subject": run},
)
RETRY_CALLS = Action(
    "Try the calls again", runs.retry_calls, Nothing, then="round", button="Try again"
)
STATE_INSTRUMENT = Action(
    "Your instrument",
    runs.state_instrument,
    _with_lab(KINDS["msa"].lab_settings),
    then="round",
    intro="Your lab's codes in this round are called again if this changes.",
    done="The instrument's limits are saved.",
    schema_for=lambda round, by: _with_lab(round.method.lab_settings),
    choices=lab_choices,
    hide=only_lab,
    current=_stated,
    ready=runs.require_instrument,
)
CODE = Detail(
    "A code's results and readings", Permission.VIEW_BENCH, selectors.code_detail, schemas.CodeReply
)
