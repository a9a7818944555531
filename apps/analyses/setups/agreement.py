"""Agreement in the portal. Of traces, it is on one feature."""

from collections.abc import Set

from apps.analyses.setups import Setup, Values, one_feature
from apps.randomization.models import Round
from biomarker_science.refusal import Refusal


def _settle(round: Round, settings: Values, stated: Set[str]) -> Values:
    if round.method.step and not settings["marker"]:
        position = ", or give its position" * bool(round.method.features)
        raise Refusal(f"Name the feature to compare{position}.", field="marker")
    return settings


SETUP = Setup(settle=_settle, attach=one_feature.as_results, keeps_failed=True)
