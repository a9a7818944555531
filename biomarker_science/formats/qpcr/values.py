"""What the cells of a qPCR export mean: Cq values, wells and tasks."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biomarker_science.refusal import Problem, Refusal

# No run has this many cycles.
MAX_CQ = 100
# A table whose median is lower holds differences or quantities.
MIN_MEDIAN_CQ = 5
# Where one of these is a file's highest Cq, it stands for a non-detect.
CEILINGS = (35, 40, 45, 50)
ROW_LETTERS = "ABCDEFGHIJKLMNOP"

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$"
_NO_CQ = (
    r"(?i)^(undet(ermined|ected)?\.?|n[./]?[ad]\.?|#n/a|<na>|nan|null|"
    r"not?[ _]?(detected|amp|c[qtp])"
    r"|non[- ]?detect(ed)?|neg(ative)?|-{1,3}|[–—]|999([.,]0*)?|(>=?|≥) ?[3-6]\d([.,]\d*)?)$"
)
_WELL = re.compile(r"([A-P]) ?0?([1-9]|1[0-9]|2[0-4])", re.IGNORECASE | re.ASCII)
_WELL_NUMBER = re.compile(r"([0-9]{1,4})([.,]0+)?")
_THROUGH_HOLE = re.compile(r"[A-D][0-9]{1,2}[a-h][1-8]", re.IGNORECASE)
_CONTROL = r"[ _.-]*(control|ctrl)"
_TASKS = {
    "ntc": rf"ntc|nrt|nac|ntp|no[ _-]?(template|rt)({_CONTROL})?|neg(ative)?{_CONTROL}"
    r"|water|d*h2o|blank",
    "standard": r"std|standard",
    "positive_control": rf"pos(itive)?{_CONTROL}",
}
# Whole names only: a blind code may well begin with NTC.
_TASK = re.compile(
    "(?:" + "|".join(f"(?P<{task}>{names})" for task, names in _TASKS.items()) + r")[ _-]?\d{0,3}",
    re.IGNORECASE,
)


def mask(found: pa.Array) -> np.ndarray:
    return found.to_numpy(zero_copy_only=False)


def each(cells: pa.Array, meaning: Callable[[str], object]) -> np.ndarray:
    """`meaning` of every cell, worked out once for each different text."""
    encoded = cells.dictionary_encode()
    meanings = np.array([meaning(text) for text in encoded.dictionary.to_pylist()], dtype=object)
    return meanings[encoded.indices.to_numpy()]


def says_no_cq(raw: pa.Array) -> np.ndarray:
    return mask(pc.match_substring_regex(raw, _NO_CQ))


def numbers(raw: pa.Array) -> np.ndarray:
    """NaN where there is none. A Cq has no thousands, so a point or a comma marks its decimals."""
    text = pc.replace_substring(raw, ",", ".")
    return mask(pc.cast(pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None), "float64"))


def cq_values(raw: pa.Array, lines: np.ndarray, field: Callable[[int], str]) -> np.ndarray:
    """NaN for an empty cell or a non-detect's word. `field` names the column of the i-th cell."""
    none = says_no_cq(raw) | mask(pc.equal(raw, ""))
    cq = np.where(none, np.nan, numbers(raw))
    faults = {
        'This is neither a Cq nor a word for a non-detect. Write a number or "Undetermined".': (
            np.isnan(cq) & ~none
        ),
        f"A Cq lies above 0 and at most at {MAX_CQ}. Give Cq values, not differences or "
        'quantities, and write a non-detect as "Undetermined".': (cq <= 0) | (cq > MAX_CQ),
    }
    if problems := [
        Problem(message, int(lines[place]), field(place), text[:80])
        for message, bad in faults.items()
        for place, text in zip(
            np.flatnonzero(bad).tolist(), raw.filter(bad).to_pylist(), strict=True
        )
    ]:
        raise Refusal(problems)
    if not none.all() and np.nanmedian(cq) < MIN_MEDIAN_CQ:
        raise Refusal(
            f"Most of these numbers are under {MIN_MEDIAN_CQ}, so they are differences or "
            "quantities. Give the Cq values themselves."
        )
    return cq


def empty_cells(raw: pa.Array, *groups: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Which cells were not measured: the empty ones, if non-detects are written some other way.

    Each of `groups` numbers the cells by row or by column. One with nothing in it was not run.
    """
    empty = mask(pc.equal(raw, ""))
    if not empty.any():
        return empty, []

    def said(cells: np.ndarray, meaning: str) -> list[str]:
        return [f"Empty Cq cells ({cells.sum():,}) count as {meaning}."] if cells.any() else []

    if says_no_cq(raw).any():
        return empty, said(empty, "omitted, since the file has a word for a non-detect")
    if (latest := np.nanmax(numbers(raw), initial=0)) in CEILINGS:
        return empty, said(empty, f"omitted, since the file writes a non-detect as {latest:g}")
    unrun = np.zeros_like(empty)
    for group in groups:
        unrun |= ~np.isin(group, group[~empty])
    return unrun, [
        *said(unrun, "omitted, where their whole row or column is empty"),
        *said(empty & ~unrun, "not detected, since the file has no word for that"),
    ]


def well_name(text: str) -> str | None:
    """A1 for "a01"; "" for no well or an OpenArray's through-hole; None for anything else."""
    if found := _WELL.fullmatch(text):
        return found[1].upper() + found[2]
    return "" if not text or _THROUGH_HOLE.fullmatch(text) else None


def well_number(text: str) -> int:
    """0 if it is none."""
    return int(found[1]) if (found := _WELL_NUMBER.fullmatch(text)) else 0


def numbered_well(number: int, columns: int) -> str:
    """Wells are counted from 1 along the rows. "" where that is off a 384-well plate."""
    row, column = divmod(number - 1, columns)
    return f"{ROW_LETTERS[row]}{column + 1}" if 0 <= row < 16 and columns <= 24 else ""


def task(text: str) -> str:
    found = _TASK.fullmatch(text)
    return next((name for name in _TASKS if found and found[name]), "sample")


def tasks(declared: pa.Array, samples: pa.Array) -> np.ndarray:
    """The declared task. Software calls every well unknown by default, so names count too."""
    found = each(declared, task)
    return np.where(found == "sample", each(samples, task), found)
