"""The figure and the table of a PLS-DA model's loadings and VIP."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from biomarker_science.learning.engine import Evaluation, People
from biomarker_science.learning.learner import Fit, Options
from biomarker_science.learning.models import pls_influence
from biomarker_science.learning.models.linear_report import DESCRIPTIVE, MOST_LISTED
from biomarker_science.learning.models.pls_influence import Influence, Peak
from biomarker_science.report import Column, Figure, Table, look
from biomarker_science.report.thinning import thinned

MOST_BARS, MOST_NUMBERED, MOST_POINTS = 20, 8, 800
# For the components that are drawn: a colour, a line and a marker.
STYLES = ((look.BLUE, "solid", "circle"), (look.BROWN, "dot", "diamond"))
LOADINGS_LISTED = 3
_TIME = re.compile(r"s_\d+\.\d{2,}")
MEANING = (
    "VIP (variable importance in projection) is above 1 where the model leans on a feature more "
    "than on average. Each component is higher in cases, and a loading says how a feature moves "
    "with it."
)


def _places(names: Sequence[str]) -> np.ndarray | None:
    """The names as numbers, if they are rising ones such as times or masses: 512 or s_512."""
    prefix = "".join(names[0].rpartition("_")[:2])
    try:
        places = np.array([name.removeprefix(prefix) for name in names], dtype=float)
    except ValueError:
        return None
    return places if np.isfinite(places).all() and (np.diff(places) > 0).all() else None


def _are_times(names: Sequence[str]) -> bool:
    """Whether they are a chromatogram's features, which are a trace however sharp its peaks."""
    return len(names) >= 100 and all(map(_TIME.fullmatch, names))


def _along(names: Sequence[str], found: Influence, peaks: list[Peak]) -> dict[str, Any]:
    numbers = _places(names)
    place = np.arange(1, len(names) + 1) if numbers is None else numbers

    def trace(name: str, values: np.ndarray, at: np.ndarray, **more: Any) -> dict[str, Any]:
        more |= {"name": name, "x": place[at], "y": look.rounded(values[at], 3)}
        if numbers is None:
            more["customdata"] = [look.literal(names[j]) for j in at]
        label = "%{customdata}" if numbers is None else "%{x}"
        return {"mode": "lines", "hovertemplate": label + ": %{y}", **more}

    apexes = np.array([peak.apex for peak in peaks[:MOST_NUMBERED]])
    traces = [
        trace(
            "VIP",
            found.vip,
            thinned(found.vip, MOST_POINTS),
            line={"color": look.INK, "width": 1},
            showlegend=False,
        ),
        trace("Peak", found.vip, apexes, mode="text", textposition="top center", showlegend=False)
        | {"text": [str(rank + 1) for rank in range(len(apexes))]},
    ]
    for number, (loading, (colour, dash, _)) in enumerate(
        zip(found.loadings.T, STYLES, strict=False), 1
    ):
        line = {"color": colour, "dash": dash, "width": 1.2}
        traces.append(
            trace(
                f"Component {number}", loading, thinned(loading, MOST_POINTS), line=line, yaxis="y2"
            )
        )
    return look.figure(
        traces,
        height=480,
        showlegend=True,
        margin={"l": 70, "r": 20, "t": 10, "b": 85},
        xaxis=look.axis(
            "Feature, by column number"
            if numbers is None
            else "Retention time (s)"
            if _are_times(names)
            else "Feature",
            anchor="y2",
            mirror=False,
            range=[place[0], place[-1]],
        ),
        yaxis=look.axis("VIP", domain=[0.53, 1], mirror=False, range=[0, 1.15 * found.vip.max()]),
        yaxis2=look.axis("Loading", domain=[0, 0.47], mirror=False),
    )


def _ranked(names: Sequence[str], found: Influence, at: list[int]) -> dict[str, Any]:
    rank, labels = list(range(len(at))), [look.literal(names[j]) for j in at]
    common = {"y": rank, "customdata": labels, "hovertemplate": "%{customdata}: %{x}"}
    bars = {"type": "bar", "orientation": "h", "marker": {"color": look.GREY}, "showlegend": False}
    traces = [{"name": "VIP", "x": look.rounded(found.vip[at], 3), **bars, **common}]
    for number, (loading, (colour, _, symbol)) in enumerate(
        zip(found.loadings.T, STYLES, strict=False), 1
    ):
        marker = {"color": colour, "symbol": symbol, "size": 8}
        traces.append(
            {
                "name": f"Component {number}",
                "x": look.rounded(loading[at], 3),
                "xaxis": "x2",
                **common,
            }
            | {"mode": "markers", "marker": marker}
        )
    ticks = [look.literal(names[j] if len(names[j]) <= 24 else names[j][:23] + "…") for j in at]
    average = {"type": "line", "x0": 1, "x1": 1, "y0": 0, "y1": 1, "yref": "paper"}
    return look.figure(
        traces,
        height=130 + 20 * len(at),
        showlegend=True,
        margin={"l": 40, "r": 20, "t": 10, "b": 85},
        shapes=[average | {"line": {"color": look.INK, "width": 1, "dash": "dot"}}],
        xaxis=look.axis("VIP", domain=[0, 0.47], mirror=False),
        xaxis2=look.axis("Loading", domain=[0.53, 1], rangemode="tozero", zeroline=True)
        | {"zerolinecolor": look.GREY, "mirror": False},
        yaxis=look.axis("", tickvals=rank, ticktext=ticks, automargin=True, mirror=False)
        | {"range": [len(at) - 0.4, -0.6]},
    )


def explain(
    people: People, evaluation: Evaluation, fit: Fit, options: Options
) -> list[Figure | Table]:
    names, count = people.features, int(fit.chosen["Components"])
    found = pls_influence.influence(people.x, people.y, count)
    if not found.vip.any():
        note = "There are none, as no feature's mean differs between cases and controls."
        return [
            Table(title="Loadings and VIP", note=note, columns=[Column(title="Feature")], rows=[])
        ]
    note = f"The model has {count} component{'s' * (count > 1)}. {DESCRIPTIVE}"
    if _are_times(names) or pls_influence.is_trace(people.x):
        peaks = pls_influence.peaks(found.vip, MOST_LISTED)
        at, drawn = [peak.apex for peak in peaks], _along(names, found, peaks)
        title, heads = "The highest peaks of VIP", ["Peak", "Feature", "From", "To"]
        starts = [[str(rank), *(names[j] for j in peak)] for rank, peak in enumerate(peaks, 1)]
        note = f"A peak runs for as long as VIP is at least half its height. {note}"
        caption = f"{MEANING} The numbers are the table's peaks."
    else:
        at = np.argsort(-found.vip, kind="stable")[:MOST_LISTED].tolist()
        drawn = _ranked(names, found, at[:MOST_BARS])
        title, heads, starts = "Features by VIP", ["Feature"], [[names[j]] for j in at]
        caption = MEANING
        if len(names) > MOST_BARS:
            caption += (
                f" Of {len(names):,} features, the {MOST_BARS} with the highest VIP are drawn."
            )
    loadings = found.loadings[:, :LOADINGS_LISTED]
    higher = people.x[people.y].mean(axis=0) - people.x[~people.y].mean(axis=0)
    sides = np.select([higher > 0, higher < 0], ["Cases", "Controls"], "Neither")
    numbers = ["VIP", *(f"Loading {k + 1}" for k in range(loadings.shape[1]))]
    table = Table(
        title=title,
        note=note,
        columns=[
            *(Column(title=head) for head in [*heads, "Mean higher in"]),
            *(Column(title=head, format="decimal") for head in numbers),
        ],
        rows=[
            [*start, sides[j], found.vip[j], *loadings[j]]
            for start, j in zip(starts, at, strict=True)
        ],
    )
    return [Figure(title="Loadings and VIP", caption=caption, plotly=drawn), table]
