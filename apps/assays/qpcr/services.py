from apps.assays.models import Run, Upload
from apps.assays.qpcr.schemas import AbsorbanceRow, Absorbances, NewPlateMap, PanelExports
from apps.assays.schemas import YieldsReply
from apps.assays.services import entries, uploads
from apps.assays.services.intake import NAME_LENGTH
from apps.core import audit, files, jobs
from apps.core.inputs.schema import validate
from apps.core.inputs.sheets import Rows, check_bytes
from apps.randomization.models import Round
from apps.randomization.services.rounds import changing
from apps.studies import selectors as design
from apps.studies.access import hold, service
from apps.studies.models import Assay, Member
from apps.studies.roles import Permission
from apps.studies.services.setup import revise_assay
from biomarker_science.formats.qpcr.plate_map import MAX_MAP_BYTES, read_plate_map
from biomarker_science.qpcr import panel
from biomarker_science.qpcr.kind import QPCR
from biomarker_science.qpcr.settings import ENTERED, QpcrSettings
from biomarker_science.refusal import Refusal


def require_qpcr(kind: str) -> None:
    if kind != QPCR.name:
        raise Refusal("This is only for a qPCR assay.")


def require_bench(round: Round, by: Member) -> None:
    uploads.require_bench(round, by)
    require_qpcr(round.method.name)


@service(Permission.SET_UP)
def add_targets(assay: Assay, data: PanelExports, *, by: Member) -> Assay:
    """Add the files' targets to the panel, as a new version."""
    require_qpcr(assay.kind)
    names = []
    for file in data.files:
        check_bytes(file.size)
        names += panel.targets_in(file.read(), file.name or "")
    hold(assay.study)
    changed = assay.latest.settings | panel.extended(assay.latest.rules, names)
    return revise_assay(assay, validate(QpcrSettings, changed), by=by)


@service(Permission.UPLOAD)
def enter_absorbances(round: Round, data: Absorbances, *, by: Member) -> YieldsReply:
    """All or nothing. A new value takes an earlier one's place, and both stay on record."""
    require_bench(round, by)
    lab = design.by_name(uploads.own_labs(round, by), data.lab, "lab")
    rows = Rows({at: row.model_dump() for at, row in data.numbered()})
    with changing(round):
        if not (given := entries.checked(round, lab, rows, AbsorbanceRow, ENTERED)):
            raise Refusal("No row has an absorbance.")
        old, new = (
            {" ".join(key): value for key, value in values.items()}
            for values in entries.save(round, lab, given)
        )
        if new:
            audit.record("absorbances.entered", lab, by=by, old=old, new=new, sealed_by=round.pk)
    return YieldsReply(saved=len(new), unchanged=len(given) - len(new))


def require_open_to_map(run: Run, by: Member) -> None:
    uploads.require_own(run.upload, by)
    require_qpcr(run.round.method.name)
    if run.upload.state == Upload.State.READING:
        raise Refusal("The upload is still being read. Try again in a moment.")
    if run.state in Run.CONFIRMED:
        raise Refusal("This run is confirmed. Withdraw it, and upload it again with its map.")
    if run.upload.state not in (Upload.State.REVIEW, Upload.State.UNREADABLE):
        raise Refusal("This upload is closed. Upload the export again, together with its map.")


@service(Permission.UPLOAD)
def add_plate_map(run: Run, data: NewPlateMap, *, by: Member) -> Upload:
    """Have an export that is not confirmed read again, with this map."""
    require_open_to_map(run, by)
    name, content = (data.file.name or "")[-NAME_LENGTH:], data.file.read(MAX_MAP_BYTES + 1)
    read_plate_map(content, name)
    stored, upload = files.store([content]), run.upload
    with changing(run.round):
        upload.refresh_from_db(fields=["state"])
        run.refresh_from_db(fields=["state"])
        require_open_to_map(run, by)
        same = run.round.runs.filter(lab=run.lab, file=run.file, state__in=Run.LIVE)
        if same.exclude(pk=run.pk).exists():
            raise Refusal("This export has been sent again since. Go on with that upload.")
        change = {"old": {"plate_map": run.plate_map_id}, "new": {"plate_map": stored.pk}}
        run.plate_map, run.plate_map_name = stored, name
        run.state, run.reason, run.layout, run.summary = Run.State.PENDING, "", "", {}
        run.readings = run.arrays = None
        run.save()
        upload.state = Upload.State.READING
        upload.job = jobs.enqueue("assays.read", queue="uploads", upload=upload.pk)
        upload.save(update_fields=["state", "job"])
        audit.record("run.plate_map_added", run, by=by, sealed_by=run.round_id, **change)
    return upload
