from uuid import uuid4

from django.db.models import Max, Q
from pydantic import BaseModel

from apps.analyses import selectors as analyses
from apps.analyses import services as running
from apps.analyses.frozen import checks, selectors
from apps.analyses.frozen.schemas import Freezing, NewScoring, NewValidation
from apps.analyses.models import Analysis, FrozenModel, Scoring
from apps.core import audit, jobs
from apps.core.models import Job
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in
from apps.randomization.services.rounds import hold_round
from apps.studies import selectors as design
from apps.studies.access import hold, service
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.analyses.frozen import kinds
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed

# Labs disagree about samples near a threshold, so many thresholds would map a blind round's values.
MOST_WHILE_BLIND = 3
# Nothing is resampled, so there is no seed.
FIXED = {*running.OWN_COLUMNS, "seed"}


def require_freezable(analysis: Analysis, by: Member) -> None:
    if not analysis.has_model:
        raise Refusal(f"Only a finished {kinds.NAMES} analysis has a model to freeze.")
    if why := (analysis.report or {})["artifacts"].get("why_no_update"):
        raise Refusal(why)
    analyses.require_fresh(analysis)


@service(Permission.ANALYSE)
def freeze(analysis: Analysis, data: Freezing, *, by: Member) -> FrozenModel:
    hold(by.study)
    require_freezable(analysis, by)
    learner = kinds.chosen_learner(analysis.settings, data.model)
    kinds.require_row((analysis.report or {})["artifacts"], data.row)
    updated = analysis.settings.get("frozen")
    if updated and data.parent:
        raise Refusal("An updated model's parent is the model that it updates.", field="parent")
    parent = updated or data.parent
    last = FrozenModel.objects.filter(study=by.study).aggregate(last=Max("number"))["last"]
    pk = uuid4()
    model = FrozenModel.objects.create(
        id=pk,
        study=by.study,
        number=(last or 0) + 1,
        label=data.label,
        analysis=analysis,
        assay_version=analysis.round.assay_version,
        learner=learner,
        row=data.row,
        most_blank=data.most_blank,
        parent=selectors.by_hash(by.study_id, parent, "parent") if parent else None,
        by=by,
        job=jobs.enqueue("analyses.freeze", queue="analyses", model=pk),
    )
    audit.record("model.freezing", model, by=by, new=data.model_dump() | {"model": model.learner})
    return model


def queue_scoring(round: Round, model: FrozenModel, by: Member) -> None:
    pk = uuid4()
    job = jobs.enqueue("analyses.score", queue="analyses", scoring=pk)
    Scoring.objects.create(id=pk, round=round, model=model, by=by, job=job)
    audit.record("round.scored", round, by=by, new={"model": str(model), "hash": model.file_id})


def _has_two_labs(round: Round) -> bool:
    return round.aliquots.values("lab").distinct().count() > 1


def _planned(round: Round) -> str | None:
    plan = round.plans.order_by("number").last()
    return plan.settings.get("frozen") if plan else None


def require_scorable(round: Round, by: Member) -> None:
    if not selectors.finished(by).exists():
        raise Refusal("The study has no frozen model yet. Freeze one from a finished analysis.")
    if not _has_two_labs(round):
        raise Refusal("Agreement takes two labs, and this round's samples have gone to fewer.")


def _require_place(round: Round, model: FrozenModel) -> None:
    """A scoring that ended with nothing to show takes no place. The plan's model has its own."""
    shown = round.scorings.filter(Q(report__isnull=False) | Q(job__state__in=Job.PENDING))
    placed = set(shown.values_list("model", flat=True))
    if model.pk in placed or len(placed) < MOST_WHILE_BLIND:
        return
    is_planned = _planned(round) == model.file_id
    # Until the lock a plan can be changed, and could name each model in turn.
    if is_planned and (round.is_frozen or len(placed) == MOST_WHILE_BLIND):
        return
    raise Refusal(
        f"{len(placed)} models have scored this round, and no more may while it is blind: "
        "together, many would give its results away."
        + " As the plan's model, this one may once the round is locked."
        * is_planned,
        field="frozen",
    )


@service(Permission.ANALYSE)
def score(round: Round, data: NewScoring, *, by: Member) -> None:
    """Score each lab's results, to see how often the labs' calls agree."""
    hold_round(round)
    require_scorable(round, by)
    model = selectors.by_hash(by.study_id, data.frozen)
    checks.require_same_assay(model, round)
    if round.is_revealed:
        analyses.require_current(round)
    elif model.covariates:
        raise Refusal(
            f"{model} uses {listed(model.covariates)} from the clinic, which meets results only "
            "at unblinding. A plan can register it all the same.",
            field="frozen",
        )
    else:
        _require_place(round, model)
    queue_scoring(round, model, by)


def refuse_fixed(data: BaseModel, fixed: set[str] = FIXED) -> None:
    if stated := data.model_fields_set & fixed:
        raise Refusal("The portal sets this. Leave it out.", field=min(stated))


def rescore(round: Round, by: Member) -> None:
    """At unblinding and after an amendment, so that the center gets the full tables.

    The plan's model scores even if it never has, since the study report gives its agreement.
    """
    wanted = Q(pk__in=round.scorings.values("model"))
    if (planned := _planned(round)) and _has_two_labs(round):
        wanted |= Q(study=round.study_id, file=planned)
    for model in FrozenModel.objects.filter(wanted):
        queue_scoring(round, model, by)


@service(Permission.ANALYSE)
def validate(round: Round, data: NewValidation, *, by: Member) -> Analysis:
    analyses.require_revealed(round, by)
    refuse_fixed(data)
    model = selectors.by_hash(by.study_id, data.frozen)
    checks.require_same_assay(model, round)
    checks.require_no_trainee(model, round, data.where)
    labs = labs_in(round, by)
    lab = (
        design.by_name(labs, data.primary_lab, "primary_lab") if data.primary_lab else labs.first()
    )
    if lab is None:
        raise Refusal("The round has no samples yet.")
    settings = data.model_dump(mode="json") | {"frozen": model.file_id, "primary_lab": lab.name}
    return running.queue(round, "validation", settings, None, by, standard=False)
