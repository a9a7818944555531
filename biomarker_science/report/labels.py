"""Where to write labels beside points on a square plot, clear of its lines and of each other.

Everything is in pixels from the square's lower left corner.
"""

import math
from collections.abc import Sequence

import numpy as np

CHARACTER = 6.6
HEIGHT = 11.0
CLEARANCE = 2.5
# Turns from the preferred side, in degrees, from the least to the most.
TURNS = (0, 45, -45, 90, -90, 180, 135, -135)


class Canvas:
    def __init__(self, side: float) -> None:
        self.side = side
        self._ink = np.empty((0, 2))

    def line(self, points: np.ndarray) -> None:
        """Keep labels off the line through these points."""
        if len(points):
            along = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
            steps = np.r_[np.arange(0, along[-1], 3), along[-1]]
            self._mark(np.column_stack([np.interp(steps, along, axis) for axis in points.T]))

    def box(self, centre: Sequence[float] | np.ndarray, width: float, height: float) -> None:
        """Keep labels off this rectangle."""
        across, up = (np.linspace(-s / 2, s / 2, math.ceil(s / 4) + 1) for s in (width, height))
        self._mark(np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2) + centre)

    def place(
        self, text: str, point: np.ndarray, side: float, gaps: Sequence[float]
    ) -> np.ndarray | None:
        """The offset to the label's centre, towards `side` degrees if free; None if nothing is."""
        half = np.array([CHARACTER * len(text), HEIGHT]) / 2
        for gap in gaps:
            for turn in TURNS:
                angle = math.radians(side + turn)
                way = np.array([math.cos(angle), math.sin(angle)])
                offset = way * gap + np.sign(way.round(6)) * half
                centre = point + offset
                inside = (centre - half >= 1).all() and (centre + half <= self.side - 1).all()
                if inside and not (np.abs(self._ink - centre) < half + CLEARANCE).all(1).any():
                    self.box(centre, *(2 * half + [4, 1]))
                    return offset
        return None

    def _mark(self, points: np.ndarray) -> None:
        self._ink = np.concatenate([self._ink, points])
