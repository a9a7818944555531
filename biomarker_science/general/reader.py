"""A lab's table of results, long or wide, as readings and their wells.

A reading is one sample's wells for one analyte on one plate. So a code that stands twice in a
table has replicates, and one that comes again on another plate or in another file has a rerun.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from biomarker_science.assay_kind import STANDARD, RunFile
from biomarker_science.design.codes import valid_codes
from biomarker_science.formats.roles import roles
from biomarker_science.formats.spectrum_columns import first_of
from biomarker_science.formats.table import Table, naming, read_table
from biomarker_science.general import values as v
from biomarker_science.general.layout import CODE, EXPECTED, Layout, find_layout, finder
from biomarker_science.general.settings import GeneralSettings
from biomarker_science.general.wells import read_wells
from biomarker_science.refusal import Problem, Refusal

_STANDARD = re.compile(
    r"((low|mid|medium|high)\W*)?(std|standard|cal|calibrator|qc)(?![a-z]).*", re.IGNORECASE
)


def read_results(data: bytes, name: str, settings: GeneralSettings | None = None) -> RunFile:
    """Without `settings`, values are understood but held against no type or unit."""
    expected = [*EXPECTED, *(a.label for a in settings.analytes)] if settings else EXPECTED
    return from_table(read_table(data, name, expected=expected), settings)


def holds_results(table: Table) -> bool:
    """Whether a table of unknown purpose is a lab's: codes, and some values beside them."""
    if not first_of(table, CODE[:2]):
        return False
    try:
        layout = find_layout(table, None)
    except Refusal:
        return False
    sources = (layout if layout.analyte else _without_text(table, layout)).sources
    return bool(len(table.values(*(source.header for source in sources))))


def from_table(table: Table, settings: GeneralSettings | None = None) -> RunFile:
    with naming(table.name):
        layout = find_layout(table, list(settings.by_name) if settings else None)
        if not settings and not layout.analyte:
            layout = _without_text(table, layout)
        table.text_columns |= {table.columns[table.headers.index(layout.code)]}
        wells = _wells(table, layout, settings)
    # A code's wells belong together however it is spelled, and whatever is written around it.
    which, names = pd.factorize(wells["name"])
    samples = np.array([sample_of(name) for name in names.tolist()], dtype=object)[which]
    wells["reading"] = wells.groupby([samples, "analyte", "plate"], sort=False).ngroup()
    first = wells.drop_duplicates("reading", ignore_index=True)
    readings = first[["name", "plate", "line"]].assign(
        source="", group=first["analyte"], role=_roles(first["name"].tolist())
    )
    arrays = wells[["reading", "analyte", "plate", "well", "word", "sign", "value"]]
    summary = {"samples": len(set(samples)), **summary_of(wells), "unread": layout.unread(table)}
    shape = "Table, a row per value" if layout.analyte else "Table, a column per analyte"
    return RunFile(shape, readings, arrays, summary)


def _without_text(table: Table, layout: Layout) -> Layout:
    """Columns that are mostly dates or remarks are no analytes."""

    def has_results(header: str) -> bool:
        texts = table.cells(header).distinct[0][:200]
        return 2 * sum(v.understand(text).word != v.UNKNOWN for text in texts) >= len(texts)

    return replace(layout, sources=[s for s in layout.sources if has_results(s.header)])


def _wells(table: Table, layout: Layout, settings: GeneralSettings | None) -> pd.DataFrame:
    """A row per filled value cell, in the file's order."""
    cells = table.cells(*(source.header for source in layout.sources))
    if not len(cells):
        raise Refusal("The table has no values yet. Fill them in, and upload it again.")

    def beside(column: str | None, rows: np.ndarray = cells.row) -> np.ndarray:
        if column is None:
            return np.full(len(rows), "", dtype=object)
        return table.text(column).take(rows).to_numpy(zero_copy_only=False)

    def of_source(field: str) -> np.ndarray:
        return np.array([getattr(s, field) for s in layout.sources], dtype=object)[cells.column]

    def beside_source(field: str) -> np.ndarray:
        own = (cells.row[cells.column == at] for at in range(len(layout.sources)))
        columns = (getattr(source, field) for source in layout.sources)
        return np.concatenate(list(map(beside, columns, own)))

    about = pd.DataFrame(
        {
            "line": table.lines[cells.row],
            "name": beside(layout.code),
            "analyte": beside(layout.analyte) if layout.analyte else of_source("analyte"),
            "plate": beside(layout.plate),
            "well": beside(layout.well),
            "header_unit": of_source("unit"),
            "unit": beside_source("unit_column"),
            "qualifier": beside_source("qualifier_column"),
        }
    )
    if lacking := [
        Problem(f"This row has a value but no {what}. Fill it in, or delete the row.", line, column)
        for field, what, column in (
            ("name", "code", layout.code),
            ("analyte", "analyte", layout.analyte),
        )
        for line in about.loc[about[field] == "", "line"].unique().tolist()
    ]:
        raise Refusal(lacking)

    analytes = settings.by_name if settings else {}
    find, written = finder(list(analytes)), about["analyte"].unique().tolist()
    about["analyte"] = about["analyte"].map({name: find(name) or name for name in written})
    ours = about["analyte"].isin(analytes).to_numpy() | (not settings)
    if not ours.any():
        raise Refusal(
            f"The table names {', '.join(written[:8])}, but the assay's analytes are "
            f"{', '.join(list(analytes)[:8])}. Use those names.",
            field=layout.analyte,
        )
    read = read_wells(table, cells.where(ours), about[ours].reset_index(drop=True), analytes)
    # Other analytes stay as readings, so that a misspelt one is not dropped unseen.
    wells = about.join(read.set_axis(about.index[ours]))
    wells = wells.fillna({"word": v.UNKNOWN, "sign": "", "converted": False})
    if (wells := wells[wells["word"] != v.DASH]).empty:
        raise Refusal("The table has no values yet. Fill them in, and upload it again.")
    return wells.sort_values("line", kind="stable", ignore_index=True)


def sample_of(name: str) -> str:
    codes = valid_codes(name.upper())
    return codes.pop() if len(codes) == 1 else name


def _roles(names: Sequence[str]) -> np.ndarray:
    found = roles(pa.array(names, pa.string()), pa.array([""] * len(names)))
    found[[bool(_STANDARD.fullmatch(name)) for name in names] & (found == "sample")] = STANDARD
    return found


def summary_of(wells: pd.DataFrame) -> dict[str, Any]:
    words, exact = wells["word"].value_counts(), wells.loc[wells["sign"] == "", "value"]
    return {
        "analytes": int(wells["analyte"].nunique()),
        "values": len(wells),
        "replicated": int((wells["reading"].value_counts() > 1).sum()),
        "below": int(wells["sign"].isin(["<", "≤"]).sum()),
        "above": int(wells["sign"].isin([">", "≥"]).sum()),
        **{w: int(words.get(w, 0)) for w in (v.POSITIVE, v.NEGATIVE, v.EQUIVOCAL, v.INVALID)},
        "converted": int(wells["converted"].sum()),
        "value_sum": float(f"{exact.sum():.12g}"),
    }


def remarks(summary: dict[str, Any]) -> list[str]:
    """What a person should know of a table before confirming it."""
    counted = {
        "replicated": "Results from replicate wells, which are combined",
        "converted": "Values converted to the assay's unit",
        "below": "Values below a bound",
        "above": "Values above a bound",
        v.EQUIVOCAL: "Equivocal readings",
        v.INVALID: "Invalid readings",
    }
    said = [f"{words}: {summary[key]:,}." for key, words in counted.items() if summary[key]]
    if unread := summary["unread"]:
        said.append(f"Columns that are not read: {', '.join(unread[:20])}.")
    return said
