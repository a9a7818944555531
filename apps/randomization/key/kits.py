"""Tubes issued ahead, beside the barcodes under which sites record their specimens."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Max, QuerySet
from django.db.models.functions import Lower

from apps.core.bulk import among, insert
from apps.randomization.models import Round, Tube
from apps.randomization.models.key import KeyEntry, KitTube
from biomarker_science.design.codes import tube_label

PREFIX = "KIT"


def reserve(tubes: Sequence[Tube]) -> None:
    """A kit's barcodes share a number, which says nothing of its code or its run order."""
    # Among so many numbers, neither a slip in typing nor a later draw meets another kit's.
    numbers = {tube.aliquot_id: secrets.randbelow(10**12) for tube in tubes}
    insert(
        [
            KitTube(tube=t, barcode=tube_label(f"{PREFIX}{numbers[t.aliquot_id]:012d}", t.suffix))
            for t in tubes
        ]
    )


def carry_over(successors: Mapping[UUID, Tube]) -> None:
    """A tube that replaces a kit's, by that one's ID, keeps its barcode."""
    old = KitTube.objects.filter(tube__in=among(successors)).values_list("tube", "barcode")
    insert([KitTube(tube=successors[pk], barcode=barcode) for pk, barcode in old])


def _of(round: Round) -> QuerySet[Any]:
    return KitTube.objects.filter(tube__aliquot__round=round)


def issued(round: Round) -> bool:
    return _of(round).exists()


def barcodes(round: Round) -> QuerySet[Any]:
    """In lower case, to compare with in a query."""
    return _of(round).values(lowered=Lower("barcode"))


def unclaimed(round: Round) -> list[dict[str, Tube]]:
    """Each kit that is in use and has no visit yet, as {barcode: tube}."""
    claimed = KeyEntry.objects.filter(inclusion__round=round).values("tube")
    waiting = _of(round).filter(tube__aliquot__is_retired=False).exclude(tube__in=claimed)
    kits: dict[Any, dict[str, Tube]] = {}
    for row in waiting.select_related("tube__aliquot").order_by("barcode"):
        kits.setdefault(row.tube.aliquot_id, {})[row.barcode] = row.tube
    return list(kits.values())


def last_replicates(round: Round) -> dict[tuple[Any, Any], int]:
    """By visit and lab."""
    entries = KeyEntry.objects.filter(inclusion__round=round)
    rows = entries.values_list("inclusion__visit", "tube__aliquot__lab").annotate(Max("replicate"))
    return {(visit, lab): last for visit, lab, last in rows}
