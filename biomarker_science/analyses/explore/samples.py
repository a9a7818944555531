"""The rows and features to explore, as one complete, centred matrix."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biomarker_science.analyses import cohort, columns, features
from biomarker_science.analyses.bias.fields import LARGEST
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import ExploreSettings
from biomarker_science.learning import preparing
from biomarker_science.refusal import Refusal
from biomarker_science.report import display
from biomarker_science.report.measures import left_out_note, listed

MOST_CELLS = 25_000_000
FEWEST_ROWS = 3


@dataclass(frozen=True)
class Samples:
    """`data` and `numbers` run along the rows of `x`, and `measured` along its columns.

    `measured` keeps the blanks that `x` has filled in. `numbers` count the given table's rows from
    1. They stand in for IDs, because a stored report outlives a withdrawal of consent.
    """

    data: Dataset
    numbers: np.ndarray
    x: np.ndarray
    measured: features.Features
    is_scaled: bool
    participants: int
    unused: dict[str, list[str]]

    @cached_property
    def names(self) -> np.ndarray:
        return np.char.add("Sample ", self.numbers.astype(str))

    @property
    def blanks(self) -> int:
        return int(np.isnan(self.measured.values).sum())

    def notes(self) -> list[str]:
        said = [*self.measured.notes(), *left_out_note(self.data.excluded)]
        said += [
            f"{display.counted(len(names), 'feature')} left out as {why}: {listed(names)}."
            for why, names in self.unused.items()
            if names
        ]
        if self.blanks:
            said.append(
                f"{display.counted(self.blanks, 'blank value')} "
                f"({display.percent(self.blanks / self.x.size)}) took the feature's median, which "
                "pulls a sample towards the middle."
            )
        if self.participants < len(self.x):
            said.append(
                f"The {len(self.x):,} samples are from {self.participants:,} participants. Each "
                "sample is a point of its own, so one person's may lie together."
            )
        return said


def read(data: Dataset, settings: ExploreSettings) -> Samples:
    chosen = cohort.select(data, settings) if settings.case else cohort.everyone(data, settings)
    numbers = data.table.index.get_indexer(chosen.data.table.index) + 1
    data = chosen.data
    if (cells := len(data.table) * len(settings.features or data.table.columns)) > MOST_CELLS:
        raise Refusal(
            f"The table has {cells:,} values, and the limit for exploring is {MOST_CELLS:,}. "
            "Name fewer features, or filter the rows."
        )
    besides = [] if settings.features else settings.colour
    measured = features.select(chosen, settings, settings.features, besides)
    _require_usable(data, measured, settings)

    # Failed samples go first, so that they do not count against a feature.
    blank = np.isnan(measured.values)
    has_any = ~blank.all(axis=1)
    sparse = 2 * blank[has_any].sum(axis=0) > has_any.sum()
    kept = has_any & (2 * blank[:, ~sparse].sum(axis=1) <= (~sparse).sum())
    if kept.sum() < FEWEST_ROWS:
        raise Refusal(
            f"Exploring needs {FEWEST_ROWS} samples with values for at least half of the "
            f"features, and the table has {kept.sum()}."
        )
    values = measured.values[kept]
    constant = ~sparse & ~(np.fmax.reduce(values) > np.fmin.reduce(values))
    used = ~sparse & ~constant
    if used.sum() < 2:
        raise Refusal(
            "Exploring needs 2 features that vary and have values for at least half of the "
            f"samples, and the table has {used.sum()}.",
            field="features",
        )

    labels, values = np.array(measured.labels), values[:, used]
    x = np.log(values) if settings.transform == "log" else values
    scale = x.shape[1] <= len(x) if settings.scale == "auto" else settings.scale == "sd"
    x = preparing.apply(preparing.fit(x, scale), x)
    excluded = Counter(data.excluded)
    excluded["no value for any feature"] += int((~has_any).sum())
    excluded["more than half of the features blank"] += int((has_any & ~kept).sum())
    return Samples(
        replace(data, table=data.table[kept], excluded=+excluded),
        numbers[kept],
        x - x.mean(axis=0),
        replace(
            measured,
            names=np.array(measured.names)[used].tolist(),
            labels=labels[used].tolist(),
            values=values,
        ),
        scale,
        len(np.unique(chosen.participant[kept])),
        {"more than half blank": labels[sparse].tolist(), "constant": labels[constant].tolist()},
    )


def _require_usable(data: Dataset, measured: features.Features, settings: ExploreSettings) -> None:
    if not measured.names:
        raise Refusal("The table has no numeric column to explore.", field="features")
    faults = {"This number is too large.": np.abs(measured.values) >= LARGEST}
    if settings.transform == "log":
        faults["A logarithm needs a value above 0. Use no transform."] = measured.values <= 0
    for message, faulty in faults.items():
        if faulty.any():
            place = faulty.any(axis=0).argmax()
            name = measured.names[place]
            cells = columns.texts(data.table[name][faulty[:, place]])
            columns.refuse_cells(data, name, cells, message)
