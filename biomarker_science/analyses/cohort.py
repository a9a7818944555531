"""The cases and controls that an analysis's settings pick out of a dataset."""

from collections import Counter
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import product

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns, handling
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.filters import filtered
from biomarker_science.analyses.settings import OutcomeSettings
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed


@dataclass(frozen=True)
class Cohort:
    """`data` holds only the chosen rows, and counts the rest. The arrays run along those rows."""

    data: Dataset
    case: np.ndarray
    group: np.ndarray
    participant: np.ndarray
    participant_column: str | None
    site: np.ndarray | None

    @property
    def participants(self) -> int:
        return int(self.participant.max()) + 1

    @property
    def repeated(self) -> bool:
        return self.participants < len(self.participant)

    @property
    def by_sample(self) -> bool:
        """Whether only a sample's ID, or nothing, says whose a row is."""
        names = [None, *columns.present(self.data, columns.SAMPLE_COLUMNS)]
        return self.participant_column in names and not self.repeated

    def group_names(self, *, case: bool) -> list[str]:
        return sorted(set(self.group[self.case == case]))


def select(data: Dataset, settings: OutcomeSettings) -> Cohort:
    outcome = columns.column(data, settings.outcome, "outcome")
    passed = filtered(data, settings.where)
    # Groups are checked against the whole table: a filter may rightly leave one empty.
    group = columns.groups(data.table[outcome])
    known = {columns.key(name): name for name in sorted(group.unique()) if name}
    if isinstance(kind := data.table[outcome].dtype, pd.CategoricalDtype):
        known = {columns.key(str(name)): str(name) for name in kind.categories} | known
    cases = named_groups(settings.case, known, "case")
    controls = named_groups(settings.control, known, "control")
    if both := cases & controls:
        raise Refusal(
            f'"{known[min(both)]}" is among the cases too. Take it out of one.', field="control"
        )
    pending = (columns.placeholders(known) | {"pending"}) - cases - controls
    if not controls:
        controls = set(known) - cases - pending
        for case, other in product(sorted(cases), sorted(controls)):
            if _looks_like(other, case):
                raise Refusal(
                    f'"{known[other]}" looks like "{known[case]}", but would count as a control. '
                    "Correct it, add it to the cases, or name the controls.",
                    field="control",
                )

    group = group.loc[passed.table.index]
    keys = group.map(columns.key)
    chosen = keys.isin(cases | controls)
    excluded = Counter(passed.excluded)
    excluded.update(
        "outcome pending" if columns.key(name) in pending else f"{name}, neither case nor control"
        for name in group[~chosen]
    )
    if not chosen.any():
        raise Refusal("No row is a case or a control. Loosen the filters or name other groups.")

    data = replace(data, table=passed.table[chosen], excluded=excluded)
    person = columns.participant_column(data, settings.participant)
    site = handling.site_column(data, settings.site)
    return Cohort(
        data,
        case=keys[chosen].isin(cases).to_numpy(),
        group=group[chosen].to_numpy(),
        participant=columns.identities(data, person) if person else np.arange(chosen.sum()),
        participant_column=person,
        site=columns.groups(data.table[site]).to_numpy() if site else None,
    )


def everyone(data: Dataset, settings: OutcomeSettings) -> Cohort:
    """With no cases named, no outcome is needed and none is left out."""
    if settings.control:
        raise Refusal("Name the cases too, or leave the controls out.", field="case")
    data = filtered(data, settings.where)
    if settings.outcome == "outcome" and not columns.first_column(data, "outcome"):
        data = replace(data, table=data.table.assign(outcome=None))
    group = columns.groups(data.table[columns.column(data, settings.outcome, "outcome")])
    person = columns.participant_column(data, settings.participant)
    return Cohort(
        data,
        # Only so that a column which gives the outcome away is still noticed.
        case=group.isin(group[group != ""].mode()[:1]).to_numpy(),
        group=group.to_numpy(),
        participant=columns.identities(data, person) if person else np.arange(len(group)),
        participant_column=person,
        site=None,
    )


def _looks_like(other: str, case: str) -> bool:
    """Stray punctuation, or a slip in one long word. Not `no cancer`, `atypical` or `grade 2`."""
    other = other.strip(".,;:!?*'\"` ")
    return other == case or (
        (other + case).isalpha()
        and len(case) >= 5
        and other[:1] == case[0]
        and abs(len(other) - len(case)) <= 1
        and SequenceMatcher(None, other, case).ratio() >= 0.8
    )


def named_groups(names: list[str], known: dict[str, str], setting: str) -> set[str]:
    for name in names:
        if columns.key(name) not in known:
            found = f"The outcomes are {listed(known.values())}." if known else "All are pending."
            raise Refusal(f'No row has the outcome "{name}". {found}', field=setting)
    return set(map(columns.key, names))
