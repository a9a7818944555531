"""Screening takes the assay's own measurements, unless others are named."""

from collections.abc import Set

from apps.analyses import classifier
from apps.analyses.setups import Setup, Values
from apps.randomization.models import Round


def _settle(round: Round, settings: Values, stated: Set[str]) -> Values:
    return settings | {"features": settings["features"] or classifier.own_features(round)}


SETUP = Setup(
    usual=lambda round, visits, usual: {"features": classifier.ticked_features(round)},
    choices=lambda round, by, offered: classifier.with_features(offered, round),
    settle=_settle,
    follows_plan=True,
)
