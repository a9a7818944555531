"""Which features a model of trees leans on."""

import numpy as np

from biomarker_science.learning.engine import Evaluation, People
from biomarker_science.learning.learner import Fit, Options, State
from biomarker_science.report import Column, Figure, Table, display, look

DRAWN, LISTED = 15, 30


def gain_shares(state: State) -> np.ndarray:
    """Each feature's share of all splits' gain; all 0 where nothing was split."""
    gain = np.bincount(state["feature"], np.maximum(state["gain"], 0), state["columns"])
    return gain / (gain.sum() or 1)


def explain(
    model: str, gain: str, people: People, evaluation: Evaluation, fit: Fit, options: Options
) -> list[Figure | Table]:
    share = gain_shares(fit.state)
    used = np.argsort(-share, kind="stable")[: np.count_nonzero(share)]
    title = f"Features used most by {model}"
    columns = [Column(title="Feature"), Column(title="Share of the gain", format="percent")]
    if not len(used):
        note = "No feature was used: no split bettered the fit, so everyone gets the same score."
        return [Table(title=title, note=note, columns=columns, rows=[])]
    drawn = used[:DRAWN]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": share[drawn],
        "y": np.arange(len(drawn)),
        "marker": {"color": look.BLUE},
        "hovertemplate": "%{x:.1%}<extra></extra>",
    }
    names = [look.literal(people.features[column]) for column in drawn]
    ticks = {"tickvals": list(range(len(drawn))), "ticktext": names, "autorange": "reversed"}
    figure = Figure(
        title=title,
        caption=f"Each feature's share of the {gain} (the gain), in one fit on everyone. It "
        "describes that fit and is no evidence for a marker: noise gets a ranking too, features "
        "with many values are favoured, and correlated features share their credit. The mean AUC "
        f"on people left out was {display.decimal(evaluation.mean_auc)}, where guessing gives 0.5.",
        plotly=look.figure(
            [bars],
            height=80 + 26 * len(drawn),
            margin={"t": 10, "b": 60, "r": 30},
            xaxis=look.axis("Share of the gain", tickformat=".1~%"),
            yaxis=look.axis("", automargin=True, showgrid=False, **ticks),
        ),
    )
    table = Table(
        title=f"Gain by feature in {model}",
        note=f"Features used: {len(used):,} of {len(share):,}; at most {LISTED} are listed. The "
        "shares are from one fit on everyone, not from people left out.",
        columns=columns,
        rows=[[people.features[column], share[column]] for column in used[:LISTED]],
    )
    return [figure, table]
