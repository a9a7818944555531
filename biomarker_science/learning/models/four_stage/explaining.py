"""The markers by importance, each beside how it does alone."""

import numpy as np
from scipy.stats import chi2_contingency

from biomarker_science.learning.engine import Evaluation, People
from biomarker_science.learning.importance import Importance
from biomarker_science.learning.learner import Fit, Options
from biomarker_science.learning.models.four_stage import panel, stages
from biomarker_science.report import Cell, Column, Figure, Table, display, look
from biomarker_science.report.measures import counts

SHOWN = 20


def alone(calls: np.ndarray, y: np.ndarray) -> list[Cell]:
    """Chi-squared with Yates's correction, and the positive cases and controls."""
    positive = panel.is_positive(calls)
    table = [[int((row & side).sum()) for side in (y, ~y)] for row in (positive, ~positive)]
    varies = 0 < positive.sum() < len(y)
    return [float(chi2_contingency(table).statistic) if varies else None, *table[0]]


def explain(
    people: People, evaluation: Evaluation, fit: Fit, options: Options
) -> list[Figure | Table]:
    found, x, y = Importance(**fit.state["importance"]), people.x, people.y
    markers = panel.markers_of(x, options)
    shown = found.ranked[found.ranked < markers][:SHOWN]
    if not len(shown):
        return []
    kept, is_call = np.isin(shown, fit.state["columns"]), panel.are_calls(x[:, shown])
    note = [
        f"From one more fit on all {len(y):,} participants, less "
        f"{display.counted(int(fit.chosen[stages.OUTLIERS]), 'outlier')}. It describes that fit, "
        "and is no test: some marker always comes first, even in noise. Chi-squared (with Yates's "
        f"correction) and the counts are of all {y.sum():,} cases and {(~y).sum():,} controls. A "
        "marker with no repeats is one that the model never reads."
    ]
    if markers > SHOWN:
        note.append(f"These are the first {SHOWN} of {markers:,}.")
    if not is_call.all():
        note.append("A feature that is not a 0/1 call has no chi-squared, and is not in the count.")
    if not len(panel.Panel.whole(x, options).counted):
        note.append(
            f"The count needs 2 to {panel.MOST_COUNTED} markers with 0/1 calls, so stage 1 added "
            "nothing."
        )
    table = Table(
        title="Markers by importance",
        note=" ".join(note),
        columns=[
            *counts("Rank"),
            *(Column(title=title) for title in ("Marker", "Kept")),
            *(Column(title=title, format="decimal") for title in ("Rise in RMSE", "Its SD")),
            *counts("Repeats"),
            Column(title="Chi-squared", format="decimal"),
            *counts("Positive cases", "Positive controls"),
        ],
        rows=[
            [place + 1, people.features[j], "Yes" if kept[place] else "No"]
            + [found.rise[j], found.sd[j], found.repeats[j]]
            + (alone(x[:, j], y) if is_call[place] else [None] * 3)
            for place, j in enumerate(shown)
        ],
    )
    return [_bars([people.features[j] for j in shown], found.rise[shown], kept), table]


def _bars(names: list[str], rise: np.ndarray, kept: np.ndarray) -> Figure:
    sides = [
        ("Kept", kept, {"color": look.BLUE}),
        ("Dropped", ~kept, {"color": "white", "line": {"color": look.GREY, "width": 1.5}}),
    ]
    traces = [
        {"type": "bar", "orientation": "h", "name": name, "marker": marker}
        | {"x": rise[among], "y": np.flatnonzero(among), "hovertemplate": "%{x:.4f}"}
        for name, among, marker in sides
        if among.any()
    ]
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(look.literal, names))}
    return Figure(
        title="Permutation importance",
        caption="How much the error of the model with every marker rises when one is shuffled.",
        plotly=look.figure(
            traces,
            height=150 + 22 * len(names),
            showlegend=True,
            barmode="overlay",
            margin={"t": 10, "b": 90, "r": 30},
            xaxis=look.axis("Rise in RMSE"),
            yaxis=look.axis("", automargin=True, showgrid=False, **ticks)
            | {"range": [len(names) - 0.5, -0.5]},
        ),
    )
