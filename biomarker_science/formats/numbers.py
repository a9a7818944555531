"""Numbers as any country writes them. `1,234` is read only where other cells show its meaning."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biomarker_science.formats.cells import Cells
from biomarker_science.refusal import Problem, Refusal

POINT, COMMA = ".", ","
NOT_A_NUMBER = "This is not a number. Write digits only, without units, or leave it empty."
AMBIGUOUS = (
    "The mark in this number could separate thousands or decimals. Leave out thousands marks; "
    "if these are decimals, add a 0 at the end."
)
ODD_SIGN = "This may or may not mean a negative number. Write it as -5 or as 5."

_ODD_SIGN = re.compile(r"\( ?\d[\d.,' ]*\)|\d[\d.,' ]*-")
_PLAIN_MARKS = str.maketrans({"−": "-", "’": "'", "\xa0": " ", "\u2009": " ", "\u202f": " "})


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?P<mark>[{thousands} '])\d{{3}}(?:(?P=mark)\d{{3}})*|\d+"
    return re.compile(
        rf"[-+]?(?:(?:{whole})(?:[{decimal}]\d*)?"
        rf"|(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?)",
        re.ASCII,
    )


_PATTERNS = {POINT: _pattern(POINT, COMMA), COMMA: _pattern(COMMA, POINT)}


def _meanings(text: str) -> dict[str, float]:
    """The text's value under each decimal mark with which it is a number."""
    text = text.translate(_PLAIN_MARKS)
    return {
        decimal: float((text.replace(m["mark"], "") if m["mark"] else text).replace(decimal, "."))
        for decimal, pattern in _PATTERNS.items()
        if (m := pattern.fullmatch(text))
    }


def _marks(meanings: Iterable[dict[str, float]]) -> set[str]:
    return {mark for found in meanings if len(found) == 1 for mark in found}


def decimal_marks(cells: Cells) -> set[str]:
    """The decimal marks that a column proves; none unless it holds only numbers."""
    meanings = []
    for text in cells.where(~cells.typed).distinct[0]:
        if not (found := _meanings(text)):
            return set()
        meanings.append(found)
    return _marks(meanings)


def parse_numbers(cells: Cells, marks_elsewhere: Callable[[], set[str]]) -> np.ndarray:
    """Finite values, one a cell. `marks_elsewhere` is asked only if these cells prove nothing."""
    with suppress(pa.ArrowInvalid):
        values = pc.cast(cells.text, pa.float64()).to_numpy()
        if np.isfinite(values).all() and _point_is_certain(cells):
            return values

    texts, codes = cells.distinct
    meanings = [_meanings(text) for text in texts]
    either = np.array([len(set(found.values())) > 1 for found in meanings], dtype=bool)[codes]
    undecided = either & ~cells.typed
    marks = _marks(meanings[code] for code in np.unique(codes[~cells.typed]))
    if undecided.any() and not marks:
        marks = marks_elsewhere()

    # Each text's first meaning is the one with a decimal point, if it has that.
    values = np.array([next(iter(found.values()), np.nan) for found in meanings])[codes]
    if marks == {COMMA}:
        values[undecided] = [meanings[code][COMMA] for code in codes[undecided]]
    # Accountants put a negative number in brackets, and labs a doubtful one.
    odd = np.array([bool(_ODD_SIGN.fullmatch(text)) for text in texts], dtype=bool)[codes]
    problems: list[Problem] = cells.problems(~np.isfinite(values) & ~odd, NOT_A_NUMBER)
    problems += cells.problems(odd, ODD_SIGN)
    if len(marks) != 1:
        problems += cells.problems(undecided, AMBIGUOUS)
    if problems:
        raise Refusal(problems)
    return values


def _point_is_certain(cells: Cells) -> bool:
    """One cell has a point where a thousands mark could not stand, or none has a point."""
    text = cells.where(~cells.typed).text
    if not len(text) or POINT.encode() not in text.buffers()[2].to_pybytes():
        return True
    # The first few cells nearly always settle it.
    return any(
        pc.any(pc.match_substring_regex(part, r"\.(\d{0,2}|\d{4,})$")).as_py()
        for part in (text[:100], text)
    )
