"""What entered a boosted logistic model, when it stopped, and how steady that is over splits."""

from collections import Counter

import numpy as np

from biomarker_science.learning.engine import Evaluation, People
from biomarker_science.learning.learner import Fit, Options
from biomarker_science.learning.models.linear_report import DESCRIPTIVE, MOST_LISTED
from biomarker_science.report import Cell, Column, Figure, Table, display, look


def explain(
    people: People, evaluation: Evaluation, fit: Fit, options: Options
) -> list[Figure | Table]:
    times = Counter(column for split in evaluation.entered for column in split)
    shares = {column: count / len(evaluation.entered) for column, count in times.items()}
    return [_errors(fit), _entries(people, fit, shares), _steadiness(people, evaluation, shares)]


def _errors(fit: Fit) -> Figure:
    errors, kept = fit.state["errors"], len(fit.state["peaks"])
    hover = "Round %{x}: %{y:.1%}<extra></extra>"
    line = {"mode": "lines+markers", "line": {"color": look.BLUE}, "hovertemplate": hover}
    ring = {"color": look.BROWN, "symbol": "circle-open", "size": 15, "line": {"width": 2}}
    stop = {"mode": "markers", "marker": ring, "hoverinfo": "skip"}
    caption = (
        f"The fit on everyone stops at round {kept}, the ringed one. Its error was picked as the "
        "least, so it is optimistic: quote the held-out figures instead."
    )
    if kept == len(errors):
        caption += " That is the last round allowed, and more might do better."
    return Figure(
        title="Cross-validation error by boosting round",
        caption=caption,
        plotly=look.figure(
            [
                {"x": np.arange(1, len(errors) + 1), "y": errors, **line},
                {"x": [kept], "y": [errors[kept - 1]], **stop},
            ],
            height=320,
            showlegend=False,
            margin={"l": 70, "r": 20, "t": 10, "b": 55},
            xaxis=look.axis(
                "Boosting round", dtick=1 + len(errors) // 25, range=[0.5, len(errors) + 0.5]
            ),
            yaxis=look.axis(
                "Called wrongly", tickformat=".0%", range=[0, max(0.1, 1.15 * errors.max())]
            ),
        ),
    )


def _entries(people: People, fit: Fit, shares: dict[int, float]) -> Table:
    state, rows = fit.state, list[list[Cell]]()
    for at, (column, slope) in enumerate(
        zip(state["peaks"].tolist(), state["slopes"], strict=True)
    ):
        rows.append(
            [
                at + 1,
                people.features[column] if slope else "None varies",
                ("Case" if slope > 0 else "Control") if slope else None,
                float(f"{state['intercepts'][at]:.6g}"),
                float(f"{slope:.6g}"),
                slope * people.x[:, column].std(ddof=1),
                state["errors"][at],
                shares.get(column, 0),
            ]
        )
    return Table(
        title="Features in order of entry",
        note="The score is the sum of intercept + slope × feature over these rounds, and a "
        "positive one calls a case. A feature may enter again. After round 1, a direction is that "
        f"among the participants whom earlier rounds fitted worst. {DESCRIPTIVE}",
        columns=[
            Column(title="Boosting round", format="count"),
            Column(title="Feature"),
            Column(title="Higher points to"),
            Column(title="Intercept", format="number"),
            Column(title="Slope", format="number"),
            Column(title="Slope per SD", format="decimal"),
            Column(title="Cross-validation error", format="percent"),
            Column(title="Training parts that chose it", format="percent"),
        ],
        rows=rows,
    )


def _steadiness(people: People, evaluation: Evaluation, shares: dict[int, float]) -> Table:
    parts = len(evaluation.entered)
    first = Counter(split[0] for split in evaluation.entered if split)
    listed = sorted(shares, key=lambda column: (-shares[column], -first[column], column))
    return Table(
        title="How often each feature enters",
        note=f"Over {display.counted(parts, 'training part')}, "
        f"{display.counted(len(listed), 'feature')} entered"
        + (f"; these are the {MOST_LISTED} most often chosen. " if listed[MOST_LISTED:] else ". ")
        + "Neighbouring masses of one peak take turns. The parts share participants, so a chance "
        "difference or a bias can enter often too.",
        columns=[
            Column(title="Feature"),
            Column(title="Enters", format="percent"),
            Column(title="Enters first", format="percent"),
        ],
        rows=[[people.features[j], shares[j], first[j] / parts] for j in listed[:MOST_LISTED]],
    )
