"""When two spellings name one target."""

import re
import unicodedata
from collections.abc import Iterable

_DASHES = re.compile(r"[\s_\-\u2010-\u2015\u2212]+")
_FAMILY = re.compile(r"^(?:hsa-?)?(mir|let)-?(?=\d)")


def key(name: str) -> str:
    """Case, the kind of dash and the human prefix do not count. An arm (-3p, -5p, *), another
    species' prefix and an assay's number do."""
    plain = _DASHES.sub("-", unicodedata.normalize("NFKC", name).strip().casefold())
    return _FAMILY.sub(r"\1-", plain)


def by_key(names: Iterable[str]) -> dict[str, str]:
    """The first spelling of each target."""
    found: dict[str, str] = {}
    for name in names:
        found.setdefault(key(name), name)
    return found
