"""Calibration as a figure and tables, the same for held-out scores and for a new round."""

from collections.abc import Mapping

from biomarker_science.report import Column, Figure, Table, display, look
from biomarker_science.report.measures import counts, interval_columns
from biomarker_science.stats.calibration import Calibration

METHOD = (
    "The calibration intercept is that of a logistic regression of the outcome with the predicted "
    "log-odds as an offset, and the slope that of one on those log-odds; both have Wald intervals."
)


def figure(found: Calibration, confidence: float, title: str, section: str = "") -> Figure:
    observed = [group.observed for group in found.groups]
    ideal = {"mode": "lines", "line": {"color": look.GREY, "dash": "dash", "width": 1}}
    points = {
        "x": [group.predicted for group in found.groups],
        "y": [share.value for share in observed],
        "mode": "markers",
        "marker": {"color": look.BLUE, "size": 9},
        "error_y": {
            "array": [(share.high or 0) - (share.value or 0) for share in observed],
            "arrayminus": [(share.value or 0) - (share.low or 0) for share in observed],
            "color": look.BLUE,
            "thickness": 1,
        },
        "text": [f"{share.hits:,} of {share.total:,}" for share in observed],
        "hovertemplate": "Predicted %{x:.1%}; %{text} are cases<extra></extra>",
        "name": "A group of participants",
    }
    shares = {"range": [-0.02, 1.02], "tickformat": ".0%", "constrain": "domain"}
    few = " One group says little: there are too few participants, or too many equal risks."
    return Figure(
        title=title,
        section=section,
        caption="Participants are grouped by predicted risk. Points below the line mean that risks "
        f"are too high. Bars are exact {display.stated_percent(confidence)} intervals."
        + few
        * (len(observed) == 1),
        plotly=look.figure(
            [{"x": [0, 1], "y": [0, 1], **ideal, "name": "Perfect calibration"}, points],
            height=460,
            xaxis=look.axis("Predicted risk", **shares),
            yaxis=look.axis("Share who are cases", scaleanchor="x", **shares),
            margin={"t": 10, "b": 90, "r": 20},
        ),
    )


def table(
    found: Mapping[str, Calibration], confidence: float, title: str, section: str = ""
) -> Table:
    """A row for each set of scores, by its name."""
    gaps = [
        f"{name}, {part}: {estimate.why}"
        for name, one in found.items()
        for part, estimate in (("intercept", one.intercept), ("slope", one.slope))
        if estimate.why
    ]
    reading = (
        "Ideal: intercept 0 (below it, risks are too high) and slope 1 (below it, they are too "
        "extreme). A lower Brier score is better; guessing gives everyone the share of cases."
    )
    return Table(
        title=title,
        section=section,
        note=" ".join([*gaps, reading]),
        columns=[
            Column(title="Scores"),
            *interval_columns("Intercept", "decimal", confidence),
            *interval_columns("Slope", "decimal", confidence),
            *(Column(title=name, format="decimal") for name in ("Brier score", "By guessing")),
        ],
        rows=[
            [
                name,
                *(v for e in (one.intercept, one.slope) for v in (e.value, e.low, e.high)),
                one.brier.value,
                one.brier_of_guess,
            ]
            for name, one in found.items()
        ],
    )


def groups_table(found: Calibration, confidence: float, section: str = "") -> Table:
    return Table(
        title="Predicted and observed risk",
        section=section,
        columns=[
            Column(title="Mean predicted risk", format="percent"),
            *counts("Cases", "Participants"),
            *interval_columns("Observed", "percent", confidence),
        ],
        rows=[
            [g.predicted, (o := g.observed).hits, o.total, o.value, o.low, o.high]
            for g in found.groups
        ],
    )
