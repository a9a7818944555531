"""The fields to audit, found by their usual names or as named, and typed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from biomarker_science.analyses import columns, handling
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import OutcomeSettings
from biomarker_science.design.fields import Field, Kind
from biomarker_science.refusal import Refusal

USUAL = handling.MEASURED | handling.AGE | handling.NAMED
LARGEST = 1e100  # so that squares stay finite


@dataclass(frozen=True)
class Fields:
    """`values` has a typed column for each field. `unread` are usual ones with unreadable cells."""

    found: list[Field]
    values: pd.DataFrame
    unread: list[str]


def read(
    data: Dataset,
    settings: OutcomeSettings,
    named: Sequence[str] = (),
    categories: Sequence[str] = (),
    besides: Collection[str] = (),
) -> Fields:
    """A usual field among `besides` is left out: age, say, when it is the marker."""
    outcome = columns.column(data, settings.outcome, "outcome")
    usual = {label: handling.fullest(data, names) for label, names in USUAL.items()}
    usual["Site"] = handling.site_column(data, settings.site)
    labels = {name: label for label, name in usual.items() if name}
    forced = columns.each(data, categories, "categories")
    asked = [*columns.each(data, named, "fields"), *forced]
    if clash := {outcome, *besides} & {*asked}:
        message = f'"{data.label(min(clash))}" is the outcome or the score, so it is not a field.'
        raise Refusal(message, field="fields")
    by_default = [] if named else [n for n in labels if n != outcome and n not in besides]

    found, values, unread = [], {}, []
    for name in dict.fromkeys([*by_default, *asked]):
        label = labels.get(name) or data.label(name)
        cells = _without_placeholders(data.table[name])
        if name not in asked and cells.isna().all():
            continue
        kind, typed = _typed(cells, is_category=name in forced or label in handling.NAMED)
        if (stray := typed.isna() & cells.notna()).any():
            if name in asked:
                columns.refuse_cells(
                    data, name, columns.texts(cells[stray]), f"This is not a {kind}."
                )
            row, cell = next(iter(cells[stray].items()))
            unread.append(f'{data.label(name)} ("{cell}" in row {row} is not a {kind})')
        else:
            found.append(Field(name, label, kind))
            values[name] = typed
    return Fields(found, pd.DataFrame(values, data.table.index), unread)


def _without_placeholders(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind in "fiuM":
        return cells
    keys = {cell: columns.key(str(cell)) for cell in cells.dropna().unique()}
    blank = columns.placeholders(keys.values())
    return cells.astype(object).mask(cells.isin([cell for cell in keys if keys[cell] in blank]))


def _typed(cells: pd.Series, *, is_category: bool) -> tuple[Kind, pd.Series]:
    """The kind that most cells have. Those that do not have it become null."""
    if not is_category:
        if columns.numeric_share(cells) > 0.5:
            numbers = pd.to_numeric(cells, errors="coerce").astype(float)
            return "number", numbers.where(numbers.abs() < LARGEST)
        if (dates := handling.moments(cells)).count() > cells.count() / 2:
            return "date", dates
    return "category", columns.groups(cells).mask(cells.isna())
