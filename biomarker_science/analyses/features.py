"""The measured columns that an analysis's `features` setting picks, as one matrix."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns, handling
from biomarker_science.analyses.cohort import Cohort
from biomarker_science.analyses.dataset import TRACE, Dataset
from biomarker_science.analyses.settings import OutcomeSettings
from biomarker_science.refusal import Refusal
from biomarker_science.report import Column, Table, display
from biomarker_science.report.measures import counts, listed
from biomarker_science.stats.leakage import giveaways

# These name or describe a row, and are features only on request.
LABELS = (
    *columns.PARTICIPANT_COLUMNS,
    *("visit", "replicate", "lab", "code"),
    *chain(*handling.NAMED.values()),
)
HANDLING = (*chain(*handling.MEASURED.values()), *handling.FROZEN, *handling.ASSAYED)
LISTED = 200
# Time to diagnosis or of follow-up is known only afterwards, and differs by outcome by design.
_UNIT = "(time|day|week|month|year|yr)"
TIME = re.compile(
    rf"t|fu|futime|{_UNIT}s?( ?(to|since|from|before|after|until|point).*| [dmy])?"
    rf"|(?!age |pack ).* (time|{_UNIT}s)|(.* )?(follow ?up|survival)( .*)?"
)


@dataclass(frozen=True)
class Features:
    """`values` has the cohort's rows and a column for each name; NaN where blank.

    `passed_over` are unrequested columns that hold text among their numbers, and `times`
    those named like a time.
    """

    names: list[str]
    labels: list[str]
    values: np.ndarray
    requested: bool = True
    passed_over: Sequence[str] = ()
    times: Sequence[str] = ()

    def notes(self) -> list[str]:
        said = []
        if self.names and not self.requested:
            many = display.counted(len(self.names), "other numeric column")
            said.append(f"No features were named, so it used the {many}: {listed(self.labels)}.")
        if self.passed_over:
            said.append(f"Not used, for text among the numbers: {listed(self.passed_over)}.")
        if self.times:
            said.append(
                f"Not used, for being named like a time, which can give the outcome away: "
                f"{listed(self.times)}. To use one, name the features."
            )
        return said

    def only(self, kept: np.ndarray) -> "Features":
        names, labels = (list(compress(texts, kept)) for texts in (self.names, self.labels))
        return replace(self, names=names, labels=labels, values=self.values[:, kept])

    def table(self, section: str = "") -> Table:
        """For reading. A report should also keep `labels`, all of them, among its artifacts."""
        recorded = (~np.isnan(self.values[:, :LISTED])).sum(axis=0).tolist()
        cut = f"The first {LISTED} of {len(self.names):,}. The JSON report names them all."
        return Table(
            title="Features used",
            section=section,
            note=cut if len(self.names) > LISTED else "",
            columns=[Column(title="Feature"), *counts("Rows with a value", "Blank")],
            rows=[
                [name, n, len(self.values) - n]
                for name, n in zip(self.labels[:LISTED], recorded, strict=True)
            ],
        )


def select(
    cohort: Cohort,
    settings: OutcomeSettings,
    named: Sequence[str],
    besides: Iterable[str] = (),
    for_model: bool = False,
) -> Features:
    """The `named` columns or else the other numeric ones, if none of those gives the outcome away.

    Where a feature step made the table, its features stand in for the other numeric columns.
    `besides` are columns that the analysis uses for something else. They are left out either way.
    `for_model` also leaves out what the step sets aside, unless it is named.
    """
    data = cohort.data
    outcome = columns.column(data, settings.outcome, "outcome")
    taken = set(columns.present(data, besides))
    if data.traced and not named:
        aside = set(data.traced.step.set_aside(data.traced.state) if for_model else ())
        if not (named := [name for name in data.traced.positions if name not in aside]):
            raise Refusal("Every feature is set aside. Name those to use.", field="features")
    elif data.traced:
        named = as_spelled(data, named)
        _require_known(data, named)
    if named:
        names = [name for name in columns.each(data, named, "features") if name not in taken]
        if outcome in names:
            raise Refusal("The outcome column cannot be a feature. Take it out.", field="features")
        if data.traced and TRACE in names:
            raise Refusal(f"{TRACE} is no measurement. Take it out.", field="features")
        return Features(names, list(map(data.label, names)), matrix(data, names))

    others = filter(None, [outcome, cohort.participant_column, settings.site, *LABELS, *HANDLING])
    taken.update(columns.present(data, others))
    names, mixed = _numeric(data.table.drop(columns=list(taken)))
    times = [name for name in names if _is_time(name) or _is_time(data.label(name))]
    names = [name for name in names if name not in times]
    values = matrix(data, names)
    filled = ~np.isnan(values).all(axis=0)
    names, values = [n for n, kept in zip(names, filled, strict=True) if kept], values[:, filled]
    if found := giveaways(values, cohort.case, cohort.participant):
        first, how = next(iter(found.items()))
        more = [f'"{data.label(names[place])}"' for place in found if place != first]
        raise Refusal(
            f'"{data.label(names[first])}" gives the outcome away: {how}. '
            + (f"The same goes for {listed(more)}. " if more else "")
            + "Name the features to use, and include it only if it is measured without knowing "
            "the outcome.",
            field="features",
        )
    labels, mixed, times = (list(map(data.label, some)) for some in (names, mixed, times))
    return Features(names, labels, values, False, mixed, times)


def as_spelled(data: Dataset, named: Sequence[str]) -> list[str]:
    """A step's features under their own names: hsa-miR-16-5p for miR-16-5p."""
    assert data.traced
    find = data.traced.step.find
    own = {find(name): name for name in data.traced.positions}
    return [own.get(find(name), name) for name in named]


def no_feature(data: Dataset, name: str) -> str:
    assert data.traced
    found = list(data.traced.positions)
    if data.is_normalized:
        return (
            f'"{name}" is no feature: it is not on the panel, is a reference or a control, or is '
            f"detected in too few samples. The features are {listed(found)}."
        )
    return f'"{name}" is no feature. Give whole names such as {found[len(found) // 2]}, or none.'


def _require_known(data: Dataset, named: Sequence[str]) -> None:
    """The usual refusal would list the clinic's columns, which come first."""
    for name, column in zip(named, columns.matches(data, named), strict=True):
        if not column:
            raise Refusal(no_feature(data, name), field="features")


def _is_time(header: str) -> bool:
    return bool(TIME.fullmatch(" ".join(re.findall(r"[^\W_]+", header.casefold()))))


def _numeric(table: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The columns of numbers, and those that are mostly numbers."""
    numeric, mixed = [], []
    for name, kind in zip(table.columns, table.dtypes, strict=True):
        share = 1 if kind.kind in "fiu" else columns.numeric_share(table[name])
        if share == 1:
            numeric.append(name)
        elif share > 0.5:
            mixed.append(name)
    return numeric, mixed


def matrix(data: Dataset, names: list[str]) -> np.ndarray:
    table = data.table[names]
    typed = np.array([kind.kind in "fiu" for kind in table.dtypes], dtype=bool)
    values = np.zeros(table.shape)
    values[:, typed] = table.loc[:, typed].to_numpy(float, na_value=np.nan)
    for place in np.flatnonzero(~typed | np.isinf(values).any(axis=0)):
        values[:, place] = columns.numbers(data, names[place])
    return values


def marked(data: Dataset, names: Sequence[str], sign: str) -> np.ndarray:
    """Which values of these columns have this qualifier."""
    found = np.zeros((len(data.table), len(names)), dtype=bool)
    for place, column in enumerate(columns.matches(data, (f"{n}_qualifier" for n in names))):
        if column:
            found[:, place] = data.table[column].isin([sign]).to_numpy()
    return found


def without_spare_bounds(
    data: Dataset, names: Sequence[str], values: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """A step's non-detect is no number to average: it is blank where its group has a measured
    value. `group` holds every number from 0.
    """
    if not (data.traced and data.is_normalized):
        return values
    below = marked(data, names, "<") & np.isin(names, list(data.traced.positions))
    measured = pd.DataFrame(~below & ~np.isnan(values)).groupby(group).any().to_numpy()[group]
    return np.where(below & measured, np.nan, values)


def combined(
    data: Dataset, names: Sequence[str], values: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """One row for each group of replicates."""
    together = pd.DataFrame(without_spare_bounds(data, names, values, group)).groupby(group)
    rows = together.agg(data.combine)
    if data.is_normalized:
        # A mean of equal values can be off in its last bit, which would break their tie.
        rows = rows.clip(together.min(), together.max())
    return np.array(rows, dtype=float, order="C")
