"""Who was studied, by outcome group: a paper's first table."""

from collections.abc import Iterator, Mapping

import pandas as pd

from biomarker_science.report.model import NO_VALUE, Cell, Column, Table

LEVELS_SHOWN = 12


def _share(n: int, of: int) -> str:
    if not of:
        return NO_VALUE
    percent = f"{n / of:.0%}"
    # Never rounded to none or all.
    edge = {"0%": "<1%", "100%": ">99%"}.get(percent, percent)
    return f"{n:,} ({edge if 0 < n < of else percent})"


def _middle(values: pd.Series) -> str:
    if values.empty:
        return NO_VALUE
    low, median, high = (
        f"{q:z.0f}" if abs(q) >= 100 else f"{q:z.3g}" for q in values.quantile([0.25, 0.5, 0.75])
    )
    return f"{median} ({low} to {high})"


def _lines(whole: pd.Series, groups: list[pd.Series]) -> Iterator[list[Cell]]:
    known = [values.dropna() for values in groups]
    if pd.api.types.is_numeric_dtype(whole):
        yield ["Median (quartiles)", *map(_middle, known)]
    else:
        levels = list(
            whole.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
        )
        cut = len(levels) if len(levels) <= LEVELS_SHOWN else LEVELS_SHOWN - 1
        pooled = {level: [level] for level in sorted(levels[:cut])}
        if rest := levels[cut:]:
            pooled[f"{len(rest):,} others"] = rest
        for name, among in pooled.items():
            yield [name, *(_share(int(values.isin(among).sum()), len(values)) for values in known)]
    if whole.hasnans:
        yield ["Not recorded", *(f"{values.isna().sum():,}" for values in groups)]


def table(people: pd.DataFrame, group: pd.Series, labels: Mapping[str, str], note: str) -> Table:
    """`people` has a row a participant, and `labels` names its columns of numbers or of text.

    `group` is categorical, in the order of the table's columns.
    """
    chosen = [(str(name), group == name) for name in group.cat.categories if (group == name).any()]
    chosen.append(("All", group.notna()))
    rows: list[list[Cell]] = [["Participants", "", *(int(rows.sum()) for _, rows in chosen)]]
    for name, label in labels.items():
        if people[name].notna().any():
            lines = _lines(people[name], [people.loc[rows, name] for _, rows in chosen])
            rows += [[label if first == 0 else "", *line] for first, line in enumerate(lines)]
    return Table(
        title="Participants by outcome group",
        note=f"{note} Percentages are of those for whom it is recorded.",
        columns=[
            Column(title="Characteristic"),
            Column(title="Level"),
            *(Column(title=name, format="count") for name, _ in chosen),
        ],
        rows=rows,
    )
