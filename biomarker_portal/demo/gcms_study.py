"""The simulated GC-MS study: triplicates and blanks, then contrasts and their compounds."""

from collections.abc import Iterator
from datetime import timedelta
from functools import cache, partial
from itertools import groupby
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from django.db import transaction
from django.urls import reverse

from apps.analyses import contrasts, schemas
from apps.analyses.compounds import services as compounds
from apps.analyses.compounds.models import Identification, Library
from apps.analyses.compounds.schemas import Identifying, NewLibrary
from apps.assays.models import Upload
from apps.randomization import key
from apps.randomization.models import Round
from apps.randomization.schemas import NewRound, NewWave
from apps.randomization.services.rounds import open_round
from apps.randomization.services.waves import randomize
from apps.studies.models import Study
from apps.studies.schemas import NewAssay
from apps.studies.services.setup import create_assay, revise_assay
from biomarker_portal.demo import cast, steps
from biomarker_portal.demo.tour import Stop
from biomarker_science.gcms.settings import GcmsSettings
from biomarker_science.simulate import gcms
from biomarker_science.simulate.prostate import Cohort

NAME = "Bladder cancer GC-MS of urine headspace (simulated)"
ROUND, ASSAY, COHORT = "Headspace in triplicate", "Urine headspace", "Discovery"
SEED = 2016
GROUPS = dict(zip(gcms.GROUPS, (16, 12, 12, 12), strict=True))
SITES = {"Site A": 0.5, "Site B": 0.5}
# A tenth of a real run's, so that the demo loads sooner.
SCANS = 840
# The batch whose fibre carries over, and the one in which a vial got no standard.
WORN_FIBRE, UNSPIKED = 3, 2
# Too few shuffles could never beat chance, and enough would take minutes.
CONTRASTS = {"splits": 10, "permutations": 0}


@cache
def _cohort() -> Cohort:
    rng, cohort = np.random.default_rng(SEED), Cohort()
    for at, group in enumerate(rng.permutation(np.repeat(list(GROUPS), list(GROUPS.values())))):
        person, barcode = {"participant": f"VOC-{at + 1:03d}"}, f"V{at + 1:05d}"
        seen, visit = gcms.OPENING - timedelta(days=120 - 2 * at), {**person, "visit": "baseline"}
        about = {"sex": rng.choice(["male", "female"]).item(), "age": int(rng.integers(50, 85))}
        cohort.participants.append({**person, "site": list(SITES)[at % len(SITES)], **about})
        cohort.visits.append({**visit, "date": seen.date(), "outcome": str(group)})
        tube = {"barcode": barcode, "type": "urine", "volume_ml": 20}
        cohort.specimens.append({**visit, **tube, "collected_at": seen.replace(tzinfo=None)})
        cohort.truth[barcode] = gcms.levels(group, rng)
    return cohort


def find() -> Study | None:
    return steps.study_with(ROUND)


@transaction.atomic
def _set_up() -> Study:
    by = cast.found_study(
        NAME,
        "Do volatile compounds in urine tell bladder cancer from three kinds of control? Shaped "
        "like a published urine headspace study, but all of it is simulated, compounds too.",
    )
    steps.set_up(by, SITES, GROUPS, labs=[cast.TESTING_LAB], cohorts=[COHORT])
    assay = create_assay(by.study, NewAssay(name=ASSAY, kind="gcms"), by=by)
    revise_assay(assay, GcmsSettings.model_validate(gcms.SETTINGS), by=by)
    steps.enrol(by.study, _cohort())
    round = open_round(by.study, NewRound(name=ROUND, assay=ASSAY, cohort=COHORT), by=by)
    wave = NewWave(
        qc_percent=0,
        layout="sequence",
        replicates=3,
        batch_size=39,
        blank_every=gcms.BLANK_EVERY,
        positive_controls=0,
        negative_controls=0,
    )
    randomize(round, wave, by=by)
    steps.ship(round)
    return by.study


def _runs(round: Round) -> Iterator[tuple[str, bytes]]:
    """The simulation stands in for the instrument, so it has to read the labelling sheet."""
    sheet = key.labels(round, cast.member(round.study, "repository"))
    tubes = sheet.order_by("batch", "position").values_list("batch", "code", "barcode")
    for number, own in groupby(tubes, lambda tube: tube[0]):
        samples = [(code, _cohort().truth[barcode]) for _, code, barcode in own]
        yield from gcms.batch(
            samples,
            np.random.default_rng([SEED, number]),
            number=number,
            carry_over=0.07 if number == WORN_FIBRE else 0.01,
            without_standard=[samples[7][0]] if number == UNSPIKED else [],
            scans=SCANS,
        )


def _analyse(round: Round) -> None:
    by = cast.member(round.study, "statistician")
    libraries = Library.objects.filter(study=round.study).exclude(job__state__in=steps.UNFINISHED)
    library = libraries.first() or compounds.upload_library(
        round.study,
        NewLibrary(file=ContentFile(gcms.library().encode(), "simulated_compounds.msp")),
        by=by,
    )
    asked: Any = schemas.with_step(contrasts.NewContrasts, "gcms")(**CONTRASTS)
    table = steps.once(round, contrasts.NAME, partial(contrasts.start, round, asked, by=by))
    steps.finish(library.job, table.job)
    table.refresh_from_db()
    steps.finish(compounds.identify(table, Identifying(), by=by).job)


def load() -> None:
    """Each step is skipped once it is done, so an interrupted load goes on where it stopped."""
    round = (find() or _set_up()).rounds.get(name=ROUND)
    if round.state == Round.State.BLINDED:
        if not round.uploads.filter(state=Upload.State.CONFIRMED).exists():
            runs = steps.zipped(_runs(round))
            steps.upload(round, [(cast.TESTING_LAB, "simulated_runs.zip", runs)])
        steps.wait_for_workers(queue="uploads")
        steps.lock(round, None)
    if round.state != Round.State.UNBLINDED:
        steps.unblind(round)
    round.refresh_from_db()
    _analyse(round)


def tour(study: Study) -> list[Stop]:
    round = study.rounds.earliest("created_at")
    found = Identification.objects.filter(analysis__round=round).exclude(report=None)
    first = found.earliest("created_at")
    return [
        Stop(
            "The lab watches its instrument",
            "One vial got no internal standard, and one batch carries over into its blanks.",
            "See blanks and drift",
            reverse("injections", args=[study.pk, round.pk]),
            role="lab",
        ),
        Stop(
            "Cancer is set against each control group",
            "The runs are warped into line, and a person's triplicates stay together.",
            "Read the contrasts",
            reverse("analysis", args=[study.pk, first.analysis_id]),
        ),
        Stop(
            "The peaks get names",
            "The simulator raised compounds D and O in cancer, and lowered I.",
            "See the compounds",
            reverse("compounds", args=[study.pk, first.pk]),
        ),
    ]
