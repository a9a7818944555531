"""A table with thousands of columns of numbers as CSV, a row at a time."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd
from pydantic_core import to_json

from biomarker_science.formats.export import csv_lines, write_csv


def _stretch(columns: pd.DataFrame) -> Iterator[bytes]:
    """Each row's cells in these columns, without a line end."""
    if (columns.dtypes == "float64").all() and not np.isinf(values := columns.to_numpy()).any():
        # A JSON list of numbers is CSV within its brackets, and is written in one call.
        return (to_json(row.tolist())[1:-1].replace(b"NaN", b"") for row in values)
    written = csv_lines([], columns.itertuples(index=False, name=None))
    next(written)
    return (line.removesuffix("\r\n").encode() for line in written)


def lines(table: pd.DataFrame) -> Iterator[bytes]:
    yield write_csv(list(table.columns), [])
    is_float = (table.dtypes == "float64").tolist()
    alike = groupby(range(len(is_float)), is_float.__getitem__)
    stretches = [_stretch(table.iloc[:, list(places)]) for _, places in alike]
    for cells in zip(*stretches, strict=True):
        yield b",".join(cells) + b"\r\n"
