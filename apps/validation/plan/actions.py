from contextlib import suppress
from dataclasses import replace
from typing import Any

from apps.analyses import dataset, rules
from apps.analyses.frozen import checks as suits
from apps.analyses.frozen import selectors as frozen
from apps.analyses.frozen.services import FIXED
from apps.analyses.services import usual_settings
from apps.core.inputs.forms import Choices
from apps.core.inputs.schema import describe
from apps.randomization.models import Round
from apps.studies import selectors as design
from apps.studies.endpoints import Action, Detail
from apps.studies.models import Member
from apps.studies.roles import Permission
from apps.validation import selectors
from apps.validation.models import Plan
from apps.validation.plan import checks, schemas, services
from apps.validation.schemas import Reasoned
from biomarker_science.analyses.settings.verdict import COMBINED
from biomarker_science.refusal import Refusal

OF_A_MARKER = ["marker", "direction", "threshold"]
ORDER = ["frozen", *OF_A_MARKER, "case", "control", "min_sensitivity"]
ORDER += ["min_specificity", "lab", "visit", "replicates", "indeterminate", "bound", "where"]


def _choices(round: Round, by: Member) -> Choices:
    groups = design.names(design.groups(by))
    labs = design.names(design.labs(by))
    on_trial = {"marker": dataset.markers(round), "frozen": frozen.choices(by)}
    return on_trial | {"case": groups, "control": groups, "lab": labs}


def _start(round: Round, by: Member) -> dict[str, Any]:
    if (plan := selectors.plan(round)) and plan.lab:
        # A model's threshold would be no start for a marker's.
        usual = usual_settings("verdict", round) if plan.settings.get("frozen") else {}
        rule = {name: usual[name] for name in OF_A_MARKER if name in usual}
        return {**plan.settings, **rule, "lab": plan.lab.name}
    groups = design.groups(by)
    kinds = {k: [group.name for group in groups if group.kind == k] for k in ("case", "control")}
    testing = [lab.name for lab in design.labs(by) if lab.kind == "testing"]
    only = {"lab": testing[0]} if len(testing) == 1 else {}
    return usual_settings("verdict", round) | kinds | only


def _lines(plan: Plan) -> list[tuple[str, Any]]:
    specs = {spec.name: spec for spec in describe(schemas.NewPlan)}
    values = {**plan.settings, "lab": str(plan.lab), "visit": plan.settings["visit"] or "Earliest"}
    if sha256 := values.get("frozen"):
        model = frozen.by_hash(plan.round.study_id, sha256)
        rule = f"positive above {model.threshold:g}"
        values = {name: value for name, value in values.items() if name not in OF_A_MARKER}
        values["frozen"] = f"{model} ({model.kind}), {rule}. SHA-256 {sha256}"
        if step := plan.round.method.step:
            values["replicates"] = COMBINED.format(step.combine)
    return [
        (specs[name].title, ", ".join(v) if isinstance(v, list) else specs[name].choices.get(v, v))
        for name in ORDER
        if (v := values.get(name, [])) != []
    ]


def _shown(round: Round, by: Member) -> dict[str, Any]:
    plans = list(round.plans.select_related("lab", "by__user").order_by("-number"))
    trouble = ""
    if plans and not (plans[0].is_discovery or round.is_frozen) and round.aliquots.exists():
        try:
            checks.require_runnable(round, plans[0])
        except Refusal as refusal:
            trouble = str(refusal)
    versions = [(plan, [] if plan.is_discovery else _lines(plan)) for plan in plans]
    warnings = []
    if plans and (sha256 := plans[0].settings.get("frozen")):
        model = frozen.by_hash(round.study_id, sha256)
        warnings = frozen.warnings(model)
        with suppress(Refusal):  # It is among the trouble.
            warnings += suits.require_same_assay(model, round)
    has_models = frozen.finished(by).exists()
    return {
        "versions": versions,
        "trouble": trouble,
        "warnings": warnings,
        "has_models": has_models,
    }


def _targets(round: Round, by: Member) -> dict[str, Any]:
    settings = plan.settings if (plan := selectors.plan(round)) else {}
    return {
        n: settings[n] for n in ("min_sensitivity", "min_specificity", "bound") if n in settings
    }


PLAN = Detail(
    "Analysis plan",
    Permission.VIEW_ANALYSES,
    lambda round, by: {"versions": list(round.plans.order_by("-number"))},
    schemas.Plans,
    "validation/plan.html",
    context=_shown,
)
REGISTER = Action(
    "Register the plan",
    services.register,
    schemas.NewPlan,
    then="plan",
    intro="This analysis, and no other, gives the verdict at unblinding. It can be replaced by a "
    "new version until the lock, and every version stays on record.",
    button="Register the plan",
    done=lambda plan: f"Version {plan.number} of the plan is registered.",
    reply=schemas.PlanReply,
    choices=_choices,
    initial=_start,
    hide=lambda round, by: [*FIXED, "frozen"],
    first=ORDER,
    context=lambda round, by: {"by_marker": rules.declared(round)},
    ready=services.require_something_to_try,
)
REGISTER_MODEL = replace(
    REGISTER,
    schema=schemas.ModelPlan,
    title="Register a plan for a frozen model",
    hide=lambda round, by: [*FIXED, *OF_A_MARKER],
)
# An assay with a feature step has no marker, so its usual form is the model's.
REGISTER_MARKER = replace(
    REGISTER,
    schema=schemas.MarkerPlan,
    schema_for=lambda round, by: schemas.ModelPlan if round.method.step else schemas.MarkerPlan,
    hide=lambda round, by: (REGISTER_MODEL if round.method.step else REGISTER).hide(round, by),
)
DISCOVERY = Action(
    "Declare discovery",
    services.declare_discovery,
    Reasoned,
    then="plan",
    intro="A round that is locked as discovery can be explored freely, and never yields a verdict.",
    button="Declare discovery",
    done="The round is declared as discovery.",
    reply=schemas.PlanReply,
    ready=services.require_plannable,
)
SAMPLE_SIZE = Action(
    "Sample size",
    services.sample_size,
    schemas.Sizing,
    then="plan",
    intro="How many cases and controls both lower bounds need to clear their targets.",
    button="Work it out",
    reply=schemas.SampleSize,
    initial=_targets,
    preview="validation/sample_size.html",
)
