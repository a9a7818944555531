"""Any field as groups of samples: names as they are, numbers and dates in quarters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns, handling
from biomarker_science.analyses.bias import fields
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.explore.marks import Group
from biomarker_science.analyses.settings import ExploreSettings

MOST_GROUPS = 10
UNRECORDED = -1


@dataclass(frozen=True)
class Colouring:
    """`group` numbers each sample's place in `names`, or is `UNRECORDED`."""

    label: str
    names: list[str]
    group: np.ndarray

    def shown(self) -> list[Group]:
        """Past `MOST_GROUPS` the smallest are pooled; blanks come last."""
        sizes = np.bincount(self.group[self.group != UNRECORDED], minlength=len(self.names))
        room = MOST_GROUPS - (len(sizes) > MOST_GROUPS)
        largest = np.sort(np.argsort(-sizes, kind="stable")[:room])
        groups = [Group(self.names[n], self.group == n, style) for style, n in enumerate(largest)]
        blank = self.group == UNRECORDED
        others = ~np.isin(self.group, largest) & ~blank
        groups.append(Group(f"{len(sizes) - room:,} others", others, room))
        groups.append(Group("Not recorded", blank, -1))
        return [group for group in groups if group.members.any()]

    def explains(self, scores: np.ndarray) -> float | None:
        """The share of the scores' variance that lies between groups, beyond chance.

        It is R² adjusted for the number of groups, and no less than 0.
        """
        recorded = self.group != UNRECORDED
        table, n, k = pd.DataFrame(scores[recorded]), recorded.sum(), len(self.names)
        if not 1 < k < n or not np.ptp(scores[recorded], axis=0).any():
            return None
        means = table.groupby(self.group[recorded]).transform("mean")
        within = ((table - means) ** 2).to_numpy().sum() / (n - k)
        return max(0.0, float(1 - within / table.var().sum()))


def read(data: Dataset, settings: ExploreSettings) -> list[Colouring]:
    outcome = columns.column(data, settings.outcome, "outcome")
    usual = {
        "Outcome": outcome,
        "Lab": columns.first_column(data, "lab"),
        "Batch": handling.fullest(data, handling.NAMED["Batch"]),
        "Site": handling.site_column(data, settings.site),
    }
    labels = {name: label for label, name in usual.items() if name}
    known = {
        name: _named(label, data.table[name], settings.case if name == outcome else ())
        for name, label in labels.items()
    }
    if not settings.colour:
        return [one for one in known.values() if len(one.names) > 1]
    if len(columns.present(data, settings.colour)) < len(settings.colour):
        data = handling.with_durations(data)
    return [
        known.get(name) or _typed(data, settings, name)
        for name in columns.each(data, settings.colour, "colour")
    ]


def _named(label: str, cells: pd.Series, first: Sequence[str] = ()) -> Colouring:
    text = columns.groups(cells)
    keys = {name: columns.key(name) for name in text.unique()}
    blank = columns.placeholders(keys.values())
    leading = set(map(columns.key, first))
    # Cases lead, to have their usual colour. Batch 10 follows batch 9.
    names = sorted(
        (name for name in keys if name and keys[name] not in blank),
        key=lambda name: (
            keys[name] not in leading,
            len(name) if name.isdigit() else np.inf,
            keys[name],
        ),
    )
    return Colouring(label, names, pd.Index(names).get_indexer(pd.Index(text)))


def _typed(data: Dataset, settings: ExploreSettings, name: str) -> Colouring:
    typed = fields.read(data, settings, [name])
    [field], values = typed.found, typed.values[name]
    if field.kind == "category" or values.nunique() <= MOST_GROUPS:
        return _named(field.label, values)
    # Equal values share a quarter.
    quarter = (4 * (values.rank() - 0.5) // values.count()).to_numpy()
    ends = values.groupby(quarter).agg(["min", "max"])
    show = "{:%Y-%m-%d}" if field.kind == "date" else "{:g}"
    names = [" to ".join(dict.fromkeys(map(show.format, pair))) for pair in ends.to_numpy(object)]
    return Colouring(field.label, names, ends.index.get_indexer(pd.Index(quarter)))
