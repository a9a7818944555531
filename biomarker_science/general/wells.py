"""The value cells of a lab's table, checked against their analytes and put in the assay's units."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from biomarker_science.formats.cells import Cells
from biomarker_science.formats.numbers import parse_numbers
from biomarker_science.formats.table import Table
from biomarker_science.general import values as v
from biomarker_science.general.settings import Analyte
from biomarker_science.general.units import power_between, shifted
from biomarker_science.refusal import Problem, Refusal

# Beyond this, the squares in a standard deviation overflow.
LARGEST = 1e100
UNCLEAR = (
    "This is not understood. Write a number, a bound such as <5, pos, neg, equivocal or invalid. "
    "Leave the cell empty if the test was not run."
)
# What a cell means for its analyte: its word, sign and power of ten; or why it is refused.
Meaning = tuple[str, str, int] | str


def _qualitative(said: v.Said, analyte: Analyte, has_plus: bool) -> Meaning:
    if said.word == v.DASH:
        if has_plus:
            return v.NEGATIVE, "", 0
        return "A dash could mean negative or not run. Write neg, or leave the cell empty."
    if said.word in (v.POSITIVE, v.NEGATIVE):
        return said.word, "", 0
    digits = said.digits.removesuffix(".0").removesuffix(",0")
    if digits in ("0", "1") and not (said.sign or said.unit):
        return (v.POSITIVE if digits == "1" else v.NEGATIVE), "", 0
    return f"{analyte.name} is qualitative. Write pos, neg, equivocal or invalid."


def _quantitative(said: v.Said, units: set[str], analyte: Analyte) -> Meaning:
    if said.word == v.DASH:
        return v.DASH, "", 0
    if said.word in (v.BELOW, v.ABOVE):
        below = said.word == v.BELOW
        if (analyte.lower_limit if below else analyte.upper_limit) is None:
            side, such = ("lower", "<5") if below else ("upper", ">300")
            return f"The assay states no {side} limit for {analyte.name}. Write it, as in {such}."
        return said.word, "<" if below else ">", 0
    if said.word != v.NUMBER:
        return f"{analyte.name} is quantitative. Write a number, a bound such as <5, or invalid."
    powers = {unit: power_between(unit, analyte.unit) for unit in sorted(units)}
    for unit, power in powers.items():
        if power is None and analyte.unit:
            return (
                f'"{unit[:40]}" cannot be converted to {analyte.unit}, the unit of {analyte.name}. '
                f"Give the values in {analyte.unit}."
            )
        if power is None:
            return (
                f'This is in "{unit[:40]}", but the assay states no unit for {analyte.name}. '
                "Ask the coordinator to state one."
            )
    if len(set(powers.values())) > 1:
        return f"This value has two units: {' and '.join(powers)}. Keep one."
    return v.NUMBER, said.sign, next(iter(powers.values()), 0) or 0


def _meaning(
    said: v.Said, sign: str, units: set[str], analyte: Analyte | None, has_plus: bool
) -> Meaning:
    if said.word == v.UNKNOWN:
        return UNCLEAR
    if said.word in (v.INVALID, v.EQUIVOCAL):
        return said.word, "", 0
    if sign not in v.SIGNS or (v.SIGNS[sign] and said.sign not in ("", v.SIGNS[sign])):
        return "Its qualifier should be <, > or empty, and agree with the value."
    said = said._replace(sign=said.sign or v.SIGNS[sign])
    if analyte is None:
        return (v.NEGATIVE if said.word == v.DASH and has_plus else said.word), said.sign, 0
    if analyte.is_qualitative:
        return _qualitative(said, analyte, has_plus)
    return _quantitative(said, (units | {said.unit}) - {""}, analyte)


def read_wells(
    table: Table, cells: Cells, about: pd.DataFrame, analytes: Mapping[str, Analyte]
) -> pd.DataFrame:
    """A row per cell: word, sign, value (NaN for a word) and whether its unit was converted.

    `about` gives each cell's analyte, qualifier, header_unit and unit, as written.
    """
    keys = about[["analyte", "qualifier", "header_unit", "unit"]].assign(
        text=cells.text.to_pandas()
    )
    which = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
    distinct = keys.drop_duplicates()
    plus = set(distinct.loc[distinct["text"].str.endswith("+"), "analyte"])
    said = [v.understand(text) for text in distinct["text"].tolist()]
    rows = zip(said, *(distinct[name].tolist() for name in list(keys)[:4]), strict=True)
    meanings = [
        _meaning(one, sign, set(units), analytes.get(name), name in plus)
        for one, name, sign, *units in rows
    ]
    faults = np.array([m if isinstance(m, str) else "" for m in meanings], dtype=object)[which]
    problems: list[Problem] = [
        problem
        for fault in dict.fromkeys(faults[faults != ""])
        for problem in cells.problems(faults == fault, fault)
    ]
    known = [(v.UNKNOWN, "", 0) if isinstance(m, str) else m for m in meanings]
    wells = pd.DataFrame(known, columns=["word", "sign", "power"]).take(which)
    wells = wells.reset_index(drop=True)

    is_number = (wells["word"] == v.NUMBER).to_numpy()
    digits = pa.array([one.digits for one in said], pa.string()).take(which)
    numbers = replace(cells, text=digits).where(is_number)
    value = np.full(len(cells), np.nan)
    try:
        if len(numbers):
            value[is_number] = parse_numbers(numbers, partial(table.marks_for, numbers))
    except Refusal as refusal:
        problems += refusal.problems
    problems += cells.problems(np.abs(value) > LARGEST, "This number is too large for a result.")
    if problems:
        raise Refusal(problems)

    power = wells["power"].to_numpy()
    at = np.flatnonzero(power)
    value[at] = list(map(shifted, value[at].tolist(), power[at].tolist()))
    for word, limit in ((v.BELOW, "lower_limit"), (v.ABOVE, "upper_limit")):
        at = np.flatnonzero(wells["word"] == word)
        value[at] = [getattr(analytes.get(n), limit, np.nan) for n in about["analyte"].take(at)]
        wells.loc[wells.index[at], ["word", "sign"]] = v.NUMBER, "<" if word == v.BELOW else ">"
    return wells[["word", "sign"]].assign(value=value, converted=power != 0)
