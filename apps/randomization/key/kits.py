"""Tubes issued ahead, beside the barcodes under which sites record their specimens."""

import secrets
from collections.abc import Sequence
from typing import Any

from django.db.models import Max, QuerySet
from django.db.models.functions import Lower

from apps.core.bulk import insert
from apps.randomization.models import Round, Tube
from apps.randomization.models.key import KeyEntry, KitTube
from apps.specimens.models import Specimen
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


def _of(round: Round) -> QuerySet[Any]:
    return KitTube.objects.filter(tube__aliquot__round=round)


def issued(round: Round) -> bool:
    return _of(round).exists()


def barcodes(round: Round) -> QuerySet[Any]:
    """In lower case, to compare with in a query."""
    return _of(round).values(lowered=Lower("barcode"))


def mistyped(round: Round) -> list[str]:
    """The cohort's barcodes that look like a kit's, and are none of the study's."""
    real = KitTube.objects.filter(tube__aliquot__round__study=round.study_id)
    alike = Specimen.objects.filter(
        visit__participant__cohort=round.cohort_id,
        barcode__iregex=rf"^{PREFIX}\w{{9}}",
        in_round=False,
    )
    # Not by NOT IN, which turns quadratic once its list outgrows Postgres's working memory.
    known = set(real.values_list(Lower("barcode"), flat=True))
    typed = alike.values_list("barcode", flat=True)
    return sorted(barcode for barcode in typed if barcode.lower() not in known)


def unclaimed(round: Round) -> list[dict[str, Tube]]:
    """Each kit that has no visit yet, as {barcode: tube}.

    Replaced ones too, or the clinic would see whose kit had failed.
    """
    claimed = KeyEntry.objects.filter(inclusion__round=round).values("tube")
    waiting = _of(round).exclude(tube__in=claimed)
    kits: dict[Any, dict[str, Tube]] = {}
    for row in waiting.select_related("tube__aliquot").order_by("barcode"):
        kits.setdefault(row.tube.aliquot_id, {})[row.barcode] = row.tube
    return list(kits.values())


def last_replicates(round: Round) -> dict[tuple[Any, Any], int]:
    """By visit and lab."""
    entries = KeyEntry.objects.filter(inclusion__round=round)
    rows = entries.values_list("inclusion__visit", "tube__aliquot__lab").annotate(Max("replicate"))
    return {(visit, lab): last for visit, lab, last in rows}
