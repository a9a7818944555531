"""The flow of participants through a study, as the STARD guideline asks for it."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from biomarker_science.report import display, look
from biomarker_science.report.measures import counts
from biomarker_science.report.model import Cell, Column, Figure, Table

# Heights are in pixels and widths in shares of the figure, which is at most 680 pixels wide.
LINE, PADDING, GAP = 16, 8, 14
MAIN, SIDE, SPINE = (0.0, 0.44), (0.48, 1.0), 0.22
MAIN_LETTERS, SIDE_LETTERS = 42, 52
REASONS_DRAWN = 6


@dataclass(frozen=True)
class Step:
    """`left_out` are those who do not reach the next step, by reason."""

    step: str
    participants: int
    left_out: dict[str, int] = field(default_factory=dict)
    leaving_as: str = "Left out"


@dataclass(frozen=True)
class Branch:
    name: str
    parts: dict[str, int]

    @property
    def participants(self) -> int:
        return sum(self.parts.values())


@dataclass(frozen=True)
class Flow:
    """`branches` share out the last step. A flow that loses or gains anyone cannot be made."""

    steps: Sequence[Step]
    branches: Sequence[Branch]

    def __post_init__(self) -> None:
        arriving = [step.participants for step in self.steps[1:]]
        arriving.append(sum(branch.participants for branch in self.branches))
        for step, arrived in zip(self.steps, arriving, strict=True):
            gone = step.left_out.values()
            if step.participants != arrived + sum(gone) or min(gone, default=0) < 0:
                raise ValueError(f'The flow does not add up after "{step.step}".')


def _reasons(step: Step) -> list[tuple[str, int]]:
    reasons = [(why[:1].upper() + why[1:], n) for why, n in step.left_out.items() if n]
    return sorted(reasons, key=lambda reason: (-reason[1], reason[0]))


def _wrapped(text: str, letters: int) -> list[str]:
    return [look.literal(line) for line in textwrap.wrap(text, letters, max_lines=3)]


def _total(n: int) -> str:
    return f"<b>n = {display.count(n)}</b>"


def _leaving(step: Step) -> list[str]:
    reasons = _reasons(step)
    if len(reasons) > REASONS_DRAWN:
        rest = sum(n for _, n in reasons[REASONS_DRAWN - 1 :])
        reasons[REASONS_DRAWN - 1 :] = [("Other reasons, in the table", rest)]
    lines = [f"{look.literal(step.leaving_as)}: {_total(sum(n for _, n in reasons))}"]
    for why, n in reasons:
        first, *more = _wrapped(why, SIDE_LETTERS - 7)
        lines += [f"<b>{n:,}</b>  {first}", *(f"     {line}" for line in more)]
    return lines


class _Drawing:
    """y runs down from the top."""

    def __init__(self) -> None:
        self.shapes: list[dict[str, Any]] = []
        self.annotations: list[dict[str, Any]] = []
        self.tips: list[tuple[float, float, str]] = []

    def box(
        self, span: Sequence[float], top: float, lines: list[str], aside: bool = False
    ) -> float:
        """Gives its lower edge."""
        (left, right), bottom = span, top + LINE * len(lines) + 2 * PADDING
        corners = {"x0": left, "x1": right, "y0": top, "y1": bottom}
        edge = {"color": look.GREY if aside else look.INK, "width": 1}
        fill = "white" if aside else look.GRID
        self.shapes.append({"type": "rect", **corners, "line": edge, "fillcolor": fill})
        self.annotations.append(
            {
                "text": "<br>".join(lines),
                "x": left + 0.012 if aside else (left + right) / 2,
                "y": (top + bottom) / 2,
                "xanchor": "left" if aside else "center",
                "align": "left" if aside else "center",
                "showarrow": False,
                "font": {"size": 12},
            }
        )
        return bottom

    def arrow(self, *points: tuple[float, float]) -> None:
        for (x0, y0), (x1, y1) in pairwise(points):
            ends = {"x0": x0, "y0": y0, "x1": x1, "y1": y1}
            self.shapes.append({"type": "line", **ends, "line": {"color": look.INK, "width": 1}})
        x, y = points[-1]
        across = points[-2][1] == y
        self.tips.append(
            (x - 0.007, y, "triangle-right") if across else (x, y - 5, "triangle-down")
        )


def diagram(flow: Flow, caption: str) -> Figure:
    drawing, top = _Drawing(), 0.0
    for position, step in enumerate(flow.steps, 1):
        lines = [*_wrapped(step.step, MAIN_LETTERS), _total(step.participants)]
        bottom = top = drawing.box(MAIN, top, lines)
        if any(step.left_out.values()):
            top = drawing.box(SIDE, bottom, _leaving(step), aside=True)
            drawing.arrow((SPINE, (bottom + top) / 2), (SIDE[0], (bottom + top) / 2))
        top = max(top, bottom + 2 * GAP)
        if position < len(flow.steps):
            drawing.arrow((SPINE, bottom), (SPINE, top))
    fork, width, height = top - GAP / 2, 1 / len(flow.branches), top
    for position, branch in enumerate(flow.branches):
        left, middle = position * width, position * width + SPINE * 2 * width
        drawing.arrow((SPINE, bottom), (SPINE, fork), (middle, fork), (middle, top + GAP))
        lines = [look.literal(branch.name), _total(branch.participants)]
        for name, n in branch.parts.items():
            lines += _wrapped(f"{name}: {n:,}", MAIN_LETTERS)
        height = max(height, drawing.box((left, 2 * middle - left), top + GAP, lines))
    x, y, symbol = zip(*drawing.tips, strict=True)
    tips = {"symbol": symbol, "size": 9, "color": look.INK, "line": {"width": 0}}
    hidden = {"visible": False, "fixedrange": True}
    return Figure(
        title="Flow of participants",
        caption=caption,
        plotly=look.figure(
            [{"x": x, "y": y, "mode": "markers", "marker": tips, "hoverinfo": "skip"}],
            height=round(height) + 4,
            xaxis={**hidden, "range": [-0.003, 1.003]},
            yaxis={**hidden, "range": [height + 2, -2]},
            margin=dict.fromkeys("lrtb", 0),
            showlegend=False,
            shapes=drawing.shapes,
            annotations=drawing.annotations,
        ),
    )


def table(flow: Flow) -> Table:
    rows: list[list[Cell]] = []
    for step in flow.steps:
        rows.append([step.step, "", step.participants, ""])
        rows += [["", why, "", n] for why, n in _reasons(step)]
    for branch in flow.branches:
        rows += [[branch.name, name, n, ""] for name, n in branch.parts.items()]
    return Table(
        title="The flow in numbers",
        columns=[Column(title="Step"), Column(title="Reason or group"), *counts("Remain", "Leave")],
        rows=rows,
    )
