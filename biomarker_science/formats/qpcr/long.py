"""Tables with a row for each well and target, as every instrument writes them."""

from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biomarker_science.formats.grid import Grid, filled, strip
from biomarker_science.formats.qpcr import columns, values
from biomarker_science.formats.qpcr.sections import result_rows
from biomarker_science.formats.qpcr.wells import (
    DOUBTED,
    NO_AMPLIFICATION,
    Wells,
    new_frame,
    refuse_rows,
)
from biomarker_science.formats.table import BOOLEANS, refuse_overflow
from biomarker_science.refusal import Problem, Refusal

_FLAGS = BOOLEANS | {"wahr": True, "falsch": False, "vrai": True, "faux": False, "x": True}
_YES = "^(true|y|yes)$"
# By column, the cells that give each verdict. The first verdict outweighs the second.
_VERDICTS = {
    NO_AMPLIFICATION: {"ampstatus": "^no[ _]?amp$", "noamp": _YES},
    DOUBTED: {
        "flag": f"^flagged$|{_YES}",
        "ampstatus": "^inconclusive$",
        **dict.fromkeys(["cqconf", "noamp", "expfail", "badrox"], _YES),
        "status": "uncertain|late cp",
    },
}
_MEANINGS = {
    NO_AMPLIFICATION: 'Wells with a Cq that did not amplify, by the column "{}" ({:,}), count as '
    "not detected",
    DOUBTED: 'Wells with a Cq that the column "{}" casts doubt on ({:,}) are used, and flag a '
    "sample's target for review",
}
WELLS_SHOWN = 12


def is_long(header: list[str]) -> bool:
    return bool(
        columns.cq_places(header)
        and (columns.places(header, "target") or columns.places(header, "well"))
    )


def read_long(grid: Grid) -> Wells:
    layout, cq_places = columns.layout(grid.header), columns.cq_places(grid.header)
    if len(cq_places) > 1 and not columns.is_replicate(grid.header[cq_places[0]]):
        message = "More than one column could be the Cq. Keep one, or number them Cq 1, Cq 2."
        raise Refusal([Problem(message, grid.header_line)])
    grid, parts = result_rows(grid, cq_places[0])
    refuse_overflow(grid)
    # LightCycler's samples are under "Name", which elsewhere could be anything.
    sample = _column(grid, "sample", also="name")
    well, notes = _wells(grid)
    target, said = _targets(grid)
    notes += said
    shared = {
        "plate": _column(grid, "plate").to_pandas(),
        "well": well,
        "sample": sample.to_pandas(),
        "target": target,
        "task": values.tasks(_column(grid, "task"), sample),
        "line": grid.lines,
    }
    omitted = _flags(grid, "omit", empty=False) | ~_flags(grid, "include", empty=True)
    frames = []
    for place in cq_places:
        raw = strip(grid.columns[place]).fill_null("")
        cq = _cq(raw, grid, place, layout)
        frames.append(new_frame(shared | {"cq": cq, "raw": raw.to_pandas(), "omitted": omitted}))
    # A replicate's column with nothing in it was not run.
    frames = [frame for frame in frames if (frame["raw"] != "").any()] or frames[:1]
    verdicts, said = _verdicts(grid, frames, layout)
    frames, notes = [frame.assign(verdict=verdicts) for frame in frames], notes + said
    if len(cq_places) == 1:
        frame = _told_apart(frames[0], parts)
    else:
        frame = pd.concat(frames).sort_values("line", kind="stable", ignore_index=True)
        frame["well"] = ""
    frame = _named(frame, holes=grid.lines[filled(_column(grid, "well"))])
    if layout != "LightCycler":
        named = (frame["target"] != "") | bool((frame["target"] == "").all())
        asked = np.flatnonzero(named & ~frame["omitted"])
        unmeasured, said = values.empty_cells(
            pa.array(frame["raw"].iloc[asked].tolist(), pa.string())
        )
        frame.loc[asked[unmeasured], "omitted"] = True
        notes += said
    return Wells(layout, frame, tuple(notes))


def _column(grid: Grid, role: str, also: str = "") -> pa.Array:
    """The likeliest column for a role that holds anything, or else empty cells."""
    found = columns.places(grid.header, role)
    if also and not found:
        found = [place for place, name in enumerate(grid.header) if columns.key(name) == also]
    for place in found:
        if [columns.key(name) for name in grid.header].count(columns.key(grid.header[place])) > 1:
            message = "Two columns have this name. Rename or delete one."
            raise Refusal([Problem(message, grid.header_line, None, grid.header[place])])
        cells = strip(grid.columns[place]).fill_null("")
        if pc.max(pc.binary_length(cells)).as_py():
            return cells
    return pa.repeat("", len(grid.lines))


def _targets(grid: Grid) -> tuple[pd.Series, list[str]]:
    """An OpenArray has two assays for some miRNAs. They are not replicates of each other."""
    names = _column(grid, "target").to_pandas()
    if not columns.places(grid.header, "assay"):
        return names, []
    numbers = _column(grid, "assay").to_pandas().str.replace(r"_.*", "", regex=True)
    if not (shared := numbers.groupby(names).transform("nunique") > 1).any():
        return names, []
    apart = names.mask(shared, names + " (assay " + numbers + ")")
    note = (
        f"Targets with more than one assay ({names[shared].nunique():,}) are kept apart, under "
        f'names such as "{apart[shared].iloc[0][:80]}".'
    )
    return apart, [note]


def _says(grid: Grid, place: int, pattern: str) -> np.ndarray:
    cells = strip(grid.columns[place]).fill_null("")
    return values.mask(pc.match_substring_regex(cells, pattern, ignore_case=True))


def _verdicts(grid: Grid, frames: list[pd.DataFrame], layout: str) -> tuple[pd.Series, list[str]]:
    """What the software says of each row's Cq, and notes that name the wells."""
    frame = frames[0]
    verdicts, notes = pd.Series("", frame.index, "str"), []
    counted = np.any([own["cq"].notna() for own in frames], axis=0) & ~frame["omitted"]
    # Where the software contradicts itself, a person decides.
    rose = np.zeros(len(frame), bool)
    for place, header in enumerate(grid.header):
        if columns.key(header) == "ampstatus":
            rose |= _says(grid, place, "^amp$")
    for (verdict, words), (place, header) in product(_VERDICTS.items(), enumerate(grid.header)):
        name = columns.key(header)
        if name not in words or (name == "status" and layout != "LightCycler"):
            continue
        said = _says(grid, place, words[name]) & ~(rose & (verdict == NO_AMPLIFICATION))
        if len(rows := frame[counted & said & (verdicts == "")]):
            verdicts[rows.index] = verdict
            wells = rows["well"].where(rows["well"] != "", "line " + rows["line"].astype(str))
            notes.append(
                f"{_MEANINGS[verdict].format(header.strip(), len(rows))}: "
                f"{', '.join(wells[:WELLS_SHOWN])}{' and more' * (len(rows) > WELLS_SHOWN)}."
            )
    return verdicts, notes


def _cq(raw: pa.Array, grid: Grid, place: int, layout: str) -> np.ndarray:
    if layout == "LightCycler":
        # Its software writes 0 for no call as well.
        raw = pc.if_else(values.numbers(raw) == 0, "", raw)
    cq = values.cq_values(raw, grid.lines, lambda _: grid.header[place].strip())
    if columns.key(grid.header[place]) == "cycle" and not np.nansum(cq % 1):
        message = '"Cycle" holds whole numbers, as in a curve. If they are Cq values, name it "Cq".'
        raise Refusal([Problem(message, grid.header_line)])
    return cq


def _refuse_cells(grid: Grid, cells: pa.Array, bad: np.ndarray, message: str) -> None:
    rows = pd.DataFrame({"line": grid.lines[bad], "cell": cells.filter(bad).to_pandas()})
    refuse_rows(rows, message, "cell")


def _wells(grid: Grid) -> tuple[np.ndarray, list[str]]:
    cells = _column(grid, "well")
    names, numbers = values.each(cells, values.well_name), values.each(cells, values.well_number)
    numbered = numbers > 0
    message = "This is not a well. Write it like A1, up to P24, or delete the row."
    _refuse_cells(grid, cells, pd.isna(names) & ~numbered, message)
    if not numbered.any():
        return names, []
    width = 24 if numbers.max() > 96 else 12
    by_number = values.each(cells, lambda t: values.numbered_well(values.well_number(t), width))
    note = f"Wells are numbered, and were laid out in rows of {width}."
    return np.where(numbered, by_number, names), [note]


def _flags(grid: Grid, role: str, *, empty: bool) -> np.ndarray:
    cells = _column(grid, role)
    flags = values.each(cells, lambda text: _FLAGS.get(text.lower()) if text else empty)
    message = "Whether to omit this well is not clear. Write true or false, or leave it empty."
    _refuse_cells(grid, cells, pd.isna(flags), message)
    return flags.astype(bool)


def _told_apart(frame: pd.DataFrame, parts: np.ndarray) -> pd.DataFrame:
    """Joined exports that use the same wells are plates of their own. No result comes twice."""
    placed = (frame["well"] != "") & (frame["target"] != "")
    if parts.any() and (frame["plate"] == "").all():
        uses = frame[["well"]].assign(part=parts)[frame["well"] != ""].drop_duplicates()
        if uses["well"].duplicated().any():
            frame["plate"] = pd.Series(parts + 1).astype("str")
    twice = placed & frame.duplicated(["plate", "well", "sample", "target"])
    message = (
        "This well has the same sample and target in an earlier row. Delete one, or add a Plate "
        "column if they are from two plates."
    )
    refuse_rows(frame[twice], message, "well")
    return frame


def _named(frame: pd.DataFrame, *, holes: np.ndarray) -> pd.DataFrame:
    """With no well to look up in a plate map, a row must name its sample and target."""
    loose = frame["well"] == ""
    if not loose.any():
        return frame
    lacking = (frame["target"] == "") | ((frame["sample"] == "") & (frame["task"] == "sample"))
    unused = (frame["target"] == "") & (frame["sample"] == "") & frame["cq"].isna()
    rows = frame[loose & lacking & ~unused].drop_duplicates("line")
    refuse_rows(rows, "This row lacks its sample or its target. Fill it in, or delete the row.")
    # Such a row is a remark, unless its line is among the `holes` that an OpenArray left empty.
    remarks = loose & unused & ~frame["line"].isin(holes)
    return new_frame(frame[~remarks].reset_index(drop=True))
