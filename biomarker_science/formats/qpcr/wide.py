"""A matrix of Cq values, with the samples down the side or along the top."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biomarker_science.formats.grid import SPACES, Grid, filled, strip
from biomarker_science.formats.margins import SUMMARIES
from biomarker_science.formats.qpcr import columns, values
from biomarker_science.formats.qpcr.sections import take_rows
from biomarker_science.formats.qpcr.wells import Wells, new_frame, refuse_rows
from biomarker_science.formats.table import data_rows, refuse_overflow
from biomarker_science.refusal import Problem, Refusal

Knows = Callable[[str], bool]
MAX_CELLS = 5_000_000

_TARGET = re.compile(
    r"(^|[^a-z0-9])(mir|let)[-_. ]?\d|^(rnu\d|snor[ad]?\d|unisp\d|u6( ?snrna)?$|gapdh?$|actb$|18s)",
    re.IGNORECASE,
)
_CQ_SUFFIX = re.compile(r"[ _](c[qtp]|\(c[qtp]\))$", re.IGNORECASE)
_STATISTICS = {*map(columns.key, SUMMARIES), "sd", "min", "max", "globalmean"}
# Columns about a row that may hold numbers, and yet are no Cq values.
_ANNOTATIONS = {
    *(name for role in ("sample", "target", "well", "plate") for name in columns.NAMES[role]),
    *("", "no", "index", "row", "id", "group", "class", "batch", "run", "age", "replicate"),
    *_STATISTICS,
}


def read_wide(grid: Grid, is_sample: Knows, is_target: Knows) -> Wells:
    grid = take_rows(grid, data_rows(grid))
    refuse_overflow(grid)
    header = [name.strip(SPACES) for name in grid.header]
    named = columns.places(header, "sample") + columns.places(header, "target")
    label = (
        named[0] if named else next((p for p, c in enumerate(grid.columns) if filled(c).any()), 0)
    )
    names = strip(grid.columns[label]).fill_null("")
    derived = values.each(names, lambda name: columns.key(name) in _STATISTICS).astype(bool)
    grid = take_rows(grid, np.flatnonzero(~derived))
    cells = {p: strip(column).fill_null("") for p, column in enumerate(grid.columns)}
    side = cells.pop(label)
    kept, notes = _cq_columns(grid, header, cells, label)
    if derived.any():
        notes.append(
            f"Rows not read as Cq values: {', '.join(names.filter(derived).to_pylist()[:20])}."
        )
    if len(kept) * len(side) > MAX_CELLS:
        raise Refusal(
            f"The table has more than {MAX_CELLS:,} Cq cells. Split it into several files."
        )
    top = pa.array([_CQ_SUFFIX.sub("", header[place]) for place in kept])
    by_row = _samples_are_rows(
        header[label], side.to_pylist(), top.to_pylist(), is_sample, is_target
    )

    row, place = np.divmod(np.arange(len(side) * len(kept)), len(kept))
    raw = pa.concat_arrays([cells[p] for p in kept]).take(place * len(side) + row)
    lines = grid.lines[row]
    cq = values.cq_values(raw, lines, lambda i: header[kept[place[i]]])
    nameless = pd.DataFrame({"line": grid.lines[values.mask(pc.equal(side, ""))]})
    refuse_rows(nameless, "This row has no name. Name it, or delete it.")
    sample, target = (side.take(row), top.take(place))[:: 1 if by_row else -1]
    omitted, said = values.empty_cells(raw, row, place)
    frame = new_frame(
        {
            "plate": "",
            "well": "",
            "sample": sample.to_pandas(),
            "target": target.to_pandas(),
            "task": values.each(sample, values.task),
            "cq": cq,
            "raw": raw.to_pandas(),
            "omitted": omitted,
            "line": lines,
        }
    )
    layout = f"wide table, samples in {'rows' if by_row else 'columns'}"
    return Wells(layout, frame, (*notes, *said))


def _cq_columns(
    grid: Grid, header: list[str], cells: dict[int, pa.Array], label: int
) -> tuple[list[int], list[str]]:
    """The columns of Cq values, and a note on those that hold something else."""
    kept, other = [], []
    for place, column in cells.items():
        has_cq = (~np.isnan(values.numbers(column)) | values.says_no_cq(column)).any()
        empty = not filled(column).any()
        if has_cq and not header[place] and place > label:
            message = f"Column {place + 1} has Cq values but no name. Name it, or delete it."
            raise Refusal([Problem(message, grid.header_line)])
        if (has_cq or empty) and columns.key(header[place]) not in _ANNOTATIONS:
            kept.append(place)
        elif header[place]:
            other.append(header[place][:40])
    if not any(filled(cells[place]).any() for place in kept):
        raise Refusal(
            "There are no Cq values here. Export the results from the instrument's software, or "
            "make a table with the columns Sample, Target and Cq."
        )
    return kept, [f"Columns not read as Cq values: {', '.join(other[:20])}."] if other else []


def _samples_are_rows(
    corner: str, side: Sequence[str], top: Sequence[str], is_sample: Knows, is_target: Knows
) -> bool:
    """The corner comes last: "Sample" there can name the row beside it or the column below."""

    def lean(test: Callable[[str], object]) -> int:
        """1 if the test holds only down the side, -1 if only along the top."""
        return any(map(test, set(side))) - any(map(test, set(top)))

    for evidence in (lean(is_sample) - lean(is_target), -lean(_TARGET.search)):
        if evidence:
            return evidence > 0
    if columns.places([corner], "sample") or columns.places([corner], "target"):
        return bool(columns.places([corner], "sample"))
    raise Refusal(
        "It is not clear whether the samples are the rows or the columns. Above the names of the "
        'rows, write "Sample" if they are samples, or "Target" if they are targets.'
    )
