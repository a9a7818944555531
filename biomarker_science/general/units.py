"""Units that differ only by a power of ten. Mass and moles, or U and IU, are never converted."""

import re
from decimal import Decimal
from functools import lru_cache

from biomarker_science.formats.characters import narrow

_PREFIXES = {"k": 3, "": 0, "d": -1, "c": -2, "m": -3, "u": -6, "n": -9, "p": -12, "f": -15}
_PREFIX = f"([{''.join(_PREFIXES)}]?)"
_RATIO = re.compile(rf"{_PREFIX}(g|mol|iu|u|eq|copies|cells)/(100 ?)?{_PREFIX}(l|g|mol)(\W.*)?")
_MOLAR = re.compile(rf"{_PREFIX}M")


def _plain(unit: str) -> str:
    spaced = re.sub(r"\s*/\s*|\s+per\s+", "/", " ".join(narrow(unit).split()))
    return re.sub(r"[µμ]|mc(?=g)", "u", spaced)


@lru_cache(maxsize=1024)
def _parsed(unit: str) -> tuple[tuple[str, ...], int] | None:
    """What is measured in what, and the power of ten."""
    plain = _plain(unit)
    if molar := _MOLAR.fullmatch(plain):
        return ("mol", "l", ""), _PREFIXES[molar[1]]
    # MU and MIU are written for millions as well as for thousandths.
    if plain.startswith(("MU", "MIU")) or not (ratio := _RATIO.fullmatch(plain.casefold())):
        return None
    above, amount, hundred, below, medium, rest = ratio.groups("")
    return (amount, medium, rest), _PREFIXES[above] - _PREFIXES[below] - (2 if hundred else 0)


def is_unit(text: str) -> bool:
    return text == "%" or _parsed(text) is not None


def power_between(unit: str, wanted: str) -> int | None:
    """A value in `unit`, times ten to this power, is in `wanted`. None if no power does that."""
    given, target = _parsed(unit), _parsed(wanted)
    if given and target:
        return given[1] - target[1] if given[0] == target[0] else None
    if given or target:
        return None
    return 0 if _plain(unit).casefold() == _plain(wanted).casefold() else None


def shifted(value: float, power: int) -> float:
    """In decimal arithmetic, so that 0.0123 mg/L meets a threshold of 12.3 µg/L."""
    return float(Decimal(repr(value)).scaleb(power))
