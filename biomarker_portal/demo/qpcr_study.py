"""The simulated miRNA study: from discovery, through internal validation, to other hospitals."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from django.core.files.base import ContentFile
from django.db import transaction

from apps.analyses import adopting, platforms, schemas, services, signature
from apps.analyses.frozen import services as frozen
from apps.analyses.frozen.schemas import Freezing
from apps.analyses.haemolysis.schemas import NewSeries
from apps.analyses.haemolysis.services import adopt_series, upload_series
from apps.analyses.models import Analysis, FrozenModel
from apps.analyses.updating import services as updating
from apps.analyses.updating.schemas import NewUpdate
from apps.randomization.models import Round
from apps.randomization.schemas import NewRound, NewWave
from apps.randomization.services.rounds import open_round
from apps.randomization.services.waves import randomize
from apps.studies.models import Study
from apps.studies.schemas import NewAssay, Nothing
from apps.studies.services.setup import create_assay, revise_assay
from apps.validation.plan.schemas import NewPlan
from apps.validation.plan.services import register
from biomarker_portal.demo import cast, qpcr_bench, steps
from biomarker_portal.demo.qpcr_bench import CANCER, CLEAR, DISCOVERY, EXTERNAL, INTERNAL, PANEL
from biomarker_science.qpcr.settings import QpcrSettings
from biomarker_science.simulate import qpcr

NAME = "Colorectal cancer miRNAs in three cohorts (simulated)"
LARGE, CUSTOM = "Large panel", "Custom panel"
FIRST, TECHNICAL = "Discovery on the large panel", "Technical validation"
GROUPS: dict[str, Any] = {"case": [CANCER], "control": [CLEAR]}
# The custom panel has the references, the best hits, and the pair that shows haemolysis.
CANDIDATES, HAEMOLYSIS_PAIR = 8, ["hsa-miR-23a-3p", "hsa-miR-451a"]
SEARCH = {"repeats": 5, "permutations": 39}
FIT = {"name": "fit_ng_ml", "table": "participant", "type": "number", "label": "FIT (ng/mL)"}
LEAST, PREVALENCE = 0.6, 0.05


def find() -> Study | None:
    return steps.study_with(FIRST)


def _open(study: Study, name: str, assay: str, cohort: str) -> Round:
    by = cast.member(study, "coordinator")
    round = open_round(study, NewRound(name=name, assay=assay, cohort=cohort), by=by)
    randomize(round, NewWave(qc_percent=0, positive_controls=0, negative_controls=0), by=by)
    steps.ship(round, volume_ml=0.2)
    return round


@transaction.atomic
def _set_up() -> Study:
    by = cast.found_study(
        NAME,
        "Do miRNAs in plasma tell who has colorectal cancer, among people with a positive stool "
        "test (FIT)? The miRNAs' names are real, but every person, level and effect is simulated.",
    )
    rows, study = qpcr_bench.people()[0], by.study
    sites = Counter(row["site"] for row in rows.participants)
    steps.set_up(
        by,
        {site: count / sites.total() for site, count in sites.items()},
        Counter(row["outcome"] for row in rows.visits),
        labs=[cast.TESTING_LAB],
        cohorts=qpcr_bench.COHORTS,
        fields=[FIT],
    )
    steps.enrol(study, rows)
    assay = create_assay(study, NewAssay(name=LARGE, kind="qpcr"), by=by)
    revise_assay(assay, QpcrSettings.model_validate(qpcr.settings(PANEL)), by=by)
    file = ContentFile(qpcr_bench.dilution_series(), "simulated_series.csv")
    lab = cast.technician(study, cast.TESTING_LAB)
    adopt_series(upload_series(assay, NewSeries(file=file), by=lab), Nothing(), by=by)
    _open(study, FIRST, LARGE, DISCOVERY)
    return study


def _run(round: Round) -> None:
    if round.state == Round.State.BLINDED:
        qpcr_bench.run(round, large=round.name == FIRST)
        steps.lock(round, None)
    if round.state != Round.State.UNBLINDED:
        steps.unblind(round)
    round.refresh_from_db()


def _finished(round: Round, name: str, start: Callable[..., Analysis], asked: Any) -> Analysis:
    by = cast.member(round.study, "statistician")
    analysis = steps.once(round, name, partial(start, round, asked, by=by))
    steps.finish(analysis.job)
    return round.analyses.get(pk=analysis.pk)


def _discover(round: Round) -> tuple[Analysis, Analysis]:
    def analyse(name: str, schema: Any) -> Analysis:
        return _finished(round, name, partial(services.start, name=name), schema(**GROUPS))

    return (
        analyse("references", schemas.new_analysis("references")),
        analyse("screening", schemas.with_step(schemas.new_analysis("screening"), "qpcr")),
    )


@transaction.atomic
def _go_on(references: Analysis, screening: Analysis) -> None:
    """The custom panel is what discovery found. The simulator's truth has no say in it."""
    study = references.round.study
    by = cast.member(study, "coordinator")
    large = adopting.adopt(references, Nothing(), by=by).latest.rules
    assert screening.report
    best = screening.report["artifacts"]["hits"][:CANDIDATES]
    targets = [*large.references, *best, *HAEMOLYSIS_PAIR]
    assay = create_assay(study, NewAssay(name=CUSTOM, kind="qpcr"), by=by)
    revise_assay(assay, QpcrSettings(**large.model_dump() | {"targets": targets}), by=by)
    _open(study, TECHNICAL, CUSTOM, DISCOVERY)
    _open(study, INTERNAL, CUSTOM, INTERNAL)


def _freeze(analysis: Analysis, label: str) -> FrozenModel:
    models = FrozenModel.objects.filter(analysis=analysis).exclude(job__state__in=steps.UNFINISHED)
    if not models.exists():
        by = cast.member(analysis.round.study, "statistician")
        frozen.freeze(analysis, Freezing(label=label), by=by)
    steps.finish(models.get().job)
    return models.get()


@transaction.atomic
def _open_external(study: Study, model: FrozenModel) -> Round:
    """The plan is registered before the lab has run a sample."""
    round = _open(study, EXTERNAL, CUSTOM, EXTERNAL)
    plan = NewPlan(frozen=model.file_id, min_sensitivity=LEAST, min_specificity=LEAST, **GROUPS)
    register(round, plan, by=cast.member(study, "statistician"))
    return round


def load() -> None:
    """Each step is skipped once it is done, so an interrupted load goes on where it stopped."""
    study = find() or _set_up()
    first = study.rounds.get(name=FIRST)
    _run(first)
    references, screening = _discover(first)
    if not study.rounds.filter(name=TECHNICAL).exists():
        _go_on(references, screening)

    technical, internal = (study.rounds.get(name=name) for name in (TECHNICAL, INTERNAL))
    _run(technical)
    rules = technical.assay_version.rules
    plots = [name for name in rules.targets if name not in rules.references][:2]
    both = platforms.NewPlatforms(other_round=first.pk, references=rules.references, plots=plots)
    _finished(technical, platforms.NAME, platforms.compare, both)

    _run(internal)
    search = schemas.with_step(signature.NewSignature, "qpcr")(**GROUPS, **SEARCH)
    model = _freeze(
        _finished(internal, signature.NAME, signature.start, search), "Plasma signature"
    )

    external = study.rounds.filter(name=EXTERNAL).first() or _open_external(study, model)
    _run(external)
    update = NewUpdate(
        frozen=model.file_id, existing=[FIT["name"]], prevalence=PREVALENCE, **GROUPS
    )
    _freeze(_finished(external, "update", updating.start, update), "Plasma signature, updated")
    steps.finish_report(external)
