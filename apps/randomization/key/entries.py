"""Tubes beside their specimens and visits."""

import hashlib
import json
import secrets
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet

from apps.core.bulk import frame, insert
from apps.randomization.models import Inclusion, Round, Tube, Wave
from apps.randomization.models.key import KeyEntry, WaveSeed
from apps.studies.models import Member
from apps.studies.roles import Role

SEALED = "The key stays with the repository until this round is unblinded."


def new_generator(wave: Wave) -> np.random.Generator:
    seed = secrets.randbits(128)
    WaveSeed.objects.create(wave=wave, seed=str(seed))
    return np.random.default_rng(seed)


def record(entries: Iterable[tuple[Tube, Any, Inclusion, int]]) -> None:
    """Each tube with its specimen's ID, its visit's inclusion and its replicate number."""
    rows = [
        KeyEntry(tube=tube, specimen_id=specimen, inclusion=inclusion, replicate=replicate)
        for tube, specimen, inclusion, replicate in entries
    ]
    insert(rows)


def _entries(round: Round) -> QuerySet[KeyEntry]:
    return KeyEntry.objects.filter(inclusion__round=round)


def labels(round: Round, by: Member) -> QuerySet[Any]:
    """Barcodes beside their codes, and nothing about anyone."""
    if not (by.has(Role.REPOSITORY) or (by.at_center and round.is_revealed)):
        raise PermissionDenied(SEALED)
    return _entries(round).annotate(
        barcode=F("specimen__barcode"),
        type=F("tube__type"),
        label=F("tube__label"),
        code=F("tube__aliquot__code"),
        aliquot=F("tube__aliquot"),
        lab=F("tube__aliquot__lab__name"),
        position=F("tube__aliquot__position"),
        wave=F("tube__aliquot__wave__number"),
    )


def revealed(round: Round, by: Member) -> QuerySet[Any]:
    """The labels with their participants, once the round has nothing left to hide."""
    if not (by.at_center and round.is_revealed):
        raise PermissionDenied(SEALED)
    return labels(round, by).annotate(
        participant=F("inclusion__visit__participant__code"), visit=F("inclusion__visit__name")
    )


def links(round: Round) -> pd.DataFrame:
    """A row per aliquot: aliquot, inclusion, replicate. Only for a revealed round."""
    if not round.is_revealed:
        raise PermissionDenied(SEALED)
    rows = _entries(round).distinct()
    return frame(rows, aliquot="tube__aliquot", inclusion="inclusion", replicate="replicate")


def anonymous_groups(round: Round) -> pd.DataFrame:
    """A row per aliquot: aliquot, sample, participant. The last two are numbers drawn afresh."""
    groups = frame(
        _entries(round).distinct(),
        aliquot="tube__aliquot",
        sample="inclusion",
        participant="inclusion__visit__participant",
    )
    for column in ("sample", "participant"):
        numbers, levels = pd.factorize(groups[column])
        groups[column] = np.random.default_rng().permutation(len(levels))[numbers].astype(str)
    return groups


def digest(round: Round) -> str:
    """Covers every tube's source, lab and place, and every wave's seed."""
    entries = _entries(round).values_list(
        "tube__label",
        "tube__aliquot__lab",
        "tube__aliquot__position",
        "specimen__barcode",
        "inclusion",
        "replicate",
    )
    seeds = WaveSeed.objects.filter(wave__round=round).values_list("wave__number", "seed")
    text = json.dumps([sorted(entries), sorted(seeds)], default=str)
    return hashlib.sha256(text.encode()).hexdigest()
