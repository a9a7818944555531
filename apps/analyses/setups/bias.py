"""The bias audit in the portal: of the assay's own results, or of a frozen model's score."""

from collections.abc import Set
from dataclasses import replace

from apps.analyses import services
from apps.analyses.frozen import checks, selectors
from apps.analyses.setups import Setup, Values
from apps.randomization.models import Round
from apps.studies.models import Member
from biomarker_science.refusal import Refusal


def _settle(round: Round, settings: Values, stated: Set[str]) -> Values:
    if settings["frozen"]:
        model = selectors.by_hash(round.study_id, settings["frozen"])
        checks.require_same_assay(model, round)
        checks.require_no_trainee(model, round, settings["where"])
        if settings["marker"]:
            raise Refusal("A frozen model brings its own score. Leave this out.", field="marker")
        settings = settings | {"frozen": model.file_id}
    if settings["features"] or round.method.step:
        return settings
    usual = services.usual_settings("bias", round)["features"]
    return settings | {"features": list(dict.fromkeys([round.method.score, *usual]))}


def _hidden(round: Round, by: Member) -> list[str]:
    unused = ["marker", "direction"] if round.method.step else []
    return [
        *services.OWN_COLUMNS,
        *unused,
        *([] if selectors.finished(by).exists() else ["frozen"]),
    ]


SETUP = Setup(
    settle=_settle,
    choices=lambda round, by, offered: {**offered, "frozen": selectors.choices(by)},
    form=lambda form: replace(form, hide=_hidden),
    follows_plan=True,
)
