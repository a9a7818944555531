"""The simulated SELDI-TOF study: a classifier that learns storage time, and fails validation."""

from functools import cache, partial
from typing import Any

import numpy as np
from django.db import transaction

from apps.analyses import classifier, schemas
from apps.analyses.diagnostics import services as diagnostics
from apps.analyses.diagnostics.schemas import NewHeatMaps, NewPeakErrors
from apps.analyses.frozen import services as frozen
from apps.analyses.frozen.schemas import Freezing, NewScoring
from apps.analyses.models import FrozenModel
from apps.randomization.models import Round
from apps.randomization.schemas import NewRound, NewWave
from apps.randomization.services.rounds import open_round
from apps.randomization.services.waves import randomize
from apps.studies.models import Study
from apps.studies.schemas import NewAssay
from apps.studies.services.setup import create_assay, revise_assay
from apps.validation.plan.schemas import NewPlan
from apps.validation.plan.services import register
from biomarker_portal.demo import cast, seldi_labs, steps
from biomarker_portal.demo.seldi_labs import LABS
from biomarker_science.seldi.settings import SeldiSettings
from biomarker_science.simulate import prostate
from biomarker_science.simulate.prostate import CANCER, HEALTHY

NAME = "Prostate cancer SELDI-TOF in six labs (simulated)"
ASSAY, TRAINING, VALIDATION = "Serum on IMAC chips", "Training set", "Validation in six labs"
GROUPS: dict[str, Any] = {"case": [CANCER], "control": [HEALTHY]}
# Each model's label, and its peaks' values. The first is the one on trial.
MODELS = {"Peak intensities": "intensity", "Peak ranks": "rank"}
CLASSIFIER = {"model": ["boosted_logistic"], "most_rounds": 6, "splits": 10, "permutations": 0}
LEAST = 0.6


@cache
def _cohort() -> prostate.Cohort:
    return prostate.simulate_cohort(np.random.default_rng(seldi_labs.SEED))


def find() -> Study | None:
    return steps.study_with(TRAINING)


@transaction.atomic
def _set_up() -> Study:
    by = cast.found_study(
        NAME,
        "Does a profile of serum proteins detect prostate cancer? One lab trains a classifier on "
        "an archive, and six validate it on fresh samples. All of it is simulated, the ratings of "
        "spectra too, and the simulated disease changes no protein.",
    )
    cohort, study = _cohort(), by.study
    sites, people = [row["site"] for row in cohort.participants], len(cohort.participants)
    steps.set_up(
        by,
        {site: sites.count(site) / people for site in prostate.VALIDATED},
        dict.fromkeys([CANCER, HEALTHY], people // 2),
        labs=LABS,
        cohorts=[prostate.TRAINING, prostate.VALIDATION],
    )
    cast.join(by, cast.user("lab"), roles=["lab"], lab=LABS[0])
    for lab in LABS:
        cast.join(by, cast.simulator(lab), roles=["lab"], lab=lab)
    assay = create_assay(study, NewAssay(name=ASSAY, kind="seldi"), by=by)
    # The simulated instruments are noisier than the default limits allow.
    least = {5910: 25, 7773: 50, 9297: 45}
    peaks = [{"mz": mz, "least_signal_to_noise": ratio} for mz, ratio in least.items()]
    revise_assay(assay, SeldiSettings.model_validate({"reference_peaks": peaks}), by=by)
    steps.enrol(study, cohort)
    _open(study, TRAINING, prostate.TRAINING, LABS[:1], replicates=2)
    return study


def _open(study: Study, name: str, cohort: str, labs: list[str], replicates: int) -> Round:
    by = cast.member(study, "coordinator")
    round = open_round(study, NewRound(name=name, assay=ASSAY, cohort=cohort), by=by)
    wave = NewWave(labs=labs, qc_percent=0, layout="chip_8", replicates=replicates)
    randomize(round, wave, by=by)
    steps.ship(round, volume_ml=0.03)
    return round


def _train(round: Round) -> list[FrozenModel]:
    by = cast.member(round.study, "statistician")
    schema: Any = schemas.with_step(classifier.NewClassifier, "seldi")
    trained = {}
    for label, values in MODELS.items():
        asked = schema(**GROUPS, **CLASSIFIER, peak_values=values, least_peak_share=0.5)
        start = partial(classifier.start, round, asked, by=by)
        trained[label] = steps.once(round, classifier.NAME, start, peak_values=values)
    steps.finish(*(analysis.job for analysis in trained.values()))
    models = FrozenModel.objects.filter(study=round.study).exclude(job__state__in=steps.UNFINISHED)
    for label, analysis in trained.items():
        if not models.filter(label=label).exists():
            analysis.refresh_from_db()
            frozen.freeze(analysis, Freezing(label=label), by=by)
    steps.finish(*(model.job for model in models.all()))
    return [models.get(label=label) for label in MODELS]


@transaction.atomic
def _open_validation(study: Study, model: FrozenModel) -> Round:
    """The plan is registered before any lab has run a sample."""
    round = _open(study, VALIDATION, prostate.VALIDATION, LABS, replicates=3)
    aims = {"min_sensitivity": LEAST, "min_specificity": LEAST}
    plan = NewPlan(frozen=model.file_id, lab=LABS[0], **GROUPS, **aims)
    register(round, plan, by=cast.member(study, "statistician"))
    return round


def _diagnose(training: Round, validation: Round, models: list[FrozenModel]) -> None:
    by, first = cast.member(training.study, "statistician"), str(models[0].file_id)
    scorings = validation.scorings.exclude(job__state__in=steps.UNFINISHED)
    for model in models:
        if not scorings.filter(model=model).exists():
            frozen.score(validation, NewScoring(frozen=str(model.file_id)), by=by)
    maps = partial(diagnostics.draw_heat_maps, training, NewHeatMaps(frozen=first), by=by)
    errors = partial(diagnostics.follow_peaks, validation, NewPeakErrors(frozen=first), by=by)
    steps.finish(
        steps.once(training, "heat_maps", maps).job,
        steps.once(validation, "peak_errors", errors).job,
        *(scoring.job for scoring in scorings),
    )
    steps.finish_report(validation)


def _run(round: Round, labs: list[str]) -> None:
    if round.state == Round.State.BLINDED:
        seldi_labs.run(round, labs, _cohort().truth)
        steps.lock(round, None)
    if round.state != Round.State.UNBLINDED:
        steps.unblind(round)
    round.refresh_from_db()


def load() -> None:
    """Each step is skipped once it is done, so an interrupted load goes on where it stopped."""
    study = find() or _set_up()
    training = study.rounds.get(name=TRAINING)
    _run(training, LABS[:1])
    models = _train(training)
    validation = study.rounds.filter(name=VALIDATION).first() or _open_validation(study, models[0])
    _run(validation, LABS)
    _diagnose(training, validation, models)
