"""Plate maps: the sample and target in each well, for exports that do not say."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from biomarker_science.formats.delimited import first_rows
from biomarker_science.formats.grid import SPACES
from biomarker_science.formats.qpcr import columns, values
from biomarker_science.formats.qpcr.wells import Wells, refuse_rows
from biomarker_science.formats.spreadsheet import first_rows_by_sheet, is_workbook
from biomarker_science.formats.table import naming, read_table
from biomarker_science.refusal import Problem, Refusal

MAX_MAP_BYTES = 2 * 2**20
_GRID_ROWS = 300
# A row with this many of the numbers 1 to 12 was meant to head a grid.
_NEARLY_ALL = 9
_ROLES = ("plate", "well", "sample", "target", "task")
_NEITHER = (
    "This is not a plate map. Make a list with the columns Well, Sample and Target, or two grids "
    'with "Sample" and "Target" in their corners.'
)


@dataclass(frozen=True)
class PlateMap:
    """frame: plate ("" for any), well, sample, target, task and line, for each well in use."""

    frame: pd.DataFrame


def read_plate_map(data: bytes, name: str) -> PlateMap:
    with naming(name):
        if len(data) > MAX_MAP_BYTES:
            raise Refusal(f"A plate map is at most {MAX_MAP_BYTES >> 20} MB. Send one a plate.")
        frame = _from_grids(data)
        if frame is None:
            frame = _from_list(data, name)
        frame = frame[(frame[["sample", "target"]] != "").any(axis=1)].reset_index(drop=True)
        if frame.empty:
            raise Refusal("The plate map names no sample or target.")
        wells = frame["well"].map(values.well_name).fillna("")
        refuse_rows(frame[wells == ""], "This is not a well. Write it like A1, up to P24.", "well")
        frame["well"] = wells
        twice = frame[frame.duplicated(["plate", "well"])]
        refuse_rows(twice, "This well is in the map twice. Keep one.", "well")
        frame["task"] = values.tasks(pa.array(list(frame["task"])), pa.array(list(frame["sample"])))
        return PlateMap(frame.astype(dict.fromkeys(_ROLES, "str")))


def is_plate_map(data: bytes) -> bool:
    """By content. A map with a fault in it is still one, so that its own message is shown."""
    with suppress(Refusal):
        if len(data) <= MAX_MAP_BYTES:
            rows = [row for sheet in _sheets(data).values() for row in sheet]
            if any(_is_export_header(row) for row in rows):
                return False
            return any(_is_list_header(row) or _corner(row) is not None for row in rows)
    return False


def lay_over(wells: Wells, plate_map: PlateMap) -> Wells:
    """Name the wells by the map. Those that it leaves out are unused, and are dropped."""
    frame, plan = wells.frame, plate_map.frame
    refuse_rows(frame[frame["well"] == ""], "This row has no well to look up in the plate map.")
    by = ["well"] if plan["plate"].nunique() == 1 else ["plate", "well"]
    if "plate" not in by and frame["plate"].nunique() > 1:
        raise Refusal(
            "The export has several plates and the map has one. Add a Plate column to it."
        )
    both = frame.merge(plan, on=by, how="left", suffixes=("", "_map"))
    mapped = both["line_map"].notna()
    if not mapped.any():
        raise Refusal("No well of the export is in the plate map. Check that it is this plate's.")
    notes = list(wells.notes)
    if lost := both.loc[~mapped & both["cq"].notna(), "well"].tolist():
        shown = ", ".join(lost[:8]) + (", ..." if len(lost) > 8 else "")
        notes.append(
            f"Wells with a Cq that are not in the map ({len(lost):,}) are unused: {shown}."
        )
    absent = plan.merge(frame[by].drop_duplicates(), how="left", indicator=True)
    if count := int((absent["_merge"] == "left_only").sum()):
        notes.append(f"Wells of the map that are not in the export: {count:,}.")
    both = both[mapped].reset_index(drop=True)
    for role in ("sample", "target"):
        given = both[f"{role}_map"]
        # LightCycler's own "Sample 7" names nothing.
        own = both[role].mask(both[role].str.fullmatch(r"Sample \d+"), "")
        clash = (given != "") & (own != "") & (given.str.casefold() != own.str.casefold())
        message = f"The plate map gives this well another {role}. Check that it is this plate's."
        refuse_rows(both[clash], message, "well")
        both[role] = given.where(given != "", own)
    both["task"] = both["task_map"].where(both["task_map"] != "sample", both["task"])
    lacking = (both["target"] == "") | ((both["sample"] == "") & (both["task"] == "sample"))
    refuse_rows(both[lacking], "The plate map lacks this well's sample or target. Add it.", "well")
    refuse_rows(
        both[both.duplicated(["plate", "well", "target"])],
        "This well has several results, and a plate map gives it one target. Name the targets in "
        "the instrument's software, or export each dye by itself.",
        "well",
    )
    return Wells(wells.layout, both[list(frame.columns)], tuple(notes))


def _sheets(data: bytes) -> dict[str, list[list[str]]]:
    if is_workbook(data):
        return first_rows_by_sheet(data, _GRID_ROWS)
    return {"": first_rows(data, _GRID_ROWS)}


def _is_export_header(row: list[str]) -> bool:
    """A Cq column, or one that only an instrument's own table has."""
    marks = {"reporter", "samplecolor", "fluor"}
    return bool(columns.cq_places(row)) or any(columns.key(cell) in marks for cell in row)


def _is_list_header(row: list[str]) -> bool:
    has = {role for role in _ROLES if columns.places(row, role)}
    return {"well", "sample", "target"} <= has or (
        "well" in has and bool(has & {"sample", "target"}) and sum(map(bool, row)) == len(has)
    )


def _from_list(data: bytes, name: str) -> pd.DataFrame:
    table = read_table(data, name, expected=columns.EXPECTED)
    if not _is_list_header(table.headers):
        raise Refusal(_NEITHER)
    found = {role: columns.places(table.headers, role) for role in _ROLES}
    cells = {r: table.text(table.headers[p[0]]).to_pylist() if p else "" for r, p in found.items()}
    return pd.DataFrame(cells | {"line": table.lines})


def _corner(row: list[str]) -> int | None:
    """Where the row letters stand, if this row counts a plate's columns: 1, 2, 3 and so on."""
    numbers = [values.well_number(cell.strip(SPACES)) for cell in row]
    if 1 not in numbers[1:]:
        return None
    corner = numbers.index(1, 1) - 1
    counted = [n for n, cell in zip(numbers, row, strict=True) if cell.strip(SPACES)]
    counted = counted[bool(row[corner].strip(SPACES)) :]
    return corner if len(counted) in (12, 24) and counted == [*range(1, len(counted) + 1)] else None


def _from_grids(data: bytes) -> pd.DataFrame | None:
    found: dict[str, dict[str, object]] = {}
    for sheet, rows in _sheets(data).items():
        for role, well, text, line in _grid_cells(sheet, rows):
            entry = found.setdefault(well, dict.fromkeys(_ROLES, "") | {"well": well, "line": line})
            if entry[role]:
                message = f"An earlier grid gave this well its {role}. Send one map a plate."
                raise Refusal([Problem(message, line, None, well)])
            entry[role] = text
    return pd.DataFrame(list(found.values())) if found else None


def _role(*labels: str) -> str | None:
    roles = ("sample", "target", "task")
    return next((role for label in labels for role in roles if columns.places([label], role)), None)


def _grid_cells(sheet: str, rows: list[list[str]]) -> Iterator[tuple[str, str, str, int]]:
    """Role, well, text and line. A grid is named in its corner, above it, or by its sheet."""
    role, corner, width, title = None, 0, 0, ""
    for line, written in enumerate(rows, 1):
        row = [cell.strip(SPACES) for cell in written]
        if not any(row):
            continue
        letter = row[corner].upper() if corner < len(row) else ""
        if role and len(letter) == 1 and letter in values.ROW_LETTERS:
            for number, text in enumerate(row[corner + 1 :], 1):
                if text and number > width:
                    raise Refusal(
                        [Problem("This cell is outside the grid.", line, None, text[:80])]
                    )
                if text:
                    yield role, f"{letter}{number}", text, line
        elif (place := _corner(row)) is not None:
            corner, width = place, sum(map(bool, row[place + 1 :]))
            if not (role := _role(row[corner], title, sheet)):
                message = 'Say what this grid holds: write "Sample" or "Target" in its corner.'
                raise Refusal([Problem(message, line)])
            title = ""
        elif len(set(map(values.well_number, row)).intersection(range(1, 13))) >= _NEARLY_ALL:
            message = "Number the columns of this grid 1, 2, 3 and so on, up to 12 or 24."
            raise Refusal([Problem(message, line)])
        elif role and sum(map(bool, row)) > 1:
            raise Refusal([Problem("Start this row of the grid with its letter, A to P.", line)])
        else:
            title = next(filter(None, row)).rstrip(":")
