"""What the result column says: a call, a number, a bound or nothing."""

import numpy as np
import pandas as pd
import pyarrow as pa

from biomarker_science.analyses import columns
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.formats.cells import Cells
from biomarker_science.formats.numbers import COMMA, POINT, parse_numbers
from biomarker_science.refusal import Refusal

POSITIVE = {"positive", "pos", "+", "1", "yes", "true", "detected", "loh", "new allele"}
NEGATIVE = {"negative", "neg", "-", "0", "no", "false", "not detected"}
HOMOZYGOUS = {"non-informative", "noninformative", "homozygous"}
NO_CALL = {
    *("indeterminate", "equivocal", "inconclusive", "invalid", "failed", "no call"),
    *("non-evaluable", "mismatch", "qns", *HOMOZYGOUS),
}
SIDES = {"<": -1, "≤": -1, ">": 1, "≥": 1}
BOUND = "^[<>≤≥]=? ?"
DIGITS = r"[-+−]?[.,]?[0-9][0-9.,'’ ]*([eE][-+]?[0-9]+)?"
MOST_CODES = 3
LARGEST = 1e50

UNKNOWN = (
    "This is not a call or a number. Write positive or negative, a number without its unit, or a "
    "bound such as <5; or leave it blank."
)
NOT_A_CALL = "This is not a call. Write positive or negative, or leave it blank for no call."
MIXED = (
    "This marker has both calls and numbers. Keep one kind, or give each a marker name of its own. "
    "A result under the assay's range is a bound, such as <5."
)


def companions(data: Dataset, result: str) -> list[str | None]:
    """The optional columns of the number behind a call, and of that number's < or >."""
    return [columns.first_column(data, f"{result}_{end}") for end in ("value", "qualifier")]


def read(data: Dataset, result: str, marker: pd.Series, kind: str, ids: set[str]) -> pd.DataFrame:
    """Gives positive, negative, homozygous, word (for no call), value and side (a bound's ±1)."""
    cells = _classify(data, result, ids)
    call, digits = cells.positive | cells.negative, cells.digits
    beyond_calls = digits & ~call
    numeric = beyond_calls.groupby(marker).transform("any")
    if kind == "calls":
        _refuse(data, result, beyond_calls, NOT_A_CALL)
    words = call & ~digits
    # Whichever kind is the rarer is the likelier slip.
    fewer_words = words.groupby(marker).transform("sum") < digits.groupby(marker).transform("sum")
    _refuse(data, result, numeric & words.where(fewer_words, beyond_calls), MIXED)
    if kind == "numbers":
        numeric = digits.groupby(marker).transform("any") & ~words.groupby(marker).transform("any")

    value, qualifier = companions(data, result)
    found = _numbers(data, result, cells[digits & numeric])
    if kind == "auto":
        _require_measurements(data, result, found, marker)
    if value:
        behind = _classify(data, value, ids)
        found = found.combine_first(_numbers(data, value, behind[behind.digits]))
    found = found.reindex(cells.index)
    if qualifier:
        marks = columns.texts(data.table[qualifier])
        _refuse(data, qualifier, ~marks.isin(["", "=", *SIDES]), "Write <, > or nothing.")
        found["side"] = marks.map(SIDES).astype(float).fillna(found.side)
    return cells[["homozygous", "word"]].assign(
        positive=cells.positive & ~numeric,
        negative=cells.negative & ~numeric,
        value=found.value.astype(float),
        side=found.side.where(found.value.notna()).fillna(0).astype(int),
    )


def _refuse(data: Dataset, name: str, wrong: pd.Series, message: str) -> None:
    columns.refuse_cells(data, name, pd.Series("", wrong.index[wrong]), message)


def _classify(data: Dataset, name: str, ids: set[str]) -> pd.DataFrame:
    codes, distinct = pd.factorize(columns.texts(data.table[name]))
    text = pd.Series(distinct, dtype="string[pyarrow]")
    bare = text.str.replace(BOUND, "", regex=True)
    digits = bare.str.fullmatch(DIGITS).astype(bool)
    # Of all numbers, only 0 and 1 can also be words.
    wordy = ~digits | text.str.fullmatch(r"[01]([.,]0+)?")
    keys = text[wordy].astype(object).map(columns.key).reindex(text.index, fill_value="number")
    blank = keys.isin(columns.placeholders(set(keys[wordy])))
    cells = pd.DataFrame(
        {
            "bare": bare,
            "side": text.str[:1].map(SIDES).astype(float).fillna(0),
            "digits": digits,
            "positive": keys.isin(POSITIVE),
            "negative": keys.isin(NEGATIVE) & ~blank,
            "homozygous": keys.isin(HOMOZYGOUS),
            "word": keys[keys.isin(NO_CALL)].map(str.capitalize).reindex(text.index).fillna(""),
            "unknown": ~(digits | blank | keys.isin(POSITIVE | NEGATIVE | NO_CALL)),
        }
    )
    cells = cells.iloc[codes].set_axis(data.table.index)
    unknown = cells.bare[cells.unknown]
    # A slipped column may have put an ID here, so only a plain word is quoted.
    quoted = unknown.where(unknown.str.isalpha() & ~unknown.isin(ids), "")
    columns.refuse_cells(data, name, quoted, UNKNOWN)
    return cells


def _numbers(data: Dataset, name: str, cells: pd.DataFrame) -> pd.DataFrame:
    def marks_elsewhere() -> set[str]:
        """Where every number has a point, it is not there to mark thousands."""
        exact = cells.bare[cells.side == 0]
        pointed = exact.str.contains(POINT, regex=False) & ~exact.str.contains(COMMA)
        return {POINT} if pointed.all() else set()

    n = len(cells)
    typed = np.full(n, pd.api.types.is_numeric_dtype(data.table[name]))
    text = pa.array(cells.bare.to_numpy(object), pa.string())
    places = np.arange(n), np.zeros(n, int), typed, cells.index.to_numpy(), [data.label(name)]
    value = pd.Series(parse_numbers(Cells(text, *places), marks_elsewhere), cells.index)
    extreme = (value != 0) & ~value.abs().between(1 / LARGEST, LARGEST)
    _refuse(data, name, extreme, "This number is too large or too small to be a measurement.")
    return pd.DataFrame({"value": value, "side": cells.side})


def _require_measurements(data: Dataset, name: str, found: pd.DataFrame, marker: pd.Series) -> None:
    for of, numbers in found.groupby(marker):
        distinct = np.unique(numbers.value)
        if len(distinct) <= MOST_CODES and not (distinct % 1).any() and not numbers.side.any():
            whose = f" of {data.label(str(of))}" if of else ""
            raise Refusal(
                f"The results{whose} are just a few whole numbers, which could be codes. For "
                "calls, write positive and negative, or 1 and 0. For measurements, set results to "
                "numbers.",
                field=data.label(name),
            )
