"""Tubes beside their specimens and visits."""

import hashlib
import hmac
import json
import secrets
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce, Lower

from apps.core.bulk import frame, insert
from apps.randomization.key import kits
from apps.randomization.models import Inclusion, Round, Tube, Wave
from apps.randomization.models.key import KeyEntry, KitTube, RoundSeed, WaveSeed
from apps.specimens.models import Specimen
from apps.studies.models import Member
from apps.studies.roles import Role

SEALED = "The key stays with the repository until this round is unblinded."


def _seed(round: Round, inputs: str) -> int:
    fresh = {"seed": str(secrets.randbits(128))}
    secret = RoundSeed.objects.get_or_create(round=round, defaults=fresh)[0].seed
    return int.from_bytes(hmac.digest(secret.encode(), inputs.encode(), "sha256")[:16])


def generator(round: Round, inputs: str) -> np.random.Generator:
    """The same draws whenever `inputs` are the same, and none that anyone can foresee."""
    return np.random.default_rng(_seed(round, inputs))


def keep_seed(wave: Wave, inputs: str) -> None:
    WaveSeed.objects.create(wave=wave, seed=str(_seed(wave.round, inputs)))


def record(entries: Iterable[tuple[Tube, Any, Inclusion, int]]) -> None:
    """Each tube with its specimen's ID, its visit's inclusion and its replicate number."""
    rows = [
        KeyEntry(tube=tube, specimen_id=specimen, inclusion=inclusion, replicate=replicate)
        for tube, specimen, inclusion, replicate in entries
    ]
    insert(rows)


def _entries(round: Round) -> QuerySet[KeyEntry]:
    return KeyEntry.objects.filter(inclusion__round=round)


def _whereabouts(tube: str) -> dict[str, F]:
    paths = {
        "code": "code",
        "lab": "lab__name",
        "at_lab": "lab",
        "batch": "batch__number",
        "position": "position",
        "wave": "wave__number",
        "is_retired": "is_retired",
    }
    return {name: F(f"{tube}aliquot__{path}") for name, path in paths.items()}


def sheet(round: Round, by: Member) -> QuerySet[Any]:
    """The round's tubes beside their barcodes. A kit's look the same whether or not it was used."""
    if not (by.has(Role.REPOSITORY) or (by.at_center and round.is_revealed)):
        raise PermissionDenied(SEALED)
    if kits.issued(round):
        entry = KeyEntry.objects.filter(tube=OuterRef("pk")).values("specimen__barcode")
        kit = KitTube.objects.filter(tube=OuterRef("pk")).values("barcode")
        return Tube.objects.filter(aliquot__round=round).annotate(
            barcode=Coalesce(Subquery(kit), Subquery(entry)), **_whereabouts("")
        )
    # Without kits every tube has an entry, so Postgres can walk the specimens by barcode.
    entries = KeyEntry.objects.filter(tube__aliquot__round=round, specimen__study=round.study_id)
    return _with_tube(entries)


def _with_tube(entries: QuerySet[KeyEntry]) -> QuerySet[Any]:
    own = ("type", "label", "suffix", "place", "state", "volume_ml", "aliquot")
    return entries.annotate(
        barcode=F("specimen__barcode"),
        **{name: F(f"tube__{name}") for name in own},
        **_whereabouts("tube__"),
    )


def withdrawn_specimens(study: Any) -> QuerySet[Specimen]:
    return Specimen.objects.filter(
        visit__participant__study=study, visit__participant__withdrawn_on__isnull=False
    )


def without_withdrawn(rows: QuerySet[Any], by: Member, aliquot: str) -> QuerySet[Any]:
    """For the center, less the rows whose aliquot is of someone who has withdrawn consent."""
    if not by.at_center:
        return rows
    entries = KeyEntry.objects.filter(specimen__in=withdrawn_specimens(by.study_id))
    return rows.exclude(**{f"{aliquot}__in": entries.values("tube__aliquot")})


def labels(round: Round, by: Member) -> QuerySet[Any]:
    """The tubes in use. Of a person it says only: do not use this specimen."""
    withdrawn = withdrawn_specimens(round.study_id).annotate(lowered=Lower("barcode"))
    barred = Exists(withdrawn.filter(lowered=Lower(OuterRef("barcode"))))
    rows = sheet(round, by).filter(is_retired=False).annotate(do_not_use=barred)
    return without_withdrawn(rows, by, "aliquot")


def revealed(round: Round, by: Member) -> QuerySet[Any]:
    """Tubes beside the participants who still consent, once the round has nothing left to hide."""
    if not (by.at_center and round.is_revealed):
        raise PermissionDenied(SEALED)
    # Naming the study lets Postgres walk the participants' index in their order.
    entries = _entries(round).filter(
        inclusion__visit__participant__study=round.study_id,
        inclusion__visit__participant__withdrawn_on=None,
    )
    return _with_tube(entries).annotate(
        participant=F("inclusion__visit__participant__code"), visit=F("inclusion__visit__name")
    )


def links(round: Round) -> pd.DataFrame:
    """A row per aliquot: aliquot, inclusion, replicate. Only for a revealed round."""
    if not round.is_revealed:
        raise PermissionDenied(SEALED)
    rows = _entries(round).distinct()
    return frame(rows, aliquot="tube__aliquot", inclusion="inclusion", replicate="replicate")


def anonymous_groups(round: Round) -> pd.DataFrame:
    """A row per aliquot: aliquot, sample, participant. The last two are numbers drawn afresh.

    Samples that only the busiest lab has are left out, as they can be compared with nothing.
    """
    aliquots = round.aliquots.values_list("lab").annotate(n=Count("pk"))
    busiest = aliquots.order_by("-n").values_list("lab", flat=True).first()
    elsewhere = _entries(round).exclude(tube__aliquot__lab=busiest)
    groups = frame(
        _entries(round).filter(inclusion__in=elsewhere.values("inclusion")).distinct(),
        aliquot="tube__aliquot",
        sample="inclusion",
        participant="inclusion__visit__participant",
    )
    for column in ("sample", "participant"):
        numbers, levels = pd.factorize(groups[column])
        groups[column] = np.random.default_rng().permutation(len(levels))[numbers].astype(str)
    return groups


def digest(round: Round) -> str:
    """Covers every tube's source, lab and place, every batch's controls, and the seeds."""
    where = ["label", "aliquot__lab", "aliquot__position", "aliquot__batch__number", "place"]
    tube = [f"tube__{path}" for path in where]
    tables = [
        _entries(round).values_list(*tube, "specimen__barcode", "inclusion", "replicate"),
        KitTube.objects.filter(tube__aliquot__round=round).values_list(*tube, "barcode"),
        round.batches.values_list("lab", "number", "layout", "controls"),
        RoundSeed.objects.filter(round=round).values_list("seed"),
        WaveSeed.objects.filter(wave__round=round).values_list("wave__number", "seed"),
    ]
    text = json.dumps([sorted(rows) for rows in tables], default=str, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()
