"""Where in its batch each tube and each control goes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from biomarker_science.design.batches import Indices, assign_batches
from biomarker_science.refusal import Refusal

BLANK, REFERENCE = "blank", "reference"
SEQUENCE_CODES = 40
CAPILLARIES = 8
Places = tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    """A chip is one column of rows. A sequence has no rows: its places are numbered."""

    title: str
    place: str
    rows: str = ""
    columns: int = 1

    def name(self, row: str, column: int) -> str:
        return f"{row}{column:02d}" if self.columns > 1 else row

    @property
    def injections(self) -> list[list[str]]:
        """The wells that a column of capillaries, 9 mm apart, takes at once."""
        step = len(self.rows) // CAPILLARIES
        return [
            [self.name(row, column) for row in self.rows[first::step]]
            for column in range(1, self.columns + 1)
            for first in range(step)
        ]

    def in_order(self, places: Sequence[str]) -> list[str]:
        ranks = {place: n for n, place in enumerate(p for i in self.injections for p in i)}
        return sorted(places, key=lambda place: ranks[place] if ranks else int(place))


CHIP = Layout("8-spot chip", "Spot", "ABCDEFGH")
LAYOUTS = {
    "plate_96": Layout("96-well plate", "Well", "ABCDEFGH", 12),
    "plate_384": Layout("384-well plate", "Well", "ABCDEFGHIJKLMNOP", 24),
    "chip_8": CHIP,
    "sequence": Layout("Run or injection sequence", "Injection"),
}


@dataclass(frozen=True)
class BatchDesign:
    """width: the places that one code takes. controls: a role for each place that holds one."""

    layout: Layout
    width: int = 1
    controls: Sequence[str] = ()
    control_places: Literal["random", "first", "last"] = "random"
    batch_size: int | None = None
    blank_every: int | None = None

    def __post_init__(self) -> None:
        if self.blank_every and self.layout.rows:
            raise Refusal("Only an injection sequence has these blanks.", field="blank_every")
        if self.blank_every and self.blank_every < self.width:
            raise Refusal(
                f"A code's {self.width} tubes are injected in a row, so enter at least that.",
                field="blank_every",
            )
        if self.layout.rows and self.room < 1:
            raise Refusal(
                f"{len(self.controls)} controls leave no room for a sample on one "
                f"{self.layout.title}. Use fewer, or a larger layout."
            )
        if self.layout.rows and self.capacity > self.room:
            raise Refusal(
                f"One {self.layout.title} has room for {self.room} codes beside its controls.",
                field="batch_size",
            )

    @cached_property
    def slots(self) -> list[Places]:
        """Each set of places that can hold a code, in run order."""
        return [
            tuple(wells[first : first + self.width])
            for wells in self.layout.injections
            for first in range(0, len(wells) - self.width + 1, self.width)
        ]

    @property
    def controls_a_slot(self) -> int:
        return self.width if self.layout.rows else 1

    @property
    def room(self) -> int:
        return len(self.slots) + len(self.controls) // -self.controls_a_slot

    @property
    def capacity(self) -> int:
        return self.batch_size or (self.room if self.layout.rows else SEQUENCE_CODES)


@dataclass(frozen=True)
class Seat:
    """`sample` is a row of the factors; `replicate` counts from 1."""

    sample: int
    replicate: int
    places: Places


@dataclass(frozen=True)
class BatchMap:
    """`seats` are in run order; `controls` is {place: role}."""

    seats: list[Seat]
    controls: dict[str, str]


def _numbered(widths: list[int], blank_every: int | None) -> tuple[list[Places], list[str]]:
    """Injection numbers for each width, and for the blanks. A blank never parts a code's tubes."""
    slots, blanks, last, since_blank = [], [], 0, 0
    for width, following in zip(widths, [*widths[1:], 1], strict=True):
        slots.append(tuple(str(last + n + 1) for n in range(width)))
        last, since_blank = last + width, since_blank + width
        if blank_every and since_blank + following > blank_every:
            last, since_blank = last + 1, 0
            blanks.append(str(last))
    return slots, blanks


def _arrange(
    aliquots: list[tuple[int, int]], design: BatchDesign, rng: np.random.Generator
) -> BatchMap:
    """Every order of the aliquots is equally likely. A part-filled plate fills from its start."""
    roles, each = list(design.controls), design.controls_a_slot
    if design.control_places == "random":
        rng.shuffle(roles)
    groups = [roles[first : first + each] for first in range(0, len(roles), each)]
    items: list[tuple[int, int] | list[str]] = [aliquots[n] for n in rng.permutation(len(aliquots))]
    items = [*groups, *items] if design.control_places == "first" else [*items, *groups]
    if design.control_places == "random":
        rng.shuffle(items)

    blanks: list[str] = []
    if not design.layout.rows:
        widths = [1 if isinstance(item, list) else design.width for item in items]
        slots, blanks = _numbered(widths, design.blank_every)
    elif design.control_places == "last":
        slots = design.slots[: len(aliquots)] + design.slots[design.room :]
    else:
        slots = design.slots[: len(items)]

    batch = BatchMap([], dict.fromkeys(blanks, BLANK))
    for item, places in zip(items, slots, strict=True):
        if isinstance(item, list):
            batch.controls.update(zip(places, item, strict=False))
        else:
            batch.seats.append(Seat(*item, places))
    return batch


def lay_out(
    factors: pd.DataFrame, replicates: int, design: BatchDesign, rng: np.random.Generator
) -> tuple[Indices, list[BatchMap]]:
    """One lab's batches: as `assign_batches` gives them, and each one's map."""
    batch = assign_batches(factors, replicates, design.capacity, rng)
    members: list[list[tuple[int, int]]] = [[] for _ in range(batch.max() + 1)]
    for sample, numbers in enumerate(batch.tolist()):
        for replicate, number in enumerate(numbers, 1):
            members[number].append((sample, replicate))
    return batch, [_arrange(aliquots, design, rng) for aliquots in members]
