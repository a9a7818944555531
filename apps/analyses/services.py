from collections.abc import Iterator, Sequence
from typing import Any
from uuid import uuid4

import pandas as pd
from pydantic import BaseModel

from apps.analyses import dataset, inputs, selectors, setups
from apps.analyses.models import Analysis
from apps.core import audit, jobs
from apps.core.inputs.schema import validate
from apps.core.models import Job
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in
from apps.randomization.services.kits import claim_kits
from apps.studies import selectors as design
from apps.studies.access import service
from apps.studies.models import Lab, Member, OutcomeGroup
from apps.studies.roles import Permission
from apps.studies.schemas import Nothing
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.kinds import KINDS
from biomarker_science.refusal import Refusal

PLANNED = ("marker", "direction", "threshold", "case", "control")
PLANNED_MODEL = ("frozen", "case", "control")
# The portal's own table has these under their usual names. Another participant column would hide
# from a frozen model whom it was trained on.
OWN_COLUMNS = ("outcome", "participant", "site")
EXPLORATORY = (
    "Exploratory: only a registered primary analysis gives a verdict, and this is not one."
)


def present_groups(settings: dict[str, Any], visits: pd.DataFrame) -> dict[str, Any]:
    """A plan may name a group that nobody turned out to be in."""
    known = set(visits["outcome"].dropna())
    return settings | {side: sorted(known & set(settings[side])) for side in ("case", "control")}


def usual_settings(name: str, round: Round) -> dict[str, Any]:
    """What the study declared before anyone saw a result: its groups, and the assay's own rule."""
    visits = dataset.visits_of(round, selectors.latest_revision(round))

    def groups(kind: OutcomeGroup.Kind) -> list[str]:
        return sorted(visits.loc[visits["outcome_kind"] == kind.value, "outcome"].unique())

    markers, setup = dataset.markers(round), setups.of(name)
    rule = {
        "marker": round.method.score,
        "direction": round.method.direction,
        "threshold": round.method.positive_from,
        "features": [
            analyte + ending
            for analyte in round.method.analytes(round.assay_version.rules)
            for ending in ("", dataset.CALL)
            if not ending or analyte + ending in markers
        ],
    }
    # With a step the score is no marker, and the features are known only once it is fitted.
    usual: dict[str, Any] = {} if round.method.step else rule
    usual |= {"case": groups(OutcomeGroup.Kind.CASE), "control": groups(OutcomeGroup.Kind.CONTROL)}
    if verdict := selectors.verdict(round):
        # A model's score is no column of the round, so the other analyses keep the assay's rule.
        planned = PLANNED_MODEL if verdict.settings.get("frozen") else PLANNED
        usual |= {key: verdict.settings[key] for key in planned if ANALYSES[name].needs_outcomes}
        if setup.follows_plan:
            visit = verdict.settings["visit"]
            usual["where"] = [*verdict.settings["where"], *([f"visit={visit}"] if visit else [])]
    usual |= setup.usual(round, visits, usual)
    return {key: v for key, v in usual.items() if key in ANALYSES[name].settings.model_fields}


def _with_step(
    round: Round, name: str, settings: dict[str, Any], given: dict[str, Any]
) -> dict[str, Any]:
    """With every setting of the feature step, unless a frozen model brings its own."""
    if not inputs.step_for(round, name) or settings.get("frozen"):
        return settings
    return settings | inputs.step_settings(round, given).model_dump(mode="json")


def _fitting_job(round: Round, settings: dict[str, Any]) -> Job | None:
    """The job of the round's report that is about to fit the same step, which is worth awaiting."""
    if not (step := round.method.features) or settings.get("frozen"):
        return None
    same = {name: settings[name] for name in step.settings.model_fields}
    pending = round.analyses.filter(is_standard=True, job__state__in=Job.PENDING)
    alike = pending.filter(settings__contains=same).select_related("job").order_by("created_at")
    return next((other.job for other in alike if not other.settings.get("frozen")), None)


def queue(
    round: Round,
    name: str,
    settings: dict[str, Any],
    lab: Lab | None,
    by: Member,
    standard: bool,
    notes: Sequence[str] = (EXPLORATORY,),
) -> Analysis:
    selectors.require_current(round)
    pk, settings = uuid4(), _with_step(round, name, settings, settings)
    analysis = Analysis.objects.create(
        id=pk,
        round=round,
        revision=selectors.latest_revision(round),
        lab=lab,
        name=name,
        settings=settings,
        is_standard=standard,
        notes=list(notes),
        by=by,
        job=jobs.enqueue(
            "analyses.run", queue="analyses", after=_fitting_job(round, settings), analysis=pk
        ),
    )
    audit.record("analysis.started", analysis, by=by, new=settings)
    return analysis


def pooled_labs(name: str, round: Round, by: Member) -> dict[str, str]:
    """The choice of every lab's results at once, which lets accuracy compare the labs."""
    labs = design.names(labs_in(round, by))
    offered = setups.of(name).pools_labs and len(labs) > 1 and "All labs" not in labs
    return {"All labs": "All labs"} if offered else {}


def suits(name: str, round: Round) -> bool:
    """An analysis that some kind of assay has for its own is for no other kind."""
    return name in round.method.analyses or not any(name in k.analyses for k in KINDS.values())


def require_offered(name: str, round: Round, by: Member) -> None:
    selectors.require_revealed(round, by)
    if not suits(name, round):
        raise Refusal(f"{ANALYSES[name].title}: this analysis is for another kind of assay.")


def settled(
    round: Round, data: BaseModel, name: str, by: Member
) -> tuple[dict[str, Any], Lab | None]:
    """A request's settings, completed from the round, and whose results it is about."""
    require_offered(name, round, by)
    for setting, field in type(data).model_fields.items():
        if setting in OWN_COLUMNS and getattr(data, setting) != field.default:
            raise Refusal("The portal sets this. Leave it out.", field=setting)
    setup = setups.of(name)
    own = setup.dictated(round)
    if stated := data.model_fields_set & set(own):
        raise Refusal("This comes from the round's assay. Leave it out.", field=min(stated))
    given = data.model_dump(mode="json") | own
    lab = None
    if ANALYSES[name].shape == "samples":
        labs, named = labs_in(round, by), given.pop("lab")
        if named not in pooled_labs(name, round, by):
            lab = design.primary_lab(labs, named)
    checked = validate(ANALYSES[name].settings, inputs.own_settings(round, given, name))
    settings, method = checked.model_dump(mode="json"), round.method
    if (marker := settings.get("marker")) in method.measured:
        if method.features:
            message = f"The {marker}'s size is no marker of disease. Name one of its features."
            raise Refusal(message, field="marker")
        if method.normalization:
            raise Refusal("This is no marker of disease. Name one of the miRNAs.", field="marker")
        if "direction" in set(settings) - data.model_fields_set:
            settings["direction"] = method.measured[marker].direction
    settings = setup.settle(round, settings, data.model_fields_set)
    if method.normalization and inputs.step_for(round, name) and not settings.get("frozen"):
        targets = method.analytes(method.rules)
        method.normalization.check(targets, inputs.step_settings(round, given))
    return _with_step(round, name, settings, given), lab


@service(Permission.ANALYSE)
def start(round: Round, data: BaseModel, *, name: str, by: Member) -> Analysis:
    return queue(round, name, *settled(round, data, name, by), by, standard=False)


def queue_verdict(
    round: Round, settings: dict[str, Any], lab: Lab | None, notes: Sequence[str], by: Member
) -> None:
    settings = present_groups(settings, dataset.visits_of(round, selectors.latest_revision(round)))
    queue(round, "verdict", settings, lab, by, standard=True, notes=notes)


def _standard_parts(
    round: Round, labs: list[Lab]
) -> Iterator[tuple[str, dict[str, Any], Lab | None]]:
    verdict, has_step = selectors.verdict(round), bool(round.method.step)
    frozen = verdict.settings.get("frozen") if verdict else None
    at_each = {
        n: usual_settings(n, round) for n in (["bias"] if has_step else ["accuracy", "bias"])
    }
    if has_step and frozen:
        at_each["bias"]["frozen"] = frozen
    for lab in labs:
        if lab.kind == Lab.Kind.TESTING:
            yield from ((name, settings, lab) for name, settings in at_each.items())
    if verdict and frozen:
        planned = {key: verdict.settings[key] for key in (*PLANNED_MODEL, "visit", "where")}
        yield "validation", planned | {"primary_lab": str(verdict.lab)}, None
    if has_step:
        yield "explore", {}, None
    elif len(labs) > 1:
        yield "agreement", usual_settings("agreement", round), None


def queue_report(round: Round, by: Member) -> None:
    """Accuracy and the bias audit at each testing lab and, with several labs, their agreement.

    A kind with a step has no marker to judge or compare, and gets its components instead.
    """
    if round.state == Round.State.OPEN:
        claim_kits(round, by=by)
    for name, settings, lab in _standard_parts(round, list(labs_in(round, by))):
        queue(round, name, settings, lab, by, standard=True)


@service(Permission.ANALYSE)
def remake_report(round: Round, data: Nothing, *, by: Member) -> None:
    selectors.require_revealed(round, by)
    if not round.aliquots.exists():
        raise Refusal("The round has no samples yet.")
    if (verdict := selectors.verdict(round)) and not (verdict.report or verdict.job.is_pending):
        queue_verdict(round, verdict.settings, verdict.lab, verdict.notes, by)
    queue_report(round, by)


@service(Permission.ANALYSE)
def cancel(analysis: Analysis, data: Nothing, *, by: Member) -> None:
    if not jobs.cancel(analysis.job):
        raise Refusal("This analysis has already ended.")
    audit.record("analysis.cancelled", analysis, by=by)
