"""The healthy pairs of a table, one for each participant."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns
from biomarker_science.analyses.cohort import named_groups
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.filters import filtered
from biomarker_science.analyses.settings import CutoffsSettings
from biomarker_science.msa.settings import SCORE
from biomarker_science.msa.words import Reason
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed


@dataclass(frozen=True)
class Pairs:
    """A row for each pair, a column for each marker. A qualifier makes its ratio a bound.

    absent: markers of the default panel that the table lacks.
    """

    data: Dataset
    ratios: pd.DataFrame
    qualifiers: pd.DataFrame
    absent: list[str]

    @property
    def count(self) -> int:
        return len(self.ratios)


def _marker_columns(data: Dataset, settings: CutoffsSettings) -> dict[str, str]:
    names = settings.markers
    if "markers" not in settings.model_fields_set:
        names = [name for name in names if columns.first_column(data, name)]
        if not names:
            raise Refusal(
                f"The table has none of {listed(settings.markers)}. Name its columns of ratios.",
                field="markers",
            )
    once = {columns.column(data, name, "markers"): name for name in names}
    return {name: column for column, name in once.items()}


def _beside(data: Dataset, name: str, suffix: str) -> pd.Series:
    found = columns.first_column(data, f"{name}_{suffix}")
    return columns.texts(data.table[found]) if found else pd.Series("", data.table.index, object)


def _ratios(data: Dataset, markers: dict[str, str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    ratios, qualifiers = {}, {}
    for name, column in markers.items():
        ratios[name] = ratio = columns.numbers(data, column)
        columns.refuse_cells(data, column, columns.texts(ratio[ratio <= 0]), "A ratio is over 0.")
        qualifiers[name] = signs = _beside(data, name, "qualifier")
        odd = signs[~signs.isin(["", "<", ">"])]
        columns.refuse_cells(data, f"{name}_qualifier", odd, "This should be <, > or empty.")
    return pd.DataFrame(ratios), pd.DataFrame(qualifiers)


def _reported(data: Dataset) -> pd.Series:
    """Not failed or mismatched. An indeterminate pair is sound, and only short of markers."""
    if not (score := columns.first_column(data, SCORE)):
        return pd.Series(True, data.table.index)
    called = ~columns.texts(data.table[score]).map(columns.key).isin(
        columns.placeholders([]) | {""}
    )
    return called | (_beside(data, SCORE, "reason") == Reason.FEW_INFORMATIVE)


def healthy_pairs(data: Dataset, settings: CutoffsSettings) -> Pairs:
    markers = _marker_columns(data, settings)
    group = columns.groups(data.table[columns.column(data, settings.outcome, "outcome")])
    known = {columns.key(name): name for name in sorted(group.unique()) if name}
    healthy = group.map(columns.key).isin(named_groups(settings.control, known, "control"))
    data = filtered(data, settings.where)

    def keep(rows: pd.Series, otherwise: str) -> Dataset:
        rows = rows.loc[data.table.index]
        excluded = Counter(data.excluded) + Counter({otherwise: int((~rows).sum())})
        return replace(data, table=data.table[rows], excluded=excluded)

    data = keep(healthy, "not in a healthy group")
    data = keep(_reported(data), "the pair has no call")
    ratios, qualifiers = _ratios(data, markers)
    data = keep(ratios.notna().any(axis=1), "no ratio at any marker")
    if person := columns.participant_column(data, settings.participant):
        # An average of someone's pairs would vary less than the single pair that is to be judged.
        rows = data.table.index
        fullest = np.argsort(-ratios.loc[rows].notna().sum(axis=1).to_numpy(), kind="stable")
        people = pd.Series(columns.identities(data, person), rows).iloc[fullest]
        data = keep(~people.duplicated(), "a further pair of the same participant")
    rows = data.table.index
    absent = [name for name in settings.markers if not columns.first_column(data, name)]
    return Pairs(data, ratios.loc[rows], qualifiers.loc[rows], absent)
