from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import pandas as pd
from pydantic import BaseModel

from apps.analyses import clinical, cutoffs, dataset, rules, selectors
from apps.analyses.models import Analysis
from apps.assays.selectors import current_results
from apps.core import audit, jobs
from apps.core.inputs.schema import validate
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in
from apps.randomization.services.kits import claim_kits
from apps.studies import selectors as design
from apps.studies.access import hold, service
from apps.studies.models import Assay, Lab, Member, OutcomeGroup
from apps.studies.roles import Permission
from apps.studies.schemas import Nothing
from apps.studies.services.setup import revise_assay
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


def _qualitative_tests(round: Round, marker: object) -> list[str]:
    """The qualitative analytes that have results, to be drawn on the curves of `marker`."""
    names = [n for n, measure in round.method.measured.items() if measure.qualitative]
    if not (names := [name for name in names if marker not in (name, name + dataset.CALL)]):
        return []
    called = current_results(round).filter(analyte__in=names, positive__isnull=False)
    return sorted(called.values_list("analyte", flat=True).distinct(), key=names.index)[:4]


def _has_follow_up(visits: pd.DataFrame) -> bool:
    """Whether some were sampled before their diagnosis, and some have never had one."""
    if clinical.DIAGNOSED not in visits:
        return False
    taken, diagnosed = (
        pd.to_datetime(visits[name], "coerce") for name in ("date", clinical.DIAGNOSED)
    )
    return bool(
        (taken < diagnosed).any() and diagnosed[visits["outcome_kind"] == "control"].hasnans
    )


def usual_settings(name: str, round: Round) -> dict[str, Any]:
    """What the study declared before anyone saw a result: its groups, and the assay's own rule."""
    visits = dataset.visits_of(round, selectors.latest_revision(round))

    def groups(kind: OutcomeGroup.Kind) -> list[str]:
        return sorted(visits.loc[visits["outcome_kind"] == kind.value, "outcome"].unique())

    markers = dataset.markers(round)
    usual = {
        "marker": round.method.score,
        "direction": round.method.direction,
        "threshold": round.method.positive_from,
        "features": [
            analyte + ending
            for analyte in round.method.analytes(round.assay_version.rules)
            for ending in ("", dataset.CALL)
            if not ending or analyte + ending in markers
        ],
        "case": groups(OutcomeGroup.Kind.CASE),
        "control": groups(OutcomeGroup.Kind.CONTROL),
    }
    if verdict := selectors.verdict(round):
        # A model's score is no column of the round, so the other analyses keep the assay's rule.
        planned = PLANNED_MODEL if verdict.settings.get("frozen") else PLANNED
        usual |= {key: verdict.settings[key] for key in planned if ANALYSES[name].needs_outcomes}
        if name in ("accuracy", "bias"):
            visit = verdict.settings["visit"]
            usual["where"] = [*verdict.settings["where"], *([f"visit={visit}"] if visit else [])]
    if name == "accuracy":
        usual["test"] = _qualitative_tests(round, usual["marker"])
        if usual["case"] == groups(OutcomeGroup.Kind.CASE) and _has_follow_up(visits):
            usual["diagnosis_date"] = clinical.DIAGNOSED
    return {key: v for key, v in usual.items() if key in ANALYSES[name].settings.model_fields}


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
    pk = uuid4()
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
        job=jobs.enqueue("analyses.run", queue="analyses", analysis=pk),
    )
    audit.record("analysis.started", analysis, by=by, new=settings)
    return analysis


def pooled_labs(name: str, round: Round, by: Member) -> dict[str, str]:
    """The choice of every lab's results at once, which lets accuracy compare the labs."""
    labs = design.names(labs_in(round, by))
    offered = name in ("accuracy", "explore") and len(labs) > 1 and "All labs" not in labs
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
    own = cutoffs.from_assay(name, round)
    if stated := data.model_fields_set & set(own):
        raise Refusal("This comes from the round's assay. Leave it out.", field=min(stated))
    given = data.model_dump(mode="json") | own
    if name == "bias" and not given["features"]:
        given["features"] = list(
            dict.fromkeys([round.method.score, *usual_settings(name, round)["features"]])
        )
    lab = None
    if ANALYSES[name].shape == "samples":
        labs, named = labs_in(round, by), given.pop("lab")
        if named not in pooled_labs(name, round, by):
            lab = design.primary_lab(labs, named)
    settings = validate(ANALYSES[name].settings, given).model_dump(mode="json")
    method, marker = round.method, settings.get("marker")
    if marker in method.measured:
        if "direction" in set(settings) - data.model_fields_set:
            settings["direction"] = method.measured[marker].direction
    elif name == "accuracy" and marker in method.analytes(method.rules):
        message = (
            f"A ratio can be positive on either side, so judge its call: {marker}{dataset.CALL}."
        )
        raise Refusal(message, field="marker")
    if name == "accuracy":
        rules.require_fit_for_calls(round, settings)
        if ratios := set(settings["compare"]) & {*method.analytes(method.rules)} - {
            *method.measured
        }:
            raise Refusal(f"Compare its call: {min(ratios)}{dataset.CALL}.", field="compare")
    return settings, lab


@service(Permission.ANALYSE)
def start(round: Round, data: BaseModel, *, name: str, by: Member) -> Analysis:
    return queue(round, name, *settled(round, data, name, by), by, standard=False)


def queue_verdict(
    round: Round, settings: dict[str, Any], lab: Lab | None, notes: Sequence[str], by: Member
) -> None:
    settings = present_groups(settings, dataset.visits_of(round, selectors.latest_revision(round)))
    queue(round, "verdict", settings, lab, by, standard=True, notes=notes)


def queue_report(round: Round, by: Member) -> None:
    """Accuracy and the bias audit at each testing lab and, with several labs, their agreement."""
    if round.state == Round.State.OPEN:
        claim_kits(round, by=by)
    labs = list(labs_in(round, by))
    at_each = {name: usual_settings(name, round) for name in ("accuracy", "bias")}
    for lab in labs:
        if lab.kind == Lab.Kind.TESTING:
            for name, settings in at_each.items():
                queue(round, name, settings, lab, by, standard=True)
    if (verdict := selectors.verdict(round)) and verdict.settings.get("frozen"):
        planned = {key: verdict.settings[key] for key in (*PLANNED_MODEL, "visit", "where")}
        planned["primary_lab"] = str(verdict.lab)
        queue(round, "validation", planned, None, by, standard=True)
    if len(labs) > 1:
        queue(round, "agreement", usual_settings("agreement", round), None, by, standard=True)


@service(Permission.ANALYSE)
def remake_report(round: Round, data: Nothing, *, by: Member) -> None:
    selectors.require_revealed(round, by)
    if not round.aliquots.exists():
        raise Refusal("The round has no samples yet.")
    if (verdict := selectors.verdict(round)) and not (verdict.report or verdict.job.is_pending):
        queue_verdict(round, verdict.settings, verdict.lab, verdict.notes, by)
    queue_report(round, by)


def require_adoptable(analysis: Analysis, by: Member) -> None:
    if not cutoffs.new_limits(analysis):
        raise Refusal("Only a finished analysis of cut-offs has limits to take over.")
    if selectors.is_stale(analysis):
        raise Refusal("The round's data have changed since this ran. Have it run again first.")


@service(Permission.SET_UP)
def adopt_cutoffs(analysis: Analysis, data: Nothing, *, by: Member) -> Assay:
    """A new assay version: the newest one, with this analysis's limits. No round moves to it."""
    require_adoptable(analysis, by)
    assay = analysis.round.assay_version.assay
    hold(assay.study)
    revise_assay(assay, cutoffs.with_limits(assay.latest, cutoffs.new_limits(analysis)), by=by)
    audit.record("cutoffs.adopted", analysis, by=by, new={"assay": str(assay.latest)})
    return assay


@service(Permission.ANALYSE)
def cancel(analysis: Analysis, data: Nothing, *, by: Member) -> None:
    if not jobs.cancel(analysis.job):
        raise Refusal("This analysis has already ended.")
    audit.record("analysis.cancelled", analysis, by=by)
