"""A dataset's columns, read alike whether the portal typed them or they came from a file."""

import datetime
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.formats.cells import MISSING, MISSING_OR_DASH
from biomarker_science.formats.table import normalize
from biomarker_science.refusal import Problem, Refusal
from biomarker_science.report import display
from biomarker_science.report.measures import listed

PERSON_COLUMNS = [
    *(
        name + end
        for name in ("participant", "patient", "subject", "donor", "person", "individual")
        for end in ("", " id", " no", " number", " code")
    ),
    *("case id", "case no", "case number", "usubjid", "subjid", "pid", "mrn"),
]
SAMPLE_COLUMNS = ["sample", "sample id"]
PARTICIPANT_COLUMNS = [*PERSON_COLUMNS, "id", *SAMPLE_COLUMNS]


def first_column(data: Dataset, *names: str) -> str | None:
    """The column of the first of these names that has one, whatever its case or spacing."""
    return next(filter(None, matches(data, names)), None)


def matches(data: Dataset, names: Iterable[str]) -> list[str | None]:
    exact = data.table.columns
    columns = {normalize(column): column for column in exact.tolist()}
    return [name if name in exact else columns.get(normalize(name)) for name in names]


def as_typed(data: Dataset, name: str) -> str:
    """How to name a column in a setting: as a file heads it, never by a label in other words."""
    return data.label(name) if normalize(data.label(name)) == name else name


def column(data: Dataset, name: str, setting: str | None = None) -> str:
    if found := first_column(data, name):
        return found
    columns = listed(as_typed(data, column) for column in data.table.columns)
    raise Refusal(f'The table has no column "{name}". It has {columns}.', field=setting)


def present(data: Dataset, names: Iterable[str]) -> list[str]:
    """The columns of those of these names that have one, each once."""
    return list(dict.fromkeys(filter(None, matches(data, names))))


def each(data: Dataset, names: Sequence[str], setting: str) -> list[str]:
    """As `column`, for thousands of names; each column once."""
    pairs = zip(names, matches(data, names), strict=True)
    return list(dict.fromkeys(found or column(data, name, setting) for name, found in pairs))


def numeric_share(values: pd.Series) -> float:
    """How many of the filled cells are numbers, from 0 to 1. Dates are not."""
    if values.dtype.kind in "fiu":
        return 1.0
    text = texts(values)
    text = text[text != ""]
    return float(pd.to_numeric(text, errors="coerce").notna().mean()) if len(text) else 0.0


def texts(values: pd.Series) -> pd.Series:
    """Each cell as text, "" if missing. The number 3.0 is "3", as it would be in a file."""
    codes, distinct = pd.factorize(values)
    return pd.Series(np.array([*map(_text, distinct), ""], dtype=object)[codes], values.index)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return display.number(value)
    if isinstance(value, datetime.date):
        return f"{value:%Y-%m-%d}"
    return " ".join(str(value).split())


def key(text: str) -> str:
    """What spellings of one group share: Cancer and cancer, 1 and 1.0."""
    folded = " ".join(unicodedata.normalize("NFKC", text).split()).casefold()
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", folded)


def groups(values: pd.Series) -> pd.Series:
    """Each cell as text, with all spellings of a group made its commonest."""
    text = texts(values)
    spelling: dict[str, str] = {}
    for name in map(str, text.value_counts().index):
        spelling.setdefault(key(name), name)
    return text.map({name: spelling[key(name)] for name in text.unique()})


def placeholders(keys: Iterable[str]) -> set[str]:
    """The words for "no value" in a column with these keys. A dash is one, unless set against +."""
    written = MISSING if "+" in keys else MISSING_OR_DASH
    return {*map(key, written.to_pylist()), "missing", "unknown", "?"}


def numbers(data: Dataset, name: str) -> pd.Series:
    """Floats, NaN where blank."""
    values = data.table[name]
    text = texts(values)
    found = pd.to_numeric(values, errors="coerce").astype(float)
    refuse_cells(data, name, text[(text != "") & ~np.isfinite(found)], "This is not a number.")
    return found


def days(data: Dataset, name: str, *, strict: bool = True) -> pd.Series:
    """Any time of day is dropped. Unless `strict`, a cell that is no date is blank."""
    text = texts(data.table[name])
    found = pd.to_datetime(text.str[:10], format="%Y-%m-%d", errors="coerce")
    if strict:
        message = "This is not a date such as 2024-01-31."
        refuse_cells(data, name, text[(text != "") & found.isna()], message)
    return found


def refuse_cells(data: Dataset, name: str, cells: pd.Series, message: str) -> None:
    if len(cells):
        field = data.label(name)
        raise Refusal(
            Problem(message, row if isinstance(row, int) else None, field, cell or None)
            for row, cell in cells.items()
        )


def participant_column(data: Dataset, setting: str | None) -> str | None:
    """Found by its name unless set, since counting one person twice overstates the evidence."""
    if setting:
        return column(data, setting, "participant")
    found = present(data, PARTICIPANT_COLUMNS)
    filled = [name for name in found if texts(data.table[name]).ne("").any()]
    return filled[0] if filled else None


def required(data: Dataset, name: str, text: pd.Series) -> pd.Series:
    refuse_cells(data, name, text[text == ""], "This is blank. Every row needs one.")
    return text


def identities(data: Dataset, name: str) -> np.ndarray:
    """An ID column as whole numbers from 0, whatever the order of the rows. P1 and p1 are one."""
    text = required(data, name, texts(data.table[name]))
    spelling: dict[str, str] = {}
    same = {one: spelling.setdefault(key(one), one) for one in sorted(text.unique())}
    return pd.factorize(text.map(same), sort=True)[0]


def id_key(text: str) -> str:
    """What an ID has in common between two files, since a spreadsheet makes 1 of 001."""
    return re.sub(r"^0+(?=\d+$)", "", key(text))
