"""The simulated point-of-care study: one round, run blind, then locked and unblinded."""

from collections.abc import Iterator

import numpy as np
from django.db import transaction

from apps.randomization import key
from apps.randomization.models import Round
from apps.randomization.schemas import NewRound, NewWave
from apps.randomization.services.rounds import open_round
from apps.randomization.services.waves import randomize
from apps.studies.models import Study
from apps.studies.schemas import NewAssay
from apps.studies.services.setup import create_assay, revise_assay
from apps.validation.plan.schemas import NewPlan
from biomarker_portal.demo import cast, steps
from biomarker_science.general.settings import GeneralSettings
from biomarker_science.simulate import point_of_care as test

NAME = "Bladder cancer point-of-care test (simulated)"
ROUND, ASSAY = "Reader and visual reading", "Lateral-flow cassette"
SEED = 2020
ANALYTES = [
    {
        "name": test.READER,
        "unit": test.UNIT,
        "threshold": test.THRESHOLD,
        "lower_limit": test.LOWEST,
        "upper_limit": test.HIGHEST,
    },
    {"name": test.VISUAL, "type": "qualitative"},
]
PLAN = NewPlan(
    marker=test.READER,
    threshold=test.THRESHOLD,
    case=["cancer"],
    control=["healthy", "no evidence of disease"],
    min_sensitivity=0.5,
    min_specificity=0.8,
)


def _cohort() -> test.Cohort:
    return test.simulate_cohort(np.random.default_rng(SEED))


def find() -> Study | None:
    return steps.study_with(ROUND)


@transaction.atomic
def _set_up() -> Study:
    by = cast.found_study(
        NAME,
        "Does a lateral-flow urine test detect bladder cancer, read by a photometer and by eye? "
        "Shaped like a published study of the UBC Rapid Test, but all of it is simulated.",
    )
    steps.set_up(by, test.SITES, test.GROUPS)
    assay = create_assay(by.study, NewAssay(name=ASSAY, kind="general"), by=by)
    revise_assay(assay, GeneralSettings.model_validate({"analytes": ANALYTES}), by=by)
    steps.enrol(by.study, _cohort())
    round = open_round(by.study, NewRound(name=ROUND, assay=ASSAY, cohort=steps.COHORT), by=by)
    randomize(round, NewWave(qc_percent=20), by=by)
    steps.ship(round)
    return by.study


def _tables(round: Round) -> Iterator[tuple[str, str, bytes]]:
    """The simulation stands in for the cassettes, so it has to read the labelling sheet."""
    sheet, truth = key.labels(round, cast.member(round.study, "repository")), _cohort().truth
    for number, lab in enumerate(steps.ACCOUNT_OF):
        tubes = sheet.filter(lab=lab).values_list("barcode", "code")
        # Drawn by specimen, so that the numbers do not depend on the random run order.
        rows = [(code, truth[barcode]) for barcode, code in sorted(tubes)]
        table = test.results_table(rows, np.random.default_rng([SEED, number]))
        yield lab, f"simulated {lab}.csv".lower().replace(" ", "_"), table


def load() -> None:
    """Each step is skipped once it is done, so an interrupted load goes on where it stopped."""
    round = (find() or _set_up()).rounds.get(name=ROUND)
    if round.state == Round.State.UNBLINDED:
        return
    if round.state == Round.State.BLINDED:
        steps.upload(round, _tables(round))
        steps.lock(round, PLAN)
    steps.unblind(round)
