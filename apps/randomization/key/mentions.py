"""Whether free text names something of the key."""

import re

from django.db.models import Q

from apps.randomization.models import Aliquot
from apps.randomization.models.key import KeyEntry
from apps.studies.models import Study
from biomarker_science.design.codes import find_codes

_PARTS = re.compile(r"[^\W\d_]+|\d+")
_MOST_PARTS = 16


def phrases(text: str) -> set[str]:
    """Each run of letters and numbers, without what stands between them: SIM-42 is sim42."""
    parts = _PARTS.findall(text.casefold())
    return {
        "".join(parts[start : start + length])
        for start in range(len(parts))
        for length in range(1, _MOST_PARTS + 1)
    }


def bare(name: str) -> str:
    return "".join(_PARTS.findall(name.casefold()))


def _names_one_of(aliquots: Q, text: str) -> bool:
    codes = set(Aliquot.objects.filter(aliquots).values_list("code", flat=True))
    return bool(find_codes(text.upper(), codes))


def names_a_code(study: Study, text: str) -> bool:
    return _names_one_of(Q(round__study=study), text)


def names_a_link(aliquot: Aliquot, text: str) -> bool:
    """Another lab's code, or another code of the same person."""
    # In three steps: as one query, out-of-date statistics can give it a plan that takes minutes.
    person = "specimen__visit__participant"
    people = set(KeyEntry.objects.filter(tube__aliquot=aliquot).values_list(person, flat=True))
    entries = KeyEntry.objects.filter(**{f"{person}__in": people})
    same = set(entries.values_list("tube__aliquot", flat=True))
    others = Q(round__study=aliquot.round.study_id) & ~Q(pk=aliquot.pk)
    return _names_one_of(others & (~Q(lab=aliquot.lab_id) | Q(pk__in=same)), text)


def names_a_barcode(study: Study, text: str) -> bool:
    entries = KeyEntry.objects.filter(inclusion__round__study=study)
    barcodes = entries.values_list("specimen__barcode", flat=True).distinct()
    return not phrases(text).isdisjoint(map(bare, barcodes))
