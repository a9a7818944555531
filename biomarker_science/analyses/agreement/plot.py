"""Observed agreement beside what chance would give, for each pair of labs or each marker."""

from typing import Any

from biomarker_science.analyses.agreement.findings import Findings
from biomarker_science.report import Figure, display, look

ROW = 26
MARGIN = {"l": 20, "r": 24, "t": 10, "b": 90}


def observed_and_expected(found: Findings) -> Figure:
    pairs = found.compared
    names = [pair.name for pair in pairs]
    if len(pairs) == 1 and (others := [p for p in found.other_markers if p.labs == pairs[0].labs]):
        pairs = [*pairs, *(pair for pair in others if pair.compared)]
        names = [found.rows.data.label(pair.marker) for pair in pairs]
    rows = list(range(len(pairs)))
    observed = [pair.found.observed for pair in pairs]
    level = display.stated_percent(found.settings.confidence)
    traces: list[dict[str, Any]] = [
        {
            "x": [x for estimate in observed for x in (estimate.low, estimate.high, None)],
            "y": [y for row in rows for y in (row, row, None)],
            "mode": "lines",
            "line": {"color": look.BLUE, "width": 1.5},
            "showlegend": False,
            "hoverinfo": "skip",
        },
        {
            "name": f"Observed, with {level} interval",
            "x": [estimate.value for estimate in observed],
            "y": rows,
            "mode": "markers",
            "marker": {"color": look.BLUE, "size": 9},
            "hovertemplate": "Observed %{x:.1%}<extra></extra>",
        },
        {
            "name": "Expected by chance",
            "x": [pair.found.expected for pair in pairs],
            "y": rows,
            "mode": "markers",
            "marker": {"color": look.BROWN, "size": 9, "symbol": "diamond-open"},
            "hovertemplate": "Expected %{x:.1%}<extra></extra>",
        },
    ]
    labels = [f"{look.literal(n)} (n = {p.compared:,})" for n, p in zip(names, pairs, strict=True)]
    return Figure(
        title="Agreement, observed and by chance",
        caption="The share of samples given the same call by both labs. Only the distance from "
        "the diamond to the dot is evidence that the labs measure the same thing.",
        plotly=look.figure(
            traces,
            height=ROW * (len(rows) + 1) + MARGIN["t"] + MARGIN["b"],
            margin=MARGIN,
            xaxis=look.axis("Agreement", range=[0, 1.02], tickformat=".0%", dtick=0.2),
            yaxis=look.axis(
                "", tickvals=rows, ticktext=labels, range=[len(rows), -1], automargin=True
            ),
        ),
    )
