import numpy as np

from biomarker_science.analyses.accuracy.plot import square
from biomarker_science.analyses.signature.findings import Findings
from biomarker_science.analyses.signature.tables import PENALTY
from biomarker_science.learning import preparing
from biomarker_science.report import Figure, display, look
from biomarker_science.stats import roc

STEPS = 400


def _sensitivities(score: np.ndarray, y: np.ndarray, at: np.ndarray) -> np.ndarray:
    curve = roc.curve(score, y, np.arange(len(y)), "higher")
    order = np.lexsort((curve.tp, curve.fp))
    return np.interp(at, curve.fp[order] / curve.controls, curve.tp[order] / curve.cases)


def mean_curve(found: Findings) -> Figure:
    """The folds' curves are averaged upwards, so that the area under the line is the headline."""
    y, evaluation, best = found.people.y, found.first.evaluation, found.search.best
    at = (np.arange(STEPS) + 0.5) / STEPS
    folds = [_sensitivities(s[~np.isnan(s)], y[~np.isnan(s)], at) for s in evaluation.scores]
    x = found.people.x[:, best.columns]
    own = preparing.apply(preparing.fit(x, False), x) @ np.array(best.coefficients)
    lines = [
        ("Cross-validated", evaluation.mean_auc, np.mean(folds, axis=0), look.BLUE, "solid"),
        ("Apparent (too good)", best.auc, _sensitivities(own, y, at), look.BROWN, "dot"),
    ]
    traces = [
        {
            "x": [0, *look.rounded(at, 5), 1],
            "y": [0, *look.rounded(heights, 4), 1],
            "mode": "lines",
            "name": f"{name}: AUC {display.decimal(auc)}",
            "line": {"color": colour, "dash": dash},
            "showlegend": True,
        }
        for name, auc, heights, colour, dash in lines
    ]
    return Figure(
        title="ROC curve",
        caption=f"The solid line is the mean of the {len(folds):,} held-out folds' curves. The "
        "dotted line is the printed formula on the participants that it was fitted to.",
        plotly=square(traces, "1 − specificity", "Sensitivity"),
    )


def trace(found: Findings) -> Figure:
    """Penalties are spaced evenly, since a grid starts at 0 and then grows by factors."""
    rows, chosen = found.search.trace, found.search.best.penalty
    is_chosen = [row["penalty"] == chosen for row in rows]
    line = {
        "x": [f"{row['penalty']:g}" for row in rows],
        "y": np.array([row["aic_c"] for row in rows]),
        "mode": "lines+markers",
        "line": {"color": look.BLUE},
        "marker": {
            "size": [15 if chosen else 7 for chosen in is_chosen],
            "symbol": ["diamond" if chosen else "circle" for chosen in is_chosen],
        },
        "hovertemplate": "Penalty %{x}: %{y:.3f}<extra></extra>",
    }
    return Figure(
        title="Corrected AIC by penalty",
        section=PENALTY,
        caption="Higher is better. The diamond marks the penalty of the printed formula.",
        plotly=look.figure(
            [line],
            height=340,
            xaxis=look.axis("Penalty", type="category"),
            yaxis=look.axis("Corrected AIC"),
            margin={"t": 10, "b": 60, "r": 20},
        ),
    )
