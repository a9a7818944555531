"""MSP spectral libraries, as NIST, MoNA, Golm, AMDIS and MS-DIAL write them.

An entry is lines of `field: value`, among them its name, then `Num Peaks: n` and n pairs of m/z
and intensity, with any number of pairs on a line.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from biomarker_science.formats.delimited import decoded
from biomarker_science.formats.packed import gunzipped
from biomarker_science.refusal import Refusal

MOST_BYTES, MOST_ENTRIES, MOST_PEAKS = 128 * 2**20, 500_000, 15_000_000
HEAVIEST_MZ, GREATEST_INTENSITY = 100_000, 1e30
LONGEST_TEXT = 300

# Patterns start at a line's "\n", which is found far faster than "^".
_COUNT = re.compile(r"\n[ \t]*num(?:ber)?[ _.]*(?:of[ _]?)?peaks[ \t]*[:=]([^\n]*)", re.IGNORECASE)
_NAME = re.compile(r"\n[ \t]*(?:compound[ _]?)?name[ \t]*[:=]([^\n]*)", re.IGNORECASE)
_FACT = re.compile(
    r"\n[ \t]*(formula|form|cas ?(?:#|no)?|inchikey|db#)[ \t]*[:=]([^\n;]*)", re.IGNORECASE
)
# Golm's Name is a string of codes, and this line has the compound's.
_GOLM_NAME = re.compile(r"\nSynon: MST N:([^\n]+)")
_WORDS = re.compile(r"\n[ \t]*(?:[^\W\d]|#|//)")
_BLANK = re.compile(r"\n[ \t]*(?=\n)")
_QUOTED = re.compile(r'"[^"\n]*"')
# A third column that starts like no number is one peak's annotation.
_ANNOTATED = re.compile(r"(\n[ \t]*[\d.eE+-]+[ \t]+[\d.eE+-]+)[ \t]+[A-Za-z?\[][^\n]*")
_SURELY_DECIMAL_COMMA = re.compile(r"\d,(?!\d{3}\b)\d")
_SEPARATORS = str.maketrans(dict.fromkeys(",;:()[]{}", " "))
_UNKNOWN = {"", "0", "na", "n/a", "null", "none"}
_NOT_MSP = (
    "This is not an MSP library, which is text with the lines Name: and Num Peaks: in each entry. "
    "Export the library as MSP, and unpack it if it is in a zip."
)


class Entry(NamedTuple):
    """`reference` is a CAS number, an InChIKey or the library's own number."""

    name: str
    formula: str = ""
    reference: str = ""


@dataclass(frozen=True)
class Library:
    """Entry i's peaks are `starts[i]` up to `starts[i + 1]`. `empty` entries had no signal."""

    entries: list[Entry]
    starts: np.ndarray
    mz: np.ndarray
    intensity: np.ndarray
    empty: int = 0


class _Fault(Exception):
    """Its arguments are a place in the text, and the cause."""


def require_size(size: int) -> None:
    if size > MOST_BYTES:
        raise Refusal(f"A library may hold {MOST_BYTES // 2**20} MB. Export a part of it.")


def read(data: bytes, name: str) -> Library:
    try:
        text = _text(data)
        return _library(text)
    except _Fault as fault:
        place, cause = fault.args
        line = text.count("\n", 0, place + 1)
        raise Refusal(cause, source=f"{name}, line {line:,}") from None
    except Refusal as refusal:
        raise Refusal(refusal.problems, source=name) from None


def _text(data: bytes) -> str:
    require_size(len(data := gunzipped(data)))
    try:
        text = decoded(data)
    except Refusal:
        raise Refusal(_NOT_MSP) from None
    # Files that were joined keep their byte order marks, and DOS ended one with Ctrl-Z.
    for old, new in (("\r\n", "\n"), ("\r", "\n"), ("\ufeff", ""), ("\x1a", ""), ("\xa0", " ")):
        text = text.replace(old, new)
    return f"\n{text}"


def _check_counts(text: str) -> None:
    """By what the entries declare, which is far quicker than reading them."""
    peaks = 0
    for entries, count in enumerate(_COUNT.finditer(text), 1):
        peaks += _stated(count)
        if entries > MOST_ENTRIES or peaks > MOST_PEAKS:
            raise Refusal(
                f"A library may hold {MOST_ENTRIES:,} entries and {MOST_PEAKS:,} peaks. Export a "
                "part of it."
            )


def _library(text: str) -> Library:
    _check_counts(text)
    entries, peaks, empty = [], [], 0
    for entry, pairs in _entries(text):
        if pairs[:, 1].any():
            entries.append(entry)
            peaks.append(pairs)
        else:
            empty += 1
    if not entries:
        raise Refusal("No entry has any peaks." if empty else _NOT_MSP)
    mz, intensity = np.concatenate(peaks).T
    return Library(entries, np.cumsum([0, *map(len, peaks)]), mz, intensity, empty)


def _entries(text: str) -> Iterator[tuple[Entry, np.ndarray]]:
    start = 0
    while count := _COUNT.search(text, start):
        entry = _entry(text, start, count.start())
        after = _WORDS.search(text, count.end())
        start = after.start() if after else len(text)
        yield entry, _pairs(count, text[count.end() : start])
    if unfinished := _NAME.search(text, start):
        raise _without_count(unfinished)


def _without_count(name: re.Match[str]) -> _Fault:
    cause = "This entry has no line Num Peaks:. Add it before the peaks, or remove the entry."
    return _Fault(name.start(), cause)


def _entry(text: str, start: int, end: int) -> Entry:
    names = list(_NAME.finditer(text, start, end))
    if not names:
        raise _Fault(end, "The entry that these peaks belong to has no line Name:. Add one.")
    if len(names) > 1:
        raise _without_count(names[0])
    # Fields may come before the name, but those before a blank line are the last entry's.
    first = max((b.end() for b in _BLANK.finditer(text, start, names[0].end())), default=start)
    facts = {
        key[:2].lower(): known
        for key, value in _FACT.findall(text, first, end)
        if (known := _one_line(value)).lower() not in _UNKNOWN
    }
    references = (
        f"{label} {facts[key]}"
        for key, label in (("ca", "CAS"), ("in", "InChIKey"), ("db", "No."))
        if key in facts
    )
    name = _GOLM_NAME.search(text, first, end) or names[0]
    return Entry(_one_line(name[1]) or "Unnamed", facts.get("fo", ""), next(references, ""))


def _numbers(block: str) -> np.ndarray:
    return np.array(block.translate(_SEPARATORS).split(), dtype=float)


def _stated(count: re.Match[str]) -> int:
    if not re.fullmatch("[0-9]{1,9}", stated := count[1].strip(" \t;,")):
        raise _Fault(count.start(), f'Num Peaks should be a whole number, not "{stated[:40]}".')
    return int(stated)


def _pairs(count: re.Match[str], block: str) -> np.ndarray:
    stated = _stated(count)
    wanted, block = 2 * stated, _QUOTED.sub(" ", block)
    try:
        numbers = _numbers(block)
    except ValueError:
        block = _ANNOTATED.sub(r"\1", block)
        numbers = np.concatenate(_by_line(block, count))
    if len(numbers) > wanted and "." not in block and _SURELY_DECIMAL_COMMA.search(block):
        pointed = block.replace(",", ".")
        if all(word.count(".") < 2 for word in pointed.translate(_SEPARATORS).split()):
            block, numbers = pointed, np.concatenate(_by_line(pointed, count))
    if len(numbers) != wanted:
        raise _Fault(
            count.start(),
            f"Num Peaks is {stated}, which takes {wanted:,} numbers, but {len(numbers):,} follow. "
            "Each peak is an m/z and an intensity, with no thousands separators. Correct the "
            "entry, or copy the file again if it was cut short.",
        )
    pairs = numbers.reshape(-1, 2)
    sound = (pairs >= 0) & (pairs <= (HEAVIEST_MZ, GREATEST_INTENSITY))
    if not sound.all():
        place = int(sound.argmin())
        lines = np.cumsum([len(found) for found in _by_line(block, count)])
        before = block.split("\n")[: np.searchsorted(lines, place, "right")]
        noun, most = ("An intensity", GREATEST_INTENSITY) if place % 2 else ("An m/z", HEAVIEST_MZ)
        raise _Fault(
            _line_after(count, len(before)),
            f"{noun} should lie between 0 and {most:,g}, not {numbers[place]:g}.",
        )
    return pairs.astype(np.float32)


def _line_after(count: re.Match[str], lines: int) -> int:
    place = count.start()
    for _ in range(lines):
        place = count.string.index("\n", place + 1)
    return place


def _by_line(block: str, count: re.Match[str]) -> list[np.ndarray]:
    found = []
    for number, line in enumerate(block.split("\n")):
        try:
            found.append(_numbers(line))
        except ValueError:
            cause = f'"{line.strip()[:60]}" should be pairs of m/z and intensity, in digits.'
            raise _Fault(_line_after(count, number), cause) from None
    return found


def _one_line(text: str) -> str:
    if not text.isprintable():
        text = "".join(c if c.isprintable() else " " for c in text)
    return " ".join(text.split())[:LONGEST_TEXT]


def write(spectra: Iterable[tuple[Mapping[str, str], Iterable[tuple[float, float]]]]) -> bytes:
    """Each spectrum's fields, `Name` first, and peaks. A value stays on its field's one line."""
    lines = []
    for fields, peaks in spectra:
        pairs = [f"{mz:.10g} {intensity:.10g}" for mz, intensity in peaks]
        lines += [f"{field}: {_one_line(value)}" for field, value in fields.items()]
        lines += [f"Num Peaks: {len(pairs)}", *pairs, ""]
    return "".join(f"{line}\r\n" for line in lines).encode()
