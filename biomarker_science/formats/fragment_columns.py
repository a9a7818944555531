"""The columns of GeneMapper, Peak Scanner and GeneMarker tables, and the words in them."""

import re
from dataclasses import dataclass

from biomarker_science.formats.table import BOOLEANS, Table, normalize
from biomarker_science.refusal import Refusal

# Normalized headers, the preferred one first.
ROW_COLUMNS = {
    "source": ("samplefile", "samplefilename", "filename"),
    "name": ("samplename", "sample", "sampleid"),
    "run": ("runname",),
    "well": ("well",),
    "panel": ("panel",),
    "type": ("sampletype",),
    "marker": ("marker", "markername", "locus"),
    "dye": ("dye/samplepeak", "dye,samplepeak", "dyesamplepeak", "dye", "dyecolor"),
    "off_scale": ("os", "offscale", "off-scale"),
    "edited": ("ae",),
    "truncated": ("ado",),
}
PEAK_COLUMNS = {"allele": "label", "size": "size", "height": "height", "datapoint": "data_point"}
EXPECTED = [
    *(header for headers in ROW_COLUMNS.values() for header in headers),
    *(header + slot for header in PEAK_COLUMNS for slot in ("", "1")),
]
_PEAK_COLUMN = re.compile(
    rf"(?:peak)?({'|'.join(PEAK_COLUMNS)})-?(\d{{0,4}})(?:\((?:bp|rfu)\))?", re.ASCII
)
_PEAK_SCANNER_ONLY = ("areainpoint", "areainbp", "area(datapoint)", "area(basepairs)")

DYES = ["", "B", "G", "Y", "R", "P", "O"]
_DYE_NAMES = {
    name: dye
    for dye, names in {
        "B": "b blue fam 6fam 5fam fl",
        "G": "g green vic hex joe tet",
        "Y": "y yellow black ned tamra tmr",
        "R": "r red pet rox cxr taz",
        "P": "p purple sid",
        "O": "o orange liz",
    }.items()
    for name in names.split()
}
# Such as "B,3", "B, 3" or "O,12 *"; the star marks a peak of the size standard.
_DYE_AND_PEAK = re.compile(r"(.*?)(?:[,.;](\d{1,9}))?\*?", re.DOTALL)

# GeneMapper's quality flags are negative where an edit overrode them or they do not apply.
_FLAGS = BOOLEANS | {"pass": False, "check": True, "fail": True, "lowquality": True}
_FLAG_NUMBER = re.compile(r"-?\d+([.,]\d+)?", re.ASCII)


@dataclass(frozen=True)
class Columns:
    """row: the column for each fact about a row. peak: for each fact, its column in each slot."""

    layout: str
    wide: bool
    row: dict[str, str]
    peak: dict[str, dict[int, str]]


def find_columns(table: Table) -> Columns:
    present = set(table.columns)
    row = {
        fact: header
        for fact, headers in ROW_COLUMNS.items()
        for header in reversed(headers)
        if header in present
    }
    numbered: dict[str, dict[int, str]] = {fact: {} for fact in PEAK_COLUMNS.values()}
    single: dict[str, dict[int, str]] = {fact: {} for fact in PEAK_COLUMNS.values()}
    for column in table.columns:
        if match := _PEAK_COLUMN.fullmatch(column):
            slots = (numbered if match[2] else single)[PEAK_COLUMNS[match[1]]]
            if slots.setdefault(int(match[2] or 0), column) != column:
                raise Refusal("Another column means the same. Delete one.", field=column)

    wide = bool(numbered["height"])
    if not wide and not single["height"]:
        if any(numbered.values()) or any(single.values()):
            raise Refusal(
                "The table has no peak heights, from which LOH is called. Add the Height columns "
                "to the table's settings and export it again."
            )
        raise Refusal(
            "This is not a table of peaks: it has no Height, Size or Allele columns. A matrix "
            "with a column for each sample does not say which allele a height belongs to. Export "
            "the genotypes or sizing table from GeneMapper, or the table from Peak Scanner."
        )
    if wide and single["height"]:
        raise Refusal("There are also numbered Height columns. Keep one kind.", field="Height")
    peak = numbered if wide else single
    if "source" not in row and "name" not in row:
        raise Refusal("The table names no samples. Export it with Sample File or Sample Name.")
    if not peak["size"] and not peak["label"]:
        raise Refusal("The table has heights but no sizes or alleles. Export it with Size.")

    if not peak["size"]:
        layout = "Allele report"
    elif wide:
        layout = "GeneMapper genotypes table"
    elif present.intersection(_PEAK_SCANNER_ONLY):
        layout = "Peak Scanner table"
    else:
        layout = "GeneMapper sizing table"
    return Columns(layout, wide, row, peak)


def parse_dye(text: str) -> tuple[str | None, float]:
    """The dye's letter (None if unknown) and the peak's number (NaN if none)."""
    match = _DYE_AND_PEAK.fullmatch(text.replace(" ", ""))
    assert match  # every part of the pattern is optional
    return _DYE_NAMES.get(normalize(match[1]).replace("-", "")), float(match[2] or "nan")


def parse_flag(text: str) -> bool | None:
    if _FLAG_NUMBER.fullmatch(text):
        return float(text.replace(",", ".")) > 0
    return _FLAGS.get(text.lower().replace(" ", ""))
