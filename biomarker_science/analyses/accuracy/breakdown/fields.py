"""The subgroups that a column makes."""

import re
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns, handling
from biomarker_science.analyses.accuracy.findings import Findings
from biomarker_science.refusal import Refusal
from biomarker_science.report import display
from biomarker_science.stats.strata import Side, Split, Stratum

USUAL = ("lab", "stage", "grade", "sex")
OF_A_TUMOUR = ("stage", "grade")
MOST_LEVELS = 40
MOST_NUMBERS = 12
NOT_RECORDED = "Not recorded"


def in_order(names: Iterable[str]) -> list[str]:
    """Site 2 comes before site 10."""
    return sorted(names, key=lambda n: (re.sub(r"\d+", lambda m: m[0].zfill(20), n.casefold()), n))


def splits(found: Findings, read: np.ndarray) -> tuple[list[tuple[Split, np.ndarray]], list[str]]:
    """Each split with every row's level in it, and a note on each field that gives none."""
    cohort, settings, data = found.cohort, found.settings, found.cohort.data
    outcome = columns.column(data, settings.outcome, "outcome")
    if [columns.key(name) for name in settings.by] == ["none"]:
        return [], []
    if settings.by:
        names = [columns.column(data, name, "by") for name in settings.by]
    else:
        usual = [handling.site_column(data, settings.site), *columns.matches(data, USUAL)]
        names = [*filter(None, usual), outcome]
    marker = columns.column(data, settings.marker, "marker")
    if settings.by and marker in names:
        raise Refusal("This is the marker itself. Name another column.", field="by")

    made, notes = [], []
    for name in dict.fromkeys(name for name in names if name != marker):
        title = data.label(name)
        level, order = _levels(data.table[name], numbers=name != outcome, by=bool(settings.by))
        if len(order) > MOST_LEVELS:
            why = f"{title} has {len(order):,} values; subgroups are limited to {MOST_LEVELS}."
            if settings.by:
                raise Refusal(f"{why} Merge some, or name another column.", field="by")
            notes.append(why)
            continue
        sides: dict[str, Side] = {"case group": "cases", "control group": "controls"}
        if name != outcome:
            sides = {title: _side(name, level, cohort.case)}
        each = [_split(t, side, level, order, cohort.case, read) for t, side in sides.items()]
        varied = [split for split in each if sum(s.tested for s in split.strata) > 1]
        made += [(split, level) for split in varied]
        if settings.by and not varied:
            notes.append(f"{title} does not vary here, so it makes no subgroups.")
    return made, notes


def _levels(cells: pd.Series, *, numbers: bool, by: bool) -> tuple[np.ndarray, list[str]]:
    """A level for each row, "" if it has none. A measurement, such as age, is cut into thirds."""
    text = columns.groups(cells)
    keys = {name: columns.key(name) for name in text.unique()}
    if numbers:
        blank = columns.placeholders(keys.values())
        text = text.mask(text.isin([name for name, key in keys.items() if key in blank]), "")
    order = in_order(set(text.unique()) - {""})
    value = pd.to_numeric(text, errors="coerce").to_numpy(dtype=float)
    measured = numbers and by and np.isfinite(value[text != ""]).all()
    if not measured or len(order) <= MOST_NUMBERS:
        return text.to_numpy(dtype=object), order
    cuts = np.unique(np.nanquantile(value, [1 / 3, 2 / 3], method="lower"))
    ends = [display.number(cut) for cut in cuts]
    order = [f"Up to {ends[0]}", *(f"Over {a}, up to {b}" for a, b in pairwise(ends))]
    order.append(f"Over {ends[-1]}")
    return np.where(text == "", "", np.array(order, dtype=object)[cuts.searchsorted(value)]), order


def _side(name: str, level: np.ndarray, case: np.ndarray) -> Side:
    filled = level != ""
    if case.all() or not case.any():
        return "both"
    if columns.key(name) in OF_A_TUMOUR or not filled[~case].any():
        return "cases"
    return "both" if filled[case].any() else "controls"


def split_rows(side: Side, case: np.ndarray) -> np.ndarray:
    return {"both": np.ones_like(case), "cases": case, "controls": ~case}[side]


def _split(
    title: str, side: Side, level: np.ndarray, order: list[str], case: np.ndarray, read: np.ndarray
) -> Split:
    divided = split_rows(side, case)
    strata = []
    for name in [*order, ""]:
        if (own := divided & (level == name)).any():
            rows = (own | ~divided) & read
            cases, controls = np.flatnonzero(rows & case), np.flatnonzero(rows & ~case)
            strata.append(Stratum(name or NOT_RECORDED, cases, controls, tested=bool(name)))
    return Split(title, side, strata)
