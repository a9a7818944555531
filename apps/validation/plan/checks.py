"""Whatever would stop a plan at unblinding is found before the lock, from the clinic's data."""

from collections import Counter
from typing import Any

from apps.analyses import dataset, rules
from apps.analyses.frozen import checks as suits
from apps.analyses.frozen import selectors as frozen
from apps.analyses.services import present_groups
from apps.core.inputs.schema import validate
from apps.randomization.models import Round
from apps.validation.models import Plan
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import VerdictSettings
from biomarker_science.refusal import Refusal

_NO_RESULT = "the result"


def classes(round: Round, settings: dict[str, Any]) -> tuple[int, int]:
    """How many cases and controls these settings take from the round as it stands."""
    from biomarker_science.analyses.verdict.people import index_results  # loads SciPy

    table = dataset.visits_of(round, None)
    settings = present_groups(settings, table)
    if not (settings["case"] and settings["control"]):
        return 0, 0
    data = Dataset(table.assign(**{_NO_RESULT: float("nan")}))
    case = index_results(data, validate(VerdictSettings, settings | {"marker": _NO_RESULT})).case
    return int(case.sum()), int((~case).sum())


def sizes(round: Round, plan: Plan | None) -> tuple[int, int]:
    """By the plan or, without one, by each participant's first outcome."""
    if plan and not plan.is_discovery:
        return classes(round, plan.settings)
    visits = dataset.visits_of(round, None).dropna(subset="outcome").sort_values(["date", "visit"])
    kinds = Counter(visits.drop_duplicates("participant")["outcome_kind"])
    return kinds["case"], kinds["control"]


def require_runnable(round: Round, plan: Plan) -> None:
    try:
        if sha256 := plan.settings.get("frozen"):
            model = frozen.by_hash(round.study_id, sha256)
            suits.require_same_assay(model, round)
            suits.require_no_trainee(model, round, plan.settings["where"])
            suits.require_values(model, round, plan.lab)
        elif plan.settings["marker"] not in dataset.markers(round):
            raise Refusal(f"{round.assay_version} has no marker {plan.settings['marker']}.")
        else:
            rules.require_as_declared(round, plan.settings)
        if not round.aliquots.filter(lab=plan.lab).exists():
            raise Refusal(f"{plan.lab} has no sample in this round.")
        if 0 in classes(round, plan.settings):
            raise Refusal("It needs both cases and controls whose outcome is known.")
    except Refusal as refusal:
        causes = " ".join(problem.message for problem in refusal.problems)
        raise Refusal(f"The registered plan could not be run. {causes}") from None
