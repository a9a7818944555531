"""qPCR exports and tables of Cq values, known by their content."""

from biomarker_science.formats.archive import rdml_member
from biomarker_science.formats.delimited import decoded
from biomarker_science.formats.grid import Grid
from biomarker_science.formats.qpcr import columns, rdml
from biomarker_science.formats.qpcr.long import is_long, read_long
from biomarker_science.formats.qpcr.plate_map import (
    PlateMap,
    is_plate_map,
    lay_over,
    read_plate_map,
)
from biomarker_science.formats.qpcr.sections import refuse_cut_text, text_grid
from biomarker_science.formats.qpcr.wells import Wells
from biomarker_science.formats.qpcr.wide import Knows, read_wide
from biomarker_science.formats.safe_xml import is_xml
from biomarker_science.formats.spreadsheet import is_workbook, read_workbook
from biomarker_science.formats.table import naming

__all__ = ["PlateMap", "Wells", "is_plate_map", "lay_over", "read", "read_plate_map"]


def _unknown(name: str) -> bool:
    return False


def read(
    data: bytes, name: str, *, is_sample: Knows = _unknown, is_target: Knows = _unknown
) -> Wells:
    """`name` is for messages. The two tests of a name tell which way round a matrix lies."""
    with naming(name):
        if member := rdml_member(data):
            rdml.check_size(member.size)
            return rdml.read_rdml(b"".join(member.pieces()))
        if is_xml(data):
            return rdml.read_rdml(data)
        text = None if is_workbook(data) else decoded(data).encode()

        def grid_by(expected: set[str]) -> Grid:
            if text is None:
                return read_workbook(data, expected, "Results")
            return text_grid(text, expected)

        grid = grid_by(columns.EXPECTED)
        if is_long(grid.header):
            wells = read_long(grid)
        else:
            columns.refuse_other_exports(grid.header, grid.header_line)
            # A matrix has no fixed names, and a title above it may hold one of a long table's.
            grid = grid_by(set())
            columns.refuse_other_exports(grid.header, grid.header_line)
            wells = read_wide(grid, is_sample, is_target)
        if text is not None:
            refuse_cut_text(text, grid, int(wells.frame["line"].iloc[-1]))
        return wells
