"""When two spellings name one target."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_DASHES = re.compile(r"[\s_\-\u2010-\u2015\u2212]+")
_ASSAY_NUMBER = re.compile(r"^\d{6,7}-(?=[a-z])|-\d{6,7}(-mir)?$")
_FAMILY = re.compile(r"^(?:hsa-?)?(mir|let)-?(?=\d)")


@lru_cache(maxsize=2**14)
def key(name: str) -> str:
    """Case, the kind of dash, the human prefix and a TaqMan assay's number do not count. An arm
    (-3p, -5p, *, #) and another species' prefix do."""
    plain = _DASHES.sub("-", unicodedata.normalize("NFKC", name).strip().casefold())
    # Only of small RNAs, as the digits may be all that tells two other targets apart.
    if re.search(r"mir-?\d|let-?7|rnu|u6|rna", plain):
        plain = _ASSAY_NUMBER.sub("", plain)
    return _FAMILY.sub(r"\1-", plain)


def by_key(names: Iterable[str]) -> dict[str, str]:
    """The first spelling of each target."""
    found: dict[str, str] = {}
    for name in names:
        found.setdefault(key(name), name)
    return found
