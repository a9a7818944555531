"""The steps that the simulated studies share, each taken by the account whose job it is."""

import io
import time
import zipfile
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from django.core.files.base import ContentFile
from django.db import transaction

from apps.analyses.models import Analysis
from apps.analyses.services import remake_report
from apps.assays.models import Upload
from apps.assays.schemas import Confirmation, NewUpload
from apps.assays.services import uploads
from apps.core.inputs.sheets import Rows
from apps.core.models import Job
from apps.randomization.custody import shipping
from apps.randomization.custody.aliquoting import aliquot
from apps.randomization.custody.schemas import Aliquoting, NewShipment, Receipt
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in
from apps.specimens import tables as clinic
from apps.studies import tables as design
from apps.studies.models import Member, Study
from apps.studies.registers import Register
from apps.studies.registers.saving import save
from apps.studies.schemas import Nothing
from apps.validation.plan.schemas import NewPlan
from apps.validation.plan.services import register
from apps.validation.schemas import Lock, Signature, UnblindingRequest
from apps.validation.services import locking
from biomarker_portal.demo import cast
from biomarker_science.refusal import Refusal

ACCOUNT_OF = {cast.TESTING_LAB: "lab", cast.QC_LAB: "qc-lab"}
COHORT = "Validation"
PATIENCE = 300
UNFINISHED = (Job.State.FAILED, Job.State.CANCELLED)


def study_with(round: str) -> Study | None:
    """By a round's name, since a visitor may rename the study."""
    rounds = Round.objects.filter(study__simulated=True, name=round).order_by("created_at")
    return rounds[0].study if rounds else None


def _add(register: Register, rows: list[dict[str, Any]], by: Member) -> None:
    save(register, Rows(dict(enumerate(rows, 1))), by=by, update=False)


def set_up(
    by: Member,
    sites: Mapping[str, float],
    groups: Mapping[str, int],
    *,
    labs: Collection[str] = ACCOUNT_OF,
    cohorts: Iterable[str] = (COHORT,),
    fields: Collection[dict[str, Any]] = (),
) -> None:
    """`sites` with their shares of the participants, `groups` with their sizes."""
    people = sum(groups.values())
    _add(design.SITES, [{"name": s, "target": round(p * people)} for s, p in sites.items()], by)
    kinds = [{"name": lab, "kind": "qc" if lab == cast.QC_LAB else "testing"} for lab in labs]
    _add(design.LABS, kinds, by)
    outcomes = [
        {"name": name, "kind": "case" if name == "cancer" else "control", "target": size}
        for name, size in groups.items()
    ]
    _add(design.GROUPS, outcomes, by)
    _add(design.COHORTS, [{"name": name} for name in cohorts], by)
    if fields:
        _add(design.FIELDS, list(fields), by)
    cast.invite_everyone(by, labs)


def enrol(study: Study, cohort: Any) -> None:
    manager = cast.member(study, "data-manager")
    _add(clinic.PARTICIPANTS, cohort.participants, manager)
    _add(clinic.VISITS, cohort.visits, manager)
    _add(clinic.SPECIMENS, cohort.specimens, manager)


def ship(round: Round, *, under_way: str = "", volume_ml: float = 0.5) -> None:
    """The parcel of the lab `under_way` is left for a visitor to check in."""
    repository = cast.member(round.study, "repository")
    aliquot(round, Aliquoting(volume_ml=volume_ml), by=repository)
    for lab in labs_in(round, repository):
        shipping.ship(round, NewShipment(lab=lab.name), by=repository)
        if lab.name != under_way:
            parcel, by = round.shipments.get(lab=lab), cast.technician(round.study, lab.name)
            shipping.receive(parcel, Receipt(rest="received"), by=by)


def wait_for_workers(**which: Any) -> None:
    """For the jobs that pass the filter `which`, for as long as they make any progress."""
    jobs, since = Job.objects.filter(state__in=Job.PENDING, **which), 0.0
    seen: set[Any] = set()
    while now := set(jobs.values_list("pk", "step", "progress")):
        if now != seen:
            seen, since = now, time.monotonic()
        elif time.monotonic() > since + PATIENCE:
            raise Refusal(f"The workers have made no progress for {PATIENCE} seconds.")
        time.sleep(0.1)


def finish(*jobs: Job) -> None:
    wait_for_workers(pk__in=[job.pk for job in jobs])
    if ended := Job.objects.filter(pk__in=[j.pk for j in jobs]).filter(state__in=UNFINISHED):
        raise Refusal(f"A job did not finish ({ended[0].name}). {ended[0].error}")


def finish_report(round: Round) -> None:
    """The parts that unblinding started, made again if an earlier load left one unfinished."""
    parts = round.analyses.filter(is_standard=True)
    if parts.filter(job__state__in=UNFINISHED).exists():
        remake_report(round, Nothing(), by=cast.member(round.study, "statistician"))
    finish(*(analysis.job for analysis in parts.exclude(job__state__in=UNFINISHED)))


def once(round: Round, name: str, start: Callable[[], Analysis], **settings: str) -> Analysis:
    """The analysis that an earlier load started, unless it failed; else a new one."""
    earlier = round.analyses.filter(name=name, settings__contains=settings)
    return earlier.exclude(job__state__in=UNFINISHED).first() or start()


def zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files:
            archive.writestr(name, content)
    return packed.getvalue()


def upload(round: Round, files: Iterable[tuple[str, str, bytes]]) -> None:
    """Each file, given as its lab, name and content, is uploaded and confirmed."""
    sent = []
    for lab, name, content in files:
        by = cast.technician(round.study, lab)
        data = NewUpload(files=[ContentFile(content, name)])
        sent.append((uploads.upload_files(round, data, by=by), by))
    wait_for_workers(queue="uploads")
    for one, by in sent:
        if one.state in Upload.UNSETTLED:
            uploads.confirm(one, Confirmation(), by=by)
    wait_for_workers(queue="uploads")


def lock(round: Round, plan: NewPlan | None) -> None:
    """With no plan, here or registered before, the round is one of discovery."""
    if plan and not round.plans.exists():
        register(round, plan, by=cast.member(round.study, "statistician"))
    terms = Lock(accept_gaps=True, discovery=not round.plans.exists())
    locking.lock(round, terms, by=cast.member(round.study, "coordinator"))


@transaction.atomic
def unblind(round: Round) -> None:
    asking = {"reason": "Every sample has been run.", "password": cast.PASSWORD}
    statistician, coordinator = (
        cast.member(round.study, k) for k in ("statistician", "coordinator")
    )
    locking.request_unblinding(round, UnblindingRequest.model_validate(asking), by=statistician)
    signature = Signature.model_validate({"password": cast.PASSWORD})
    locking.approve_unblinding(round, signature, by=coordinator)
