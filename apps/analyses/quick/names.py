"""Headers as names that the portal's own tables can hold beside their columns."""

import re
import unicodedata
from collections.abc import Callable, Collection
from itertools import count

from pydantic import ValidationError

from apps.studies.tables import is_reserved
from biomarker_science.formats.table import normalize
from biomarker_science.general.settings import Analyte


def _numbered(stem: str, is_free: Callable[[str], bool]) -> str:
    return next(filter(is_free, (stem if n == 1 else f"{stem}_{n}" for n in count(1))))


def field_name(header: str, taken: Collection[str]) -> str:
    plain = unicodedata.normalize("NFKD", header).encode("ascii", "ignore").decode().lower()
    stem = "_".join(re.findall("[a-z0-9]+", plain))
    if not stem[:1].isalpha() or stem.startswith("model"):
        stem = f"field_{stem}"
    used = set(map(normalize, taken))
    return _numbered(
        stem[:35].rstrip("_"), lambda name: normalize(name) not in used and not is_reserved(name)
    )


def _is_analyte(name: str) -> bool:
    try:
        Analyte.model_validate({"name": name})
    except ValidationError:
        return False
    return True


def marker_names(headers: list[str]) -> dict[str, str]:
    """By header. Most keep theirs."""
    names, used = {}, set(map(normalize, headers))
    for header in headers:
        name = " ".join(header.split())
        if not _is_analyte(name):
            name = _numbered(name[:90], lambda new: normalize(new) not in used and _is_analyte(new))
            used.add(normalize(name))
        names[header] = name
    return names
