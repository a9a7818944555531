from math import ceil, sqrt
from typing import Any

from apps.analyses import dataset, rules
from apps.analyses.frozen import checks as suits
from apps.analyses.frozen import selectors as frozen
from apps.analyses.frozen.services import FIXED, refuse_fixed
from apps.analyses.services import queue_verdict
from apps.core import audit
from apps.randomization.models import Round
from apps.randomization.services.rounds import changing, require_unlocked
from apps.studies import selectors as design
from apps.studies.access import service
from apps.studies.models import Lab, Member
from apps.studies.roles import Permission
from apps.validation import hashes, selectors
from apps.validation.models import Plan
from apps.validation.plan import checks
from apps.validation.plan.schemas import NewPlan, SampleSize, Sizing
from apps.validation.schemas import Reasoned
from biomarker_science.analyses import filters
from biomarker_science.analyses.settings import VerdictSettings
from biomarker_science.analyses.settings.verdict import dictated
from biomarker_science.refusal import Problem, Refusal
from biomarker_science.report.measures import listed

NEEDS_MODEL = (
    "This assay has no marker of its own, so its plan puts a frozen model on trial. Train a "
    "classifier on an earlier round and freeze it, or declare this round as discovery."
)


def require_plannable(round: Round, by: Member) -> None:
    if round.state == Round.State.OPEN:
        raise Refusal("An open round shows its results beside outcomes, so it takes no plan.")
    require_unlocked(round)


def lacks_a_model(round: Round, by: Member) -> bool:
    return bool(round.method.step) and not frozen.finished(by).exists()


def require_something_to_try(round: Round, by: Member) -> None:
    require_plannable(round, by)
    if lacks_a_model(round, by):
        raise Refusal(NEEDS_MODEL)


def append(
    round: Round, settings: dict[str, Any], lab: Lab | None, reason: str, by: Member
) -> Plan:
    """No settings declare discovery. The caller holds the round."""
    previous = selectors.plan(round)
    if previous and (previous.settings, previous.lab) == (settings, lab):
        raise Refusal(f"This is the same as version {previous.number}, which stays in force.")
    if previous and not reason:
        raise Refusal("Say why the plan changes.", field="reason")
    number = previous.number + 1 if previous else 1
    plan = Plan(round=round, number=number, settings=settings, lab=lab, reason=reason, by=by)
    plan.hash = hashes.of_plan(plan, previous)
    plan.save()
    new = {**settings, "lab": lab and lab.name, "hash": plan.hash}
    action = "plan.registered" if settings else "plan.discovery_declared"
    audit.record(action, plan, by=by, new=new, reason=reason)
    return plan


def _groups(data: NewPlan, by: Member) -> dict[str, list[str]]:
    named = {
        side: sorted({design.by_name(design.groups(by), n, side).name for n in getattr(data, side)})
        for side in ("case", "control")
    }
    if both := set(named["case"]) & set(named["control"]):
        raise Refusal(f'"{min(both)}" is among the cases too. Take it out of one.', field="control")
    return named


def _on_trial(round: Round, data: NewPlan, by: Member) -> dict[str, Any]:
    """A model's hash is among the plan's settings, so the plan's hash covers it."""
    if not data.frozen:
        if round.method.step:
            raise Refusal(NEEDS_MODEL, field="frozen")
        if "marker" not in data.model_fields_set:
            raise Refusal("Choose a marker or a frozen model to put on trial.")
        if data.marker not in (markers := dataset.markers(round)):
            raise Refusal(f"Choose one of {listed(markers)}.", field="marker")
        if data.threshold is None:
            raise Refusal("This is required.", field="threshold")
        return {}
    given = {
        "marker": bool(data.marker),
        "threshold": data.threshold is not None,
        "direction": data.direction != "higher",
    }
    if stated := [name for name, is_given in given.items() if is_given]:
        message = "A frozen model brings its own. Leave this out."
        raise Refusal(Problem(message, field=name) for name in stated)
    model = frozen.by_hash(by.study_id, data.frozen)
    suits.require_same_assay(model, round)
    suits.require_no_trainee(model, round, data.where)
    assert model.threshold is not None
    return dictated(str(model.file_id), model.threshold)


@service(Permission.REGISTER_PLAN)
def register(round: Round, data: NewPlan, *, by: Member) -> Plan:
    refuse_fixed(data)
    for text in data.where:
        filters.parse(text)
    on_trial = _on_trial(round, data, by)
    lab = design.primary_lab(design.labs(by), data.lab)
    names = set(VerdictSettings.model_fields) - FIXED - {"frozen"}
    settings = data.model_dump(mode="json", include=names) | on_trial
    if not data.frozen:
        if "direction" not in data.model_fields_set:
            settings["direction"] = rules.declared(round)[data.marker]["direction"]
        rules.require_as_declared(round, settings)
    with changing(round):
        require_plannable(round, by)
        return append(round, settings | _groups(data, by), lab, data.reason, by)


@service(Permission.REGISTER_PLAN)
def declare_discovery(round: Round, data: Reasoned, *, by: Member) -> Plan:
    with changing(round):
        require_plannable(round, by)
        return append(round, {}, None, data.reason, by)


def settle_at_lock(round: Round, as_discovery: bool, by: Member) -> None:
    """A round of known samples judges labs and not the test, so it needs no word on this."""
    plan = selectors.plan(round)
    if plan and not plan.is_discovery:
        if as_discovery:
            message = "The round has a plan. Only a statistician can give it up for discovery."
            raise Refusal(message, field="discovery")
        checks.require_runnable(round, plan)
    elif plan is None:
        if not as_discovery and round.pass_mark is None:
            message = "The round has no plan. Have one registered, or lock it as discovery."
            raise Refusal(message, field="discovery")
        append(round, {}, None, "Declared at the lock.", by)


def run(round: Round, by: Member) -> None:
    plan, revision = selectors.plan(round), round.revisions.latest()
    if plan is None or plan.is_discovery:
        return
    notes = [
        f"The registered primary analysis: version {plan.number} of the plan, of "
        f"{plan.created_at:%Y-%m-%d}, on the results of {plan.lab}. SHA-256 {plan.hash}."
    ]
    if earlier := round.analyses.filter(name="verdict").exclude(report=None).order_by("created_at"):
        first: Any = earlier[0].report
        notes.append(
            f"The data were amended after unblinding (revision {revision.number}). The first "
            f"verdict was: {first['answer']}"
        )
    queue_verdict(round, plan.settings, plan.lab, notes, by)


@service(Permission.VIEW_ANALYSES)
def sample_size(round: Round, data: Sizing, *, by: Member, dry_run: bool = False) -> SampleSize:
    """Cases and controls are independent, so each aim gets the square root of the power."""
    from biomarker_science.design.sample_size import power, size_for  # loads SciPy

    aims = {
        "sensitivity": (data.sensitivity, data.min_sensitivity, data.bound),
        "specificity": (data.specificity, data.min_specificity, data.bound),
    }
    for name, (expected, target, _) in aims.items():
        if expected <= target:
            raise Refusal("This has to lie above the least acceptable value.", field=name)
    needed = [size_for(sqrt(data.power), *aim) for aim in aims.values()]
    enrolled, share = checks.sizes(round, selectors.plan(round)), 1 - data.indeterminate
    now = [power(int(n * share), *aim) for n, aim in zip(enrolled, aims.values(), strict=True)]
    return SampleSize(
        cases=ceil(needed[0] / share - 1e-9),
        controls=ceil(needed[1] / share - 1e-9),
        cases_with_a_result=needed[0],
        controls_with_a_result=needed[1],
        cases_in_round=enrolled[0],
        controls_in_round=enrolled[1],
        power_in_round=float(now[0] * now[1]) if all(enrolled) else None,
    )
