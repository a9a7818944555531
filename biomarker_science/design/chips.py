"""Whether spectra came from the chips and spots that the randomized layout gave their codes."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from biomarker_science.design.layouts import CHIP

K = TypeVar("K", bound=Hashable)
V = TypeVar("V", bound=Hashable)
_NUMBERED = {str(number): row for number, row in enumerate(CHIP.rows, 1)}


class Spotted(NamedTuple):
    """What a file says, each "" if it does not. `code` is "" for a pooled reference."""

    code: str
    chip: str
    spot: str


class Seat(NamedTuple):
    batch: int
    spot: str


def _commonest(pairs: Iterable[tuple[K, V]]) -> dict[K, V]:
    """Each key's commonest partner; of equals, the first seen."""
    return dict(pair for pair, _ in reversed(Counter(pairs).most_common()))


def _letter(spot: str) -> str:
    bare = spot.upper().removeprefix("SPOT").strip(" _-")
    return _NUMBERED.get(bare, bare)


def misplaced(
    new: Sequence[Spotted],
    earlier: Sequence[Spotted],
    seats: Mapping[str, Seat],
    references: Mapping[int, Collection[str]],
) -> Iterator[tuple[int, str]]:
    """Each of `new` that is not where it belongs, by its index, with the cause.

    The layout knows no barcodes, so a batch's chip is the one that most of its codes are on.
    `references` holds each batch's reference spots. A code without a seat may go anywhere.
    """
    pairs = [(seats[s.code].batch, s.chip) for s in (*earlier, *new) if s.chip and s.code in seats]
    chip_of, batch_of = _commonest(pairs), _commonest((chip, batch) for batch, chip in pairs)
    for at, (code, chip, written) in enumerate(new):
        spot, causes = _letter(written), []
        if seat := seats.get(code):
            if spot and spot != seat.spot:
                causes.append(f"{code} is on spot {written}, and the layout has it on {seat.spot}.")
            if chip and chip != chip_of[seat.batch]:
                causes.append(
                    f"{code} is on chip {chip}, and other codes of its batch {seat.batch} are on "
                    f"chip {chip_of[seat.batch]}."
                )
            elif chip and batch_of[chip] != seat.batch:
                causes.append(
                    f"{code} is of batch {seat.batch}, and its chip {chip} also holds batch "
                    f"{batch_of[chip]}."
                )
        own = references.get(batch_of.get(chip, 0))
        if not code and spot and own and spot not in own:
            causes.append(
                f"The reference is on spot {written} of chip {chip}, and the layout of batch "
                f"{batch_of[chip]} has it on {' and '.join(sorted(own))}."
            )
        if causes:
            yield at, " ".join(causes)
