"""The steps that the simulated studies share, each taken by the account whose job it is."""

import time
from collections.abc import Iterable, Mapping
from typing import Any

from django.core.files.base import ContentFile
from django.db import transaction

from apps.assays.models import Upload
from apps.assays.schemas import Confirmation, NewUpload
from apps.assays.services import uploads
from apps.core.inputs.sheets import Rows
from apps.core.models import Job
from apps.randomization.custody import shipping
from apps.randomization.custody.aliquoting import aliquot
from apps.randomization.custody.schemas import Aliquoting, NewShipment, Receipt
from apps.randomization.models import Round
from apps.specimens import tables as clinic
from apps.studies import tables as design
from apps.studies.models import Member, Study
from apps.studies.registers import Register
from apps.studies.registers.saving import save
from apps.validation.plan.schemas import NewPlan
from apps.validation.plan.services import register
from apps.validation.schemas import Lock, Signature, UnblindingRequest
from apps.validation.services import locking
from biomarker_portal.demo import cast
from biomarker_science.refusal import Refusal

ACCOUNT_OF = {cast.TESTING_LAB: "lab", cast.QC_LAB: "qc-lab"}
COHORT = "Validation"
PATIENCE = 300


def study_with(round: str) -> Study | None:
    """By a round's name, since a visitor may rename the study."""
    rounds = Round.objects.filter(study__simulated=True, name=round).order_by("created_at")
    return rounds[0].study if rounds else None


def _add(register: Register, rows: list[dict[str, Any]], by: Member) -> None:
    save(register, Rows(dict(enumerate(rows, 1))), by=by, update=False)


def set_up(by: Member, sites: Mapping[str, float], groups: Mapping[str, int]) -> None:
    """`sites` with their shares of the participants, `groups` with their sizes."""
    people = sum(groups.values())
    _add(design.SITES, [{"name": s, "target": int(p * people)} for s, p in sites.items()], by)
    _add(design.LABS, [{"name": cast.TESTING_LAB}, {"name": cast.QC_LAB, "kind": "qc"}], by)
    outcomes = [
        {"name": name, "kind": "case" if name == "cancer" else "control", "target": size}
        for name, size in groups.items()
    ]
    _add(design.GROUPS, outcomes, by)
    _add(design.COHORTS, [{"name": COHORT}], by)
    cast.invite_everyone(by, ACCOUNT_OF)


def enrol(study: Study, cohort: Any) -> None:
    manager = cast.member(study, "data-manager")
    _add(clinic.PARTICIPANTS, cohort.participants, manager)
    _add(clinic.VISITS, cohort.visits, manager)
    _add(clinic.SPECIMENS, cohort.specimens, manager)


def ship(round: Round, *, under_way: str = "") -> None:
    """The parcel of the lab `under_way` is left for a visitor to check in."""
    repository = cast.member(round.study, "repository")
    aliquot(round, Aliquoting(volume_ml=0.5), by=repository)
    for lab, account in ACCOUNT_OF.items():
        shipping.ship(round, NewShipment(lab=lab), by=repository)
        if lab != under_way:
            parcel = round.shipments.get(lab__name=lab)
            shipping.receive(parcel, Receipt(rest="received"), by=cast.member(round.study, account))


def wait_for_workers(**which: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while Job.objects.filter(state__in=Job.PENDING, **which).exists():
        if time.monotonic() > deadline:
            raise Refusal("The workers did not finish loading the demo. Start it again.")
        time.sleep(0.05)


def upload(round: Round, files: Iterable[tuple[str, str, bytes]]) -> None:
    """Each file, given as its lab, name and content, is uploaded and confirmed."""
    sent = []
    for lab, name, content in files:
        by = cast.member(round.study, ACCOUNT_OF[lab])
        data = NewUpload(files=[ContentFile(content, name)])
        sent.append((uploads.upload_files(round, data, by=by), by))
    wait_for_workers(queue="uploads")
    for one, by in sent:
        if one.state in Upload.UNSETTLED:
            uploads.confirm(one, Confirmation(), by=by)
    wait_for_workers(queue="uploads")


def lock(round: Round, plan: NewPlan) -> None:
    if not round.plans.exists():
        register(round, plan, by=cast.member(round.study, "statistician"))
    locking.lock(round, Lock(accept_gaps=True), by=cast.member(round.study, "coordinator"))


@transaction.atomic
def unblind(round: Round) -> None:
    asking = {"reason": "Every sample has been run.", "password": cast.PASSWORD}
    statistician, coordinator = (
        cast.member(round.study, k) for k in ("statistician", "coordinator")
    )
    locking.request_unblinding(round, UnblindingRequest.model_validate(asking), by=statistician)
    signature = Signature.model_validate({"password": cast.PASSWORD})
    locking.approve_unblinding(round, signature, by=coordinator)
