"""A dataset from a CSV file or a workbook."""

from collections.abc import Sequence

from biomarker_science.analyses import filters
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.file_columns import with_found_types
from biomarker_science.analyses.registry import Analysis
from biomarker_science.analyses.settings import Settings
from biomarker_science.formats.table import normalize, read_table


def read_dataset(
    content: bytes, name: str, analysis: Analysis, settings: Settings, more: Sequence[str] = ()
) -> Dataset:
    """Only the columns that the settings use as numbers or dates are typed, and `more` markers.

    The rest stay as written, so that the IDs 007 and 7 remain two people.
    """
    where = [filters.parse(text) for text in settings.where]
    numeric = [f.column for f in where if f.comparison in filters.ORDERINGS and not f.day]
    dated = [f.column for f in where if f.day]
    if analysis.shape == "samples":
        markers = [*_chosen(settings, "marker"), *more]
        dated += _chosen(settings, "dates", hint="holds")
        named = _chosen(settings, "column")
    else:
        markers = []
        named = ["sample", "lab", "result"]

    table = read_table(content, name, expected=[*named, *markers, *numeric, *dated])
    frame = table.frame.copy()
    for names, typed in ((numeric, table.numbers), (dated, table.dates)):
        for column in names:
            if column in table:  # the analysis refuses an absent one, naming the setting
                frame[normalize(column) or column] = typed(column)
    found = dict.fromkeys(normalize(marker) or marker for marker in markers if marker in table)
    frame = with_found_types(frame, table, settings, list(found))
    return Dataset(frame, labels=dict(zip(table.columns, table.headers, strict=True)))


def _chosen(settings: Settings, choose: str, hint: str = "choose") -> list[str]:
    names: list[str] = []
    for name, field in type(settings).model_fields.items():
        hints = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
        if hints.get(hint) == choose and (value := getattr(settings, name)):
            names += value if isinstance(value, list) else [value]
    return names
