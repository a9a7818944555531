"""Accuracy in the portal: of one of the assay's markers, by its declared rule, or of a feature."""

from collections.abc import Set
from dataclasses import replace

import pandas as pd

from apps.analyses import clinical, dataset, rules, selectors
from apps.analyses.setups import Setup, Values, one_feature
from apps.assays.selectors import current_results
from apps.core.inputs.forms import Choices, named
from apps.randomization.models import Round
from apps.specimens import facts
from apps.studies.models import Member
from biomarker_science.refusal import Refusal

NOT_TESTS = {*facts.COLUMNS, clinical.DIAGNOSED} - {"cytology"}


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


def _usual(round: Round, visits: pd.DataFrame, usual: Values) -> Values:
    more: Values = {"test": _qualitative_tests(round, usual.get("marker"))}
    cases = sorted(visits.loc[visits["outcome_kind"] == "case", "outcome"].unique())
    if usual["case"] == cases and _has_follow_up(visits):
        more["diagnosis_date"] = clinical.DIAGNOSED
    return more


def _settle(round: Round, settings: Values, stated: Set[str]) -> Values:
    method, marker = round.method, settings["marker"]
    ratios = set() if method.step else {*method.analytes(method.rules)} - {*method.measured}
    if marker in ratios:
        message = (
            f"A ratio can be positive on either side, so judge its call: {marker}{dataset.CALL}."
        )
        raise Refusal(message, field="marker")
    rules.require_fit_for_calls(round, settings)
    if compared := ratios & set(settings["compare"]):
        raise Refusal(f"Compare its call: {min(compared)}{dataset.CALL}.", field="compare")
    return settings


def _choices(round: Round, by: Member, offered: Choices) -> Choices:
    method, markers = round.method, dataset.markers(round)
    visits = dataset.visits_of(round, selectors.latest_revision(round)).dropna(axis=1, how="all")
    calls = [n for n in markers if n not in method.measured or method.measured[n].qualitative]
    words = visits.select_dtypes(exclude="number")
    readings = [n for n in words.columns if words[n].nunique() <= 6 and n not in NOT_TESTS]
    tests = {"test": named(readings) | {name: markers[name] for name in calls}}
    if method.step:
        return {**offered, **tests}
    numbers = (
        {method.score: method.score_label} | markers | named(visits.select_dtypes("number").columns)
    )
    own = {name: numbers for name, choice in offered.items() if choice == offered["marker"]}
    return {**offered, **own, **tests}


SETUP = Setup(
    usual=_usual,
    settle=_settle,
    choices=_choices,
    form=lambda form: replace(form, context=lambda round, by: {"by_marker": rules.declared(round)}),
    attach=one_feature.as_columns,
    pools_labs=True,
    follows_plan=True,
    keeps_failed=True,
)
