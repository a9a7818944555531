"""Which codes are the same sample. It says nothing of whose sample that is."""

from itertools import combinations
from typing import Any

from django.contrib.postgres.aggregates import ArrayAgg
from django.core.exceptions import PermissionDenied
from django.db.models import Count

from apps.randomization.key.entries import without_withdrawn
from apps.randomization.models import Round
from apps.randomization.models.key import KeyEntry
from apps.studies.models import Member
from apps.studies.roles import Role


def sees_splits(round: Round, by: Member) -> bool:
    """A reviewer who also works in a lab would learn which of their own tubes are checked."""
    if by.at_center:
        return round.is_revealed
    return by.has(Role.QC_REVIEWER) and not by.has(Role.LAB)


def split_pairs(round: Round, by: Member) -> list[tuple[Any, Any]]:
    """Every two aliquots in use that were made from one visit's material."""
    if not sees_splits(round, by):
        raise PermissionDenied(
            "Which codes are one sample is for a QC reviewer who works in no lab, and for the "
            "coordinating center once the round is unblinded."
        )
    entries = KeyEntry.objects.filter(inclusion__round=round, tube__aliquot__is_retired=False)
    groups = (
        without_withdrawn(entries, by, "tube__aliquot")
        .values("inclusion")
        .annotate(n=Count("tube__aliquot", distinct=True))
        .filter(n__gt=1)
        .annotate(aliquots=ArrayAgg("tube__aliquot", distinct=True))
    )
    return [pair for group in groups for pair in combinations(group["aliquots"], 2)]
