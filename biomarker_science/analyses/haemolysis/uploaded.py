"""A series from what a lab has: a table with a row per tube, or an instrument's export."""

from dataclasses import replace

import pandas as pd

from biomarker_science.analyses import columns
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.haemolysis.series import percent_column
from biomarker_science.design.codes import valid_codes
from biomarker_science.formats import qpcr
from biomarker_science.formats.margins import HOLDS_UNITS, SUMS_UP
from biomarker_science.formats.table import read_table
from biomarker_science.qpcr.haemolysis import ABSORBANCES
from biomarker_science.qpcr.names import by_key, key
from biomarker_science.refusal import Refusal

File = tuple[bytes, str]
IN_A_NAME = r"(?<![\d.,])(\d*[.,]?\d+)\s*%"
NO_PERCENTAGES = (
    'Add a column "percent" to a table with a row per tube. For an export, name each sample with '
    'its percentage, as in "RBC 0.125%", or add a table of the tubes.'
)


def _table(file: File) -> Dataset:
    table = read_table(*file)
    return Dataset(table.frame, labels=dict(zip(table.columns, table.headers, strict=True)))


def read(file: File, tubes: File | None, percent: str | None) -> Dataset:
    """`tubes` gives the percentage and the absorbances of an export's samples."""
    table, margin = None, None
    try:
        table = _table(file)
    except Refusal as refusal:  # An export need not be a table.
        margin = refusal if refusal.problems[0].message in (HOLDS_UNITS, SUMS_UP) else None
    if table and not tubes and percent_column(table, percent):
        if not columns.first_column(table, "target", "target name", "mirna", "detector"):
            return table
        tubes = file
    try:
        export = qpcr.read(*file)
    except Refusal as refusal:
        raise margin or Refusal(f"{refusal} {NO_PERCENTAGES}", field="file") from None
    wells = export.amplified
    wells = wells[(wells["task"] != "ntc") & ~wells["omitted"]]
    wells = wells[(wells["sample"] != "") & (wells["target"] != "")]
    about = _listed(tubes, percent) if tubes else _named(wells["sample"])
    data = _by_tube(wells, about.rename(columns={"percent": percent or "percent"}))
    # The center reads the report, and a plate may hold study samples too.
    said = [note for note in export.notes if not valid_codes(note.upper())]
    return replace(data, notes=(*said, *data.notes))


def _named(samples: pd.Series) -> pd.DataFrame:
    names = pd.Series(samples.map(columns.key).unique(), dtype=str)
    found = names.str.extract(IN_A_NAME).set_axis(names).dropna()
    return found.set_axis(["percent"], axis=1)


def _listed(tubes: File, percent: str | None) -> pd.DataFrame:
    data = _table(tubes)
    sample = columns.first_column(data, "sample", "sample name", "tube")
    if not (sample and (given := percent_column(data, percent))):
        raise Refusal('This needs the columns "sample" and "percent".', source=tubes[1])
    kept = data.table[[sample, given, *columns.present(data, ABSORBANCES)]]
    kept = kept.assign(**{sample: kept[sample].map(columns.key)}).drop_duplicates()
    twice = kept[sample][kept[sample].duplicated()]
    columns.refuse_cells(data, sample, twice, "This tube is listed twice, with other values.")
    return kept.set_index(sample).rename(columns={given: "percent"})


def _by_tube(wells: pd.DataFrame, about: pd.DataFrame) -> Dataset:
    """The nth wells of a tube's targets make one row."""
    tube = wells["sample"].map(columns.key)
    known = tube.isin(about.index)
    if not known.any():
        raise Refusal(f"No sample has a percentage. {NO_PERCENTAGES}", field="file")
    wells = wells.assign(
        tube=tube,
        target=wells["target"].map(key).map(by_key(wells["target"])),
        cq=wells["cq"].astype(object).fillna("Undetermined"),
    )[known]
    wells["nth"] = wells.groupby(["tube", "target"]).cumcount()
    wide = wells.pivot(index=["tube", "nth"], columns="target", values="cq")
    data = Dataset(wide.droplevel("nth").join(about).reset_index(drop=True))
    if others := tube[~known].nunique():
        return replace(data, notes=(f"Samples passed over for having no percentage: {others:,}.",))
    return data
