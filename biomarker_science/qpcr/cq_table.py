"""The Cq values in a plain table with a row per sample."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from biomarker_science.formats.qpcr.values import cq_values, says_no_cq
from biomarker_science.formats.table import Table, normalize
from biomarker_science.qpcr import normalizing
from biomarker_science.qpcr.names import key
from biomarker_science.qpcr.step_settings import CqTable
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed

# What the portal's own table has beside a target.
COMPANIONS = ("_qualifier", "_reason", "_call")


def targets(table: Table, settings: CqTable, known: Sequence[str] = ()) -> list[str]:
    """The columns of Cq values. Those that a setting or a model names are `known` to be."""
    headers = dict(zip(table.columns, table.headers, strict=True))
    keys = set(map(key, headers.values()))
    if absent := [name for name in settings.cq_columns if key(name) not in keys]:
        raise Refusal(f'The table has no column "{absent[0]}".', field="cq_columns")
    named = {*map(key, [*settings.cq_columns, *settings.reference_mirnas, *known])}
    looks = (normalizing.is_mirna, normalizing.is_spike_in, normalizing.is_small_rna)
    found: dict[str, str] = {}
    for column, header in headers.items():
        by_name = any(test(header) for test in looks) and not header.endswith(COMPANIONS)
        is_target = key(header) in named or (by_name and not settings.cq_columns)
        if is_target and (first := found.setdefault(key(header), column)) != column:
            message = f'"{headers[first]}" and "{header}" are one target. Delete one column.'
            raise Refusal(message, source=table.name)
    if not found:
        message = "No column is named like a miRNA. Name the columns of Cq values."
        raise Refusal(message, field="cq_columns")
    return list(found.values())


def read(table: Table, columns: list[str], limit: float) -> tuple[dict[str, pd.Series], list[str]]:
    """As the portal has them: a non-detect is the limit with the qualifier >. And what to say."""
    cells = table.cells(*columns, missing=pa.array([""]))
    try:
        numbers = cq_values(
            cells.text, cells.lines[cells.row], lambda place: cells.headers[cells.column[place]]
        )
    except Refusal as refusal:
        raise Refusal(refusal.problems, source=table.name) from None
    cq = np.full((len(table), len(columns)), np.nan)
    cq[cells.row, cells.column] = np.where(says_no_cq(cells.text), limit, numbers)
    # A row or a column with nothing in it was not run.
    blank = np.isnan(cq)
    empty = blank & ~blank.all(axis=1, keepdims=True) & ~blank.all(axis=0)
    words = listed(cells.text.filter(says_no_cq(cells.text)).unique().to_pylist())
    said = [f"Non-detects are a Cq of {limit:g} or more{f', and: {words}' if words else ''}."]
    if empty.any() and (cq >= limit).any():
        said.append(f"Empty Cq cells ({empty.sum():,}) count as not measured.")
    elif empty.any():
        cq[empty] = limit
        said.append(
            f"Empty Cq cells ({empty.sum():,}) count as not detected, since nothing else does."
        )
    frame, typed = table.frame, {}
    for column, values in zip(columns, cq.T, strict=True):
        qualifier = normalize(f"{column}_qualifier")
        bounded = (values >= limit) | (qualifier in frame and frame[qualifier].isin([">"]))
        typed[column] = pd.Series(np.minimum(values, limit), frame.index)
        typed[qualifier] = pd.Series(np.where(bounded, ">", ""), frame.index)
    return typed, said
