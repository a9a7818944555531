"""Minting blind codes."""

from collections.abc import Iterator

from apps.randomization.models import Aliquot
from biomarker_science.design.codes import new_code


def unused_codes(count: int) -> Iterator[str]:
    """That many different codes which no aliquot of any study has."""
    codes: set[str] = set()
    while len(codes) < count:
        fresh = {new_code() for _ in range(count - len(codes))}
        codes |= fresh - set(Aliquot.objects.filter(code__in=fresh).values_list("code", flat=True))
    return iter(codes)
