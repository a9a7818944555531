"""How groups are told apart, the same in every figure."""

from typing import NamedTuple

import numpy as np

from biomarker_science.report import look

COLOURS = (
    *(look.BROWN, look.BLUE, "#2b8a7e", "#7a1f5c", "#d9a400", look.INK),
    *("#56b4e9", "#e0699e", "#6b8e23", "#7b68ee", look.GREY),
)
SYMBOLS = (
    *("circle", "square-open", "diamond", "triangle-up-open", "cross", "circle-open"),
    *("square", "diamond-open", "triangle-down", "star", "x"),
)
LONGEST = 28


class Group(NamedTuple):
    """`style` is a place in `COLOURS` and `SYMBOLS`. The last is for blanks."""

    name: str
    members: np.ndarray
    style: int

    @property
    def colour(self) -> str:
        return COLOURS[self.style]

    @property
    def symbol(self) -> str:
        return SYMBOLS[self.style]


def short(text: str) -> str:
    """Users' text, cut to fit a legend or an axis."""
    return look.literal(text if len(text) <= LONGEST else text[: LONGEST - 1] + "…")
