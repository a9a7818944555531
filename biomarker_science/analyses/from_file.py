"""A dataset from a CSV file or a workbook."""

from collections.abc import Mapping, Sequence
from itertools import chain

import pandas as pd

from biomarker_science.analyses import filters
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.file_columns import with_found_types
from biomarker_science.analyses.registry import Analysis
from biomarker_science.analyses.settings import Settings
from biomarker_science.formats.table import Table, normalize, read_table


def read_dataset(
    content: bytes, name: str, analysis: Analysis, settings: Settings, more: Sequence[str] = ()
) -> Dataset:
    return dataset_of(table_of(content, name, analysis, settings, more), analysis, settings, more)


def _used(analysis: Analysis, settings: Settings, more: Sequence[str]) -> list[list[str]]:
    """The columns that the settings name: as text, as markers, as numbers and as dates."""
    where = [filters.parse(text) for text in settings.where]
    numeric = [f.column for f in where if f.comparison in filters.ORDERINGS and not f.day]
    dated = [f.column for f in where if f.day]
    if analysis.shape != "samples":
        return [["sample", "lab", "result"], [], numeric, dated]
    dated += _chosen(settings, "dates", hint="holds")
    return [_chosen(settings, "column"), [*_chosen(settings, "marker"), *more], numeric, dated]


def table_of(
    content: bytes, name: str, analysis: Analysis, settings: Settings, more: Sequence[str]
) -> Table:
    return read_table(content, name, expected=list(chain(*_used(analysis, settings, more))))


def dataset_of(
    table: Table,
    analysis: Analysis,
    settings: Settings,
    more: Sequence[str],
    ready: Mapping[str, pd.Series] | None = None,
) -> Dataset:
    """Only the columns that the settings use as numbers or dates are typed, and `more` markers.

    The rest stay as written, so that the IDs 007 and 7 remain two people. Those in `ready` have
    been typed elsewhere.
    """
    _, markers, numeric, dated = _used(analysis, settings, more)
    frame, ready = table.frame.copy(), ready or {}
    for names, typed in ((numeric, table.numbers), (dated, table.dates)):
        for column in names:
            # The analysis refuses an absent one, naming the setting.
            if column in table and normalize(column) not in ready:
                frame[normalize(column) or column] = typed(column)
    found = dict.fromkeys(normalize(marker) or marker for marker in markers if marker in table)
    frame = with_found_types(frame, table, settings, [name for name in found if name not in ready])
    if ready:
        rest = frame.drop(columns=list(ready), errors="ignore")
        frame = pd.concat([rest, pd.DataFrame(ready)], axis=1)
    return Dataset(frame, labels=dict(zip(table.columns, table.headers, strict=True)))


def _chosen(settings: Settings, choose: str, hint: str = "choose") -> list[str]:
    names: list[str] = []
    for name, field in type(settings).model_fields.items():
        hints = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
        if hints.get(hint) == choose and (value := getattr(settings, name)):
            names += value if isinstance(value, list) else [value]
    return names
