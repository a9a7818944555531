"""Blind codes, such as K7M2-9TXD: seven random characters and a check character.

The alphabet has no vowels and none of 0, 1, 5, B, L, Q, S or Z, so a code spells nothing and is
hard to misread. It starts with a letter, so no spreadsheet takes it for a number or a date. With
23 characters, a prime, ISO 7064's pure check catches every wrong character and every swap of two.
"""

import re
import secrets
from collections.abc import Collection, Iterator

from stdnum.iso7064 import mod_37_2

LETTERS = "CDFGHJKMNPRTVWXY"
ALPHABET = "2346789" + LETTERS
_ANYWHERE = re.compile(f"([{LETTERS}][{ALPHABET}]{{3}})[-_ .–]?([{ALPHABET}]{{4}})")
_LOOKS_LIKE = re.compile(r"(?<![A-Z0-9])([A-Z0-9]{4})[-_ .–]?([A-Z0-9]{4})(?![A-Z0-9])")


def new_code() -> str:
    body = secrets.choice(LETTERS) + "".join(secrets.choice(ALPHABET) for _ in range(6))
    return f"{body[:4]}-{body[4:]}{mod_37_2.calc_check_digit(body, ALPHABET)}"


def tube_label(code: str, suffix: str) -> str:
    return f"{code}-{suffix}" if suffix else code


def valid_codes(upper: str) -> set[str]:
    """The codes in this text whose check character is right, whoever has them."""
    halves = (match.groups() for match in _ANYWHERE.finditer(upper))
    return {f"{a}-{b}" for a, b in halves if mod_37_2.is_valid(a + b, ALPHABET)}


def is_label(upper: str) -> bool:
    """Whether this starts as a code does."""
    return bool(_ANYWHERE.match(upper))


def find_codes(upper: str, known: Collection[str]) -> list[tuple[str, int]]:
    """Each known code that stands in this upper-case text, and where it ends."""
    codes, found = [], _ANYWHERE.search(upper)
    while found:
        # What only looks like a code may overlap a real one, so the search goes on from within it.
        if is_known := (code := f"{found[1]}-{found[2]}") in known:
            codes.append((code, found.end()))
        found = _ANYWHERE.search(upper, found.end() if is_known else found.start() + 1)
    return codes


def _one_slip_away(typed: str) -> Iterator[str]:
    for at in range(len(typed)):
        yield typed[:at] + typed[at + 1 : at + 2] + typed[at] + typed[at + 2 :]
        for character in ALPHABET:
            yield typed[:at] + character + typed[at + 1 :]


def mistyped(text: str, known: Collection[str]) -> tuple[str, str | None] | None:
    """What was meant as a code in `text`, and the known code one slip away, if there is one."""
    candidates = list(_LOOKS_LIKE.finditer(text.upper()))
    for found in candidates:
        for near in _one_slip_away(found[1] + found[2]):
            if (code := f"{near[:4]}-{near[4:]}") in known:
                return found[0], code
    sound = (f[0] for f in candidates if mod_37_2.is_valid(f[1] + f[2], ALPHABET))
    return next(((typed, None) for typed in sound), None)
