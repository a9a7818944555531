"""The simulated MSA study: one finished round, and one that the labs are still running."""

import time
import zlib
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from django.db import transaction

from apps.assays.models import Upload
from apps.assays.schemas import Confirmation, NewUpload
from apps.assays.services import uploads
from apps.coordination.queries.schemas import RecordQuestion
from apps.coordination.queries.services import ask_about_record
from apps.core.inputs.sheets import Rows
from apps.core.models import Job
from apps.randomization import key
from apps.randomization.custody import shipping
from apps.randomization.custody.aliquoting import aliquot
from apps.randomization.custody.schemas import Aliquoting, NewShipment, Receipt
from apps.randomization.models import Round
from apps.randomization.schemas import NewRound, NewWave
from apps.randomization.services.rounds import open_round
from apps.randomization.services.waves import randomize
from apps.specimens import tables as clinic
from apps.studies import tables as design
from apps.studies.models import Member, Study
from apps.studies.registers import Register
from apps.studies.registers.saving import save
from apps.studies.schemas import NewAssay
from apps.studies.services.setup import create_assay
from apps.validation.plan.schemas import NewPlan
from apps.validation.plan.services import register
from apps.validation.schemas import Lock, Signature, UnblindingRequest
from apps.validation.services import locking
from biomarker_portal.demo import cast
from biomarker_science.refusal import Refusal
from biomarker_science.simulate import bladder
from biomarker_science.simulate.msa import genemapper_export

NAME = "Bladder cancer MSA (simulated)"
FINISHED, RUNNING = "Baseline", "Month 6"
ACCOUNT_OF = {cast.TESTING_LAB: "lab", cast.QC_LAB: "qc-lab"}
PEOPLE = sum(bladder.GROUPS.values())
SEED = 2025
PATIENCE = 300
PLAN = NewPlan(
    marker="loh_count",
    threshold=1,
    case=["cancer"],
    control=["benign", "healthy"],
    min_sensitivity=0.75,
    min_specificity=0.7,
)


@cache
def _cohort() -> bladder.Cohort:
    return bladder.simulate_cohort(np.random.default_rng(SEED))


def find() -> Study | None:
    """By its first round, since a visitor may rename the study."""
    rounds = Round.objects.filter(study__simulated=True, name=FINISHED)
    return rounds[0].study if rounds else None


def _add(register: Register, rows: list[dict[str, Any]], by: Member) -> None:
    save(register, Rows(dict(enumerate(rows, 1))), by=by, update=False)


@transaction.atomic
def _set_up() -> Study:
    cast.create_accounts()
    by = cast.found_study(
        NAME,
        "Does loss of heterozygosity in urine, against blood, detect bladder cancer? 15 "
        "microsatellite markers, four sites, a testing lab and a QC lab. All of it is simulated.",
    )
    _add(
        design.SITES,
        [{"name": name, "target": int(share * PEOPLE)} for name, share in bladder.SITES.items()],
        by,
    )
    _add(design.LABS, [{"name": cast.TESTING_LAB}, {"name": cast.QC_LAB, "kind": "qc"}], by)
    groups = [
        {"name": name, "kind": "case" if name == "cancer" else "control", "target": size}
        for name, size in bladder.GROUPS.items()
    ]
    _add(design.GROUPS, groups, by)
    _add(design.COHORTS, [{"name": "Validation"}], by)
    create_assay(by.study, NewAssay(name="15-marker MSA", kind="msa"), by=by)
    cast.invite_everyone(by)
    manager, cohort = cast.member(by.study, "data-manager"), _cohort()
    _add(clinic.PARTICIPANTS, cohort.participants, manager)
    _add(clinic.VISITS, cohort.visits, manager)
    _add(clinic.SPECIMENS, cohort.specimens, manager)
    for name, wave in [
        (FINISHED, NewWave(visits=[bladder.BASELINE])),
        (RUNNING, NewWave(visits=[bladder.FOLLOW_UP], qc_percent=20, batch_size=20)),
    ]:
        round = open_round(
            by.study, NewRound(name=name, assay="15-marker MSA", cohort="Validation"), by=by
        )
        randomize(round, wave, by=by)
        _ship(round)
    person = next(row for row in cohort.participants if row["site"] == cast.FIRST_SITE)
    asked = RecordQuestion(participant=person["participant"], text="Please confirm this age.")
    ask_about_record(by.study, asked, by=by)
    return by.study


def _ship(round: Round) -> None:
    """The QC lab's last parcel is left for a visitor to check in."""
    repository = cast.member(round.study, "repository")
    aliquot(round, Aliquoting(volume_ml=0.5), by=repository)
    for lab, account in ACCOUNT_OF.items():
        shipping.ship(round, NewShipment(lab=lab), by=repository)
        if (round.name, lab) != (RUNNING, cast.QC_LAB):
            parcel = round.shipments.get(lab__name=lab)
            shipping.receive(parcel, Receipt(rest="received"), by=cast.member(round.study, account))


def exports(round: Round) -> dict[str, tuple[str, Callable[[], bytes]]]:
    """Each file that the labs would make, by name: its lab, and how to make it.

    The simulation stands in for the instruments, so it has to read the labelling sheet.
    """
    sheet = key.labels(round, cast.member(round.study, "repository")).filter(wave=1, type="urine")
    plates = defaultdict(list)
    for lab, batch, code, barcode in (
        sheet.exclude(batch=None)
        .order_by("position")
        .values_list("lab", "batch", "code", "barcode")
    ):
        plates[lab, batch].append((code, _cohort().truth[barcode]))
    found = {}
    for (lab, batch), plate in plates.items():
        name = f"simulated {round.name} {lab} {batch:02}".lower().replace(" ", "_")
        # Two urines change places once a round, as happens at a real bench.
        swaps = [(plate[3][0], plate[4][0])] if (lab, batch) == (cast.TESTING_LAB, 2) else []
        rng = np.random.default_rng([SEED, zlib.crc32(name.encode())])
        found[f"{name}.txt"] = (
            lab,
            partial(genemapper_export, plate, rng, run_name=name, swaps=swaps),
        )
    return dict(sorted(found.items(), key=lambda item: (item[1][0] == cast.QC_LAB, item[0])))


def _wait_for_workers() -> None:
    deadline = time.monotonic() + PATIENCE
    while Job.objects.filter(state__in=Job.PENDING).exists():
        if time.monotonic() > deadline:
            raise Refusal("The workers did not finish loading the demo. Start it again.")
        time.sleep(0.05)


def _run(round: Round, names: list[str] | None = None) -> None:
    sent = []
    for name, (lab, make) in exports(round).items():
        if names is None or name in names:
            by = cast.member(round.study, ACCOUNT_OF[lab])
            data = NewUpload(files=[ContentFile(make(), name)])
            sent.append((uploads.upload_files(round, data, by=by), by))
    _wait_for_workers()
    for upload, by in sent:
        if upload.state in Upload.UNSETTLED:
            uploads.confirm(upload, Confirmation(), by=by)
    _wait_for_workers()


def load() -> None:
    """Each step is skipped once it is done, so an interrupted load goes on where it stopped."""
    study = find() or _set_up()
    finished, running = (study.rounds.get(name=name) for name in (FINISHED, RUNNING))
    if finished.state == Round.State.UNBLINDED:
        return
    coordinator = cast.member(study, "coordinator")
    if finished.state == Round.State.BLINDED:
        _run(running, list(exports(running))[:1])
        _run(finished)
        if not finished.plans.exists():
            register(finished, PLAN, by=cast.member(study, "statistician"))
        locking.lock(finished, Lock(accept_gaps=True), by=coordinator)
    asking = {"reason": "Every sample has been run.", "password": cast.PASSWORD}
    statistician = cast.member(study, "statistician")
    locking.request_unblinding(finished, UnblindingRequest.model_validate(asking), by=statistician)
    signature = Signature.model_validate({"password": cast.PASSWORD})
    locking.approve_unblinding(finished, signature, by=coordinator)
    _wait_for_workers()
