"""Whether free text names something of the key."""

import re

from django.db.models import F, TextField, Value
from django.db.models.functions import Lower
from django.db.models.lookups import Contains

from apps.randomization.models import Aliquot
from apps.randomization.models.key import KeyEntry
from apps.studies.models import Study
from biomarker_science.design.codes import find_codes


def has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE))


def names_a_code(study: Study, text: str) -> bool:
    codes = set(Aliquot.objects.filter(round__study=study).values_list("code", flat=True))
    return bool(find_codes(text.upper(), codes))


def names_a_barcode(study: Study, text: str) -> bool:
    within = Contains(Value(text.lower(), TextField()), Lower(F("specimen__barcode")))
    entries = KeyEntry.objects.filter(within, inclusion__round__study=study)
    barcodes = entries.values_list("specimen__barcode", flat=True).distinct()
    return any(has_word(text, barcode) for barcode in barcodes)
