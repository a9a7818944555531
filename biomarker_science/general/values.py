"""What one cell of a lab's table says: a number, a bound, a word, or that the test failed."""

import re
from typing import NamedTuple

from biomarker_science.formats.characters import narrow

NUMBER, POSITIVE, NEGATIVE = "number", "positive", "negative"
EQUIVOCAL, INVALID, BELOW, ABOVE = "equivocal", "invalid", "below range", "above range"
DASH, UNKNOWN = "dash", "unknown"

_LOW = "(?:l?loq|l?lod|dl|min|range|detection limit|limit of (?:detection|quanti[a-z]+))"
_WORDS = {
    POSITIVE: r"(?:(?:weak|strong|faint)(?:ly)? )?pos(?:itive?)?|\+{1,4}|[1-4]\+|reactive"
    r"|detected|yes|true",
    NEGATIVE: r"neg(?:ative?)?|non[- ]?reactive|not detected|no|false",
    EQUIVOCAL: r"equivocal|indeterminate|inconclusive|borderline|trace|\+/?-|±",
    INVALID: r"inv(?:alid)?|fail(?:ed)?|err(?:or)?|qns|insufficient|no result"
    r"|#(?:div/0|value|num|ref)!",
    BELOW: rf"(?:< ?|below ){_LOW}|blq|bloq|blod|bdl|oor ?<",
    ABOVE: r"(?:> ?|above )(?:uloq|max|range)|alq|aloq|oor ?>|overflow|ovrflw",
    DASH: r"[-–—−]{1,2}",
}
_WORD = {word: re.compile(pattern) for word, pattern in _WORDS.items()}
SIGNS = {"<": "<", ">": ">", "<=": "≤", ">=": "≥", "≤": "≤", "≥": "≥", "=": "", "": ""}
_NUMBER = re.compile(
    r"(<=|>=|[<>≤≥=])?\s*([-+−]?[.,]?\d(?:[\d.,'’\s]*\d)?\.?(?:[eE][-+]?\d+)?)\s*((?:[^\W\d_]|%).*)?"
)


class Said(NamedTuple):
    """`digits` are left as text, as only the whole table tells what `1,250` means."""

    word: str
    sign: str = ""
    digits: str = ""
    unit: str = ""


def understand(text: str) -> Said:
    text = narrow(text)
    if number := _NUMBER.fullmatch(text):
        sign, digits, unit = number.groups("")
        return Said(NUMBER, SIGNS[sign], digits, unit)
    plain = " ".join(text.casefold().split()).removesuffix(".")
    return Said(next((word for word, known in _WORD.items() if known.fullmatch(plain)), UNKNOWN))
