"""Row filters, such as `collected>=1996-01-01`, with a count of what each leaves out."""

import datetime
import operator
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from biomarker_science.analyses import columns, handling
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.refusal import Refusal

ORDERINGS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
FILTER = re.compile(r"([^<>=!]+?)\s*(>=|<=|!=|==|=|>|<)\s*(.*)", re.DOTALL)
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Filter:
    column: str
    comparison: str
    value: str

    def __str__(self) -> str:
        return f"{self.column}{self.comparison}{self.value}"

    @property
    def day(self) -> datetime.date | None:
        try:
            return datetime.datetime.strptime(self.value, "%Y-%m-%d").date()
        except ValueError:
            return None

    @property
    def number(self) -> float | None:
        return float(self.value) if NUMBER.fullmatch(self.value) else None


def parse(text: str) -> Filter:
    if not (match := FILTER.fullmatch(text.strip().replace("=>", ">=").replace("=<", "<="))):
        raise Refusal(
            "A filter is a column, one of = != < <= > >=, and a value, as in age>=50.",
            field="where",
        )
    found = Filter(*match.groups())
    if found.comparison in ORDERINGS and found.day is None and found.number is None:
        raise Refusal(
            f"{found.comparison} compares with a number (2.5) or a date (1996-01-31).",
            field="where",
        )
    return found


def filtered(data: Dataset, where: Sequence[str]) -> Dataset:
    """The rows that pass. One that fails several filters is counted under the first."""
    excluded = Counter(data.excluded)
    keep = pd.Series(True, data.table.index)
    for row_filter in map(parse, where):
        if not columns.first_column(data, row_filter.column):
            data = handling.with_durations(data)
        name = columns.column(data, row_filter.column, "where")
        if row_filter.comparison in ORDERINGS:
            values, bound = _ordered(data, name, row_filter)
            excluded[f"no {data.label(name)} to filter on"] += int((keep & values.isna()).sum())
            keep &= values.notna()
            passes = ORDERINGS[row_filter.comparison](values, bound)
        else:
            passes = _matching(data, name, row_filter) ^ (row_filter.comparison == "!=")
        excluded[f"not {row_filter}"] += int((keep & ~passes).sum())
        keep &= passes
    if not keep.any():
        if len(keep):
            raise Refusal("No row passes the filters. Loosen or remove one.", field="where")
        raise Refusal("There are no results to analyse.")
    return replace(data, table=data.table[keep], excluded=+excluded)


def _ordered(data: Dataset, name: str, row_filter: Filter) -> tuple[pd.Series, Any]:
    if row_filter.day is None:
        return columns.numbers(data, name), row_filter.number
    return columns.days(data, name), pd.Timestamp(row_filter.day)


def _matching(data: Dataset, name: str, row_filter: Filter) -> pd.Series:
    keys = columns.groups(data.table[name]).map(columns.key)
    wanted = [columns.key(value) for value in row_filter.value.split("|")]
    # A misspelt value would otherwise keep or drop the wrong rows without a sign.
    if absent := set(wanted) - {"", *keys}:
        raise Refusal(
            f'No row has {data.label(name)} "{min(absent)}". Check its spelling.', field="where"
        )
    return keys.isin(wanted)
