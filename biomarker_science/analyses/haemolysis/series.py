"""A dilution series from a table with a row per measurement of a tube."""

from dataclasses import dataclass

import pandas as pd

from biomarker_science.analyses import columns, filters
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.haemolysis.cells import BLANKS, cq_of, decimals
from biomarker_science.analyses.settings.haemolysis import HaemolysisSettings
from biomarker_science.qpcr import haemolysis
from biomarker_science.qpcr.names import key
from biomarker_science.refusal import Refusal

PERCENT = [
    start + end
    for start in ("red cells", "rbc", "haemolysis", "hemolysis", "contamination")
    for end in (" percent", "")
] + ["percent", "percentage", "percent red cells", "percent rbc"]
NOT_MIRNAS = [
    *columns.PARTICIPANT_COLUMNS,
    *("sample name", "tube", "replicate", "plate", "well", "date", "note", "notes", "comment"),
    *("comments", "remark", "remarks", "operator"),
    *haemolysis.LABELS,
]
MOST_LEVELS, MOST_MIRNAS, MOST_ROWS = 24, 2500, 1000


@dataclass(frozen=True)
class Series:
    """`cq` and `undetected` have a column per miRNA; `indexes` one per haemolysis index."""

    data: Dataset
    percent: pd.Series
    cq: pd.DataFrame
    undetected: pd.DataFrame
    indexes: pd.DataFrame


def percent_column(data: Dataset, setting: str | None) -> str | None:
    if setting:
        return columns.column(data, setting, "percent")
    return columns.first_column(data, *PERCENT)


def _percentages(data: Dataset, name: str) -> pd.Series:
    text = columns.texts(data.table[name])
    percent = decimals(text.str.rstrip("% "))
    wrong = text[~percent.between(0, 100)]
    columns.refuse_cells(data, name, wrong, "Write the percent of red cells, from 0 to 100.")
    if not (percent == 0).any() or not (percent > 0).any():
        message = "A series needs a clean tube, at 0, and at least one with red cells."
        raise Refusal(message, field=data.label(name))
    if percent.nunique() > MOST_LEVELS:
        message = f"There are {percent.nunique()} percentages, and the limit is {MOST_LEVELS}."
        raise Refusal(message, field=data.label(name))
    return percent


def _absorbance(data: Dataset, name: str) -> pd.Series:
    text = columns.texts(data.table[name])
    values = decimals(text)
    wrong = ~values.between(-1, 100) & ~text.str.lower().isin({*BLANKS, "-"})
    columns.refuse_cells(data, name, text[wrong], "This is not an absorbance.")
    return values


def _require_one_plasma(data: Dataset, settings: HaemolysisSettings) -> None:
    donor = settings.participant or columns.first_column(data, *columns.PERSON_COLUMNS)
    if donor and columns.groups(data.table[columns.column(data, donor)]).nunique() > 1:
        raise Refusal(
            "A series is made from one plasma or pool. Analyse each donor's rows by themselves.",
            field=data.label(donor),
        )


def read(data: Dataset, settings: HaemolysisSettings) -> Series:
    data = filters.filtered(data, settings.where)
    if len(data.table) > MOST_ROWS or data.table.shape[1] > MOST_MIRNAS:
        raise Refusal(f"A series has at most {MOST_ROWS:,} rows and {MOST_MIRNAS:,} columns.")
    if not (given := percent_column(data, settings.percent)):
        raise Refusal('Add a column "percent" with the percent of red cells in each tube.')
    _require_one_plasma(data, settings)
    percent = _percentages(data, given)
    found = zip(haemolysis.ABSORBANCES, columns.matches(data, haemolysis.ABSORBANCES), strict=True)
    absorbances = {name: column for name, column in found if column}
    filtered = [filters.parse(text).column for text in settings.where]
    others = columns.present(data, [given, *NOT_MIRNAS, *filtered, settings.participant or given])
    read: dict[str, tuple[pd.Series, pd.Series]] = {}
    spelled: dict[str, str] = {}
    for column in data.table.columns.difference([*others, *absorbances.values()], sort=False):
        if column.endswith(("_qualifier", "_reason")):
            continue
        label = data.label(column)
        if spelled.setdefault(key(label), label) != label:
            message = f'This is the same miRNA as "{spelled[key(label)]}". Give replicates rows.'
            raise Refusal(message, field=label)
        read[label] = cq_of(data, column, settings.detection_limit)
    if not read and not absorbances:
        raise Refusal("Add a column of Cq values for each miRNA, or absorbances such as A414.")
    cq, undetected = (
        pd.DataFrame({name: pair[part] for name, pair in read.items()}, percent.index)
        for part in (0, 1)
    )
    measured = pd.DataFrame(
        {name: _absorbance(data, column) for name, column in absorbances.items()}, percent.index
    )
    indexes = pd.DataFrame(
        [haemolysis.absorbance_indexes(dict(row)) for _, row in measured.iterrows()],
        percent.index,
    )
    pair = [spelled.get(key(name)) for name in (settings.steady_mirna, settings.red_cell_mirna)]
    if all(pair):
        exact = cq[pair].mask(undetected[pair])
        indexes["mir_difference"] = exact.iloc[:, 0] - exact.iloc[:, 1]
    return Series(data, percent, cq, undetected, indexes)
