"""The look that all figures share. A figure is Plotly's JSON, written as plain dicts."""

import html
from collections.abc import Iterable
from typing import Any

# Told apart with any colour vision; series also differ in their symbols.
BROWN = "#a8500f"
BLUE = "#1b62ab"
INK = "#1f2933"
GREY = "#8b96a3"
GRID = "#edf0f3"


def literal(text: str) -> str:
    """Users' text, safe in a label: Plotly reads HTML, `%{...}` templates and `$...$` TeX."""
    return html.escape(text, quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


def rounded(values: Iterable[float], digits: int) -> list[float]:
    """To significant digits, which keeps a long line's JSON small."""
    return [float(f"{value:.{digits}g}") for value in values]


def axis(title: str, **more: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 10},
        "showline": True,
        "mirror": True,
        "linecolor": INK,
        "ticks": "outside",
        "tickcolor": INK,
        "gridcolor": GRID,
        "zeroline": False,
        **more,
    }


def figure(traces: list[dict[str, Any]], *, height: int, **layout: Any) -> dict[str, Any]:
    """The width is left to the page."""
    return {
        "data": [{"type": "scatter", **trace} for trace in traces],
        "layout": {
            "height": height,
            "font": {"family": "Helvetica, Arial, sans-serif", "size": 13, "color": INK},
            "paper_bgcolor": "white",
            "plot_bgcolor": "white",
            "hovermode": "closest",
            "legend": {
                "orientation": "h",
                "x": 0.5,
                "xanchor": "center",
                "y": 0,
                "yref": "container",
                "yanchor": "bottom",
                "font": {"size": 12},
                "itemclick": False,
                "itemdoubleclick": False,
            },
            **layout,
        },
    }
