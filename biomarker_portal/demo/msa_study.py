"""The simulated MSA study: one finished round, and one that the labs are still running."""

import zlib
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from django.db import transaction

from apps.coordination.queries.schemas import RecordQuestion
from apps.coordination.queries.services import ask_about_record
from apps.randomization import key
from apps.randomization.models import Round
from apps.randomization.schemas import NewRound, NewWave
from apps.randomization.services.rounds import open_round
from apps.randomization.services.waves import randomize
from apps.studies.models import Study
from apps.studies.schemas import NewAssay
from apps.studies.services.setup import create_assay
from apps.validation.plan.schemas import NewPlan
from biomarker_portal.demo import cast, steps
from biomarker_science.simulate import bladder
from biomarker_science.simulate.msa import genemapper_export

NAME = "Bladder cancer MSA (simulated)"
FINISHED, RUNNING = "Baseline", "Month 6"
SEED = 2025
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
    return steps.study_with(FINISHED)


@transaction.atomic
def _set_up() -> Study:
    by = cast.found_study(
        NAME,
        "Does loss of heterozygosity in urine, against blood, detect bladder cancer? 15 "
        "microsatellite markers, four sites, a testing lab and a QC lab. All of it is simulated.",
    )
    steps.set_up(by, bladder.SITES, bladder.GROUPS)
    create_assay(by.study, NewAssay(name="15-marker MSA", kind="msa"), by=by)
    cohort = _cohort()
    steps.enrol(by.study, cohort)
    for name, wave in [
        (FINISHED, NewWave(visits=[bladder.BASELINE])),
        (RUNNING, NewWave(visits=[bladder.FOLLOW_UP], qc_percent=20, batch_size=20)),
    ]:
        round = open_round(
            by.study, NewRound(name=name, assay="15-marker MSA", cohort=steps.COHORT), by=by
        )
        randomize(round, wave, by=by)
        steps.ship(round, under_way=cast.QC_LAB if name == RUNNING else "")
    person = next(row for row in cohort.participants if row["site"] == cast.FIRST_SITE)
    asked = RecordQuestion(participant=person["participant"], text="Please confirm this age.")
    ask_about_record(by.study, asked, by=by)
    return by.study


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


def _run(round: Round, plates: int | None = None) -> None:
    files = list(exports(round).items())[:plates]
    steps.upload(round, ((lab, name, make()) for name, (lab, make) in files))


def load() -> None:
    """Each step is skipped once it is done, so an interrupted load goes on where it stopped."""
    study = find() or _set_up()
    finished, running = (study.rounds.get(name=name) for name in (FINISHED, RUNNING))
    if finished.state == Round.State.UNBLINDED:
        return
    if finished.state == Round.State.BLINDED:
        _run(running, plates=1)
        _run(finished)
        steps.lock(finished, PLAN)
    steps.unblind(finished)
