"""The bench's side of a table: its marker columns, as a general assay and its values."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from apps.analyses.quick.names import marker_names
from apps.analyses.quick.schemas import Mapping
from apps.core.inputs.schema import validate
from biomarker_science.formats.numbers import parse_numbers
from biomarker_science.formats.table import BOOLEANS, Table
from biomarker_science.general import values as v
from biomarker_science.general.settings import QUALITATIVE, Analyte, GeneralSettings
from biomarker_science.general.wells import LARGEST, read_wells
from biomarker_science.refusal import Problem, Refusal
from biomarker_science.report.measures import listed

SPECIMEN = "sample"
CELLS_LOOKED_AT = 30


@dataclass(frozen=True)
class Results:
    """wells: a row per filled cell, with its line, analyte, word, sign, value and converted.

    names: each marker's name in the assay, by its header.
    """

    settings: GeneralSettings
    wells: pd.DataFrame
    names: dict[str, str]
    notes: list[str]

    @property
    def held(self) -> int:
        return int((self.wells["word"] != v.INVALID).sum())


def _is_result(text: str) -> bool:
    """Not 2B, which is a stage, nor yes, which is more often an answer than a reading."""
    if text.isascii() and text.replace(".", "", 1).isdigit():
        return True
    said = v.understand(text)
    if said.word == v.NUMBER:
        return not said.unit or "/" in said.unit or said.unit == "%"
    return said.word != v.UNKNOWN and text.lower() not in BOOLEANS


def holds_results(table: Table, header: str) -> bool:
    """By most of its first cells, so that a slip in one is refused and does not hide a marker."""
    texts = table.cells(header).text[:CELLS_LOOKED_AT].to_pylist()
    return 2 * sum(map(_is_result, texts)) > len(texts)


def _numbers(table: Table, header: str) -> tuple[np.ndarray, np.ndarray] | None:
    """The rows and values of a column of plain numbers, which most are and which is quick."""
    cells = table.values(header)
    try:
        values = parse_numbers(cells, partial(table.marks_for, cells))
    except Refusal:
        return None
    return (cells.row, values) if (np.abs(values) <= LARGEST).all() else None


def _described(table: Table, header: str, name: str) -> Analyte:
    texts, codes = table.cells(header).distinct
    words, units = Counter[str](), Counter[str]()
    for said, times in zip(map(v.understand, texts), np.bincount(codes).tolist(), strict=True):
        if said.digits not in ("0", "1"):
            words[said.word] += times
        if said.unit and _is_result(f"1 {said.unit}"):
            units[said.unit[:40]] += times
    if words[v.POSITIVE] + words[v.NEGATIVE] > words[v.NUMBER]:
        return validate(Analyte, {"name": name, "type": QUALITATIVE})
    return validate(Analyte, {"name": name, "unit": max(units, key=units.__getitem__, default="")})


def _worded(table: Table, analytes: dict[str, Analyte]) -> pd.DataFrame:
    """The wells of columns, by header, that hold bounds, units or words."""
    cells = table.cells(*analytes)
    names = np.array([analyte.name for analyte in analytes.values()], dtype=object)[cells.column]
    about = pd.DataFrame({"analyte": names, "qualifier": "", "header_unit": "", "unit": ""})
    wells = read_wells(table, cells, about, {a.name: a for a in analytes.values()})
    wells = wells.assign(line=table.lines[cells.row], analyte=names)
    return wells[wells["word"] != v.DASH]


def _declared(analyte: Analyte, mapping: Mapping) -> Analyte:
    stated = {"direction": mapping.direction or "higher", "threshold": mapping.threshold}
    return validate(Analyte, analyte.model_dump() | stated)


def read(table: Table, mapping: Mapping) -> Results:
    names = marker_names(mapping.markers)
    found = {header: _numbers(table, header) for header in names}
    plain = {names[header]: column for header, column in found.items() if column}
    worded = {h: _described(table, h, names[h]) for h, column in found.items() if not column}
    parts = [_worded(table, worded)] if worded else []
    if plain:
        rows, values = zip(*plain.values(), strict=True)
        cells = {
            "line": table.lines[np.concatenate(rows)],
            "analyte": np.array(list(plain), dtype=object).repeat(list(map(len, rows))),
            "value": np.concatenate(values),
        }
        parts.append(pd.DataFrame(cells).assign(word=v.NUMBER, sign="", converted=False))
    wells = pd.concat(parts).sort_values("line", kind="stable", ignore_index=True)
    measured = set(wells["analyte"].unique())
    if empty := [header for header, name in names.items() if name not in measured]:
        raise Refusal(Problem("This marker has no values. Leave it out.", field=h) for h in empty)

    analytes = {h: worded.get(h) or validate(Analyte, {"name": name}) for h, name in names.items()}
    first = [_declared(analytes.pop(mapping.marker), mapping)] if mapping.marker in names else []
    settings = {"specimen": SPECIMEN, "analytes": [*first, *analytes.values()]}
    notes = []
    if renamed := [f"{h} is {name}" for h, name in names.items() if name.split() != h.split()]:
        notes.append(f"The portal cannot use every header as a marker's name: {listed(renamed)}.")
    if bounds := (wells["sign"] != "").sum():
        notes.append(f"Results given as a bound, such as <5, which is kept: {bounds:,}.")
    if converted := wells["converted"].sum():
        notes.append(f"Results converted to their column's commonest unit: {converted:,}.")
    return Results(validate(GeneralSettings, settings), wells, names, notes)
