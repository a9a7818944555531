"""One call drawn for review: blood above urine, and the ratio against its limits."""

import html
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from biomarker_science.msa.alleles import find_alleles
from biomarker_science.msa.peaks import BASE, Artefact, gather
from biomarker_science.msa.settings import Marker, MsaLabSettings, MsaSettings
from biomarker_science.msa.words import STATUSES
from biomarker_science.refusal import Refusal

Json = dict[str, Any]

INK, MUTED, ALLELE, ALERT = "#1f2937", "#6b7280", "#0b5cad", "#b93c0b"
ARTEFACTS = {
    Artefact.NONE: "other peak",
    Artefact.STUTTER: "stutter",
    Artefact.PLUS_A: "plus-A",
    Artefact.PULL_UP: "pull-up",
    Artefact.OUT_OF_RANGE: "out of range",
}
# Smaller peaks are named on hover only, or a noisy baseline would be all labels.
NAMED_FROM = 0.03
# A peak is drawn as a bell; the export holds only its size and height.
BELL_X = np.linspace(-0.6, 0.6, 17)
BELL_Y = np.exp(-((BELL_X / 0.25) ** 2))
PANES = [("y", [0.68, 1]), ("y2", [0.3, 0.62])]


def locus_figure(
    arrays: pd.DataFrame,
    uses: pd.DataFrame,
    analyte: str,
    result: Mapping[str, Any],
    settings: MsaSettings,
    lab_settings: MsaLabSettings,
) -> Json:
    """A Plotly figure as plain JSON. `uses` holds one sample; `result` is its row for `analyte`."""
    names = [marker.name for marker in settings.markers]
    if analyte not in names:
        raise Refusal(f'"{analyte}" is not a marker of this assay, so it has no peaks to draw.')
    locus = names.index(analyte)
    if uses["sample"].nunique() > 1:
        raise ValueError("A figure shows one sample.")

    # A row without a reading stands in for a sample that has none yet.
    unread = {"sample": [""], "tube": ["B"], "analyte": [analyte], "reading": [-1]}
    uses = uses if len(uses) else pd.DataFrame(unread)
    traces = gather(arrays, uses, settings, lab_settings.ceiling)
    peaks, alleles = traces.peaks, find_alleles(traces, settings)
    shown = np.flatnonzero(peaks.trace // 2 == locus)
    place = peaks.position / BASE
    size_axis = _axis(anchor="y2", title={"text": "Size (bp)", "standoff": 4})
    if len(shown):
        # The baseline's noise can span a marker's whole range; open on the peaks that matter.
        tall = shown[peaks.height[shown] >= NAMED_FROM * peaks.height[shown].max()]
        size_axis["range"] = [float(place[tall].min() - 5), float(place[tall].max() + 5)]
    if np.isnan(peaks.size[shown]).any():
        labels = arrays["label"].iloc[peaks.row[shown]]
        ticks = dict(zip(place[shown].tolist(), map(_text, labels), strict=True))
        size_axis |= {"tickvals": list(ticks), "ticktext": list(ticks.values())}
        size_axis["title"]["text"] = "Allele (the export has no sizes)"

    layout: Json = {
        "title": _title(analyte, result),
        "height": 560,
        "margin": {"l": 80, "r": 70, "t": 70, "b": 35},
        "font": {"color": INK, "size": 12},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "showlegend": False,
        "hovermode": "closest",
        "xaxis": size_axis,
        "shapes": [],
        "annotations": [],
    }
    data: list[Json] = []
    specimens = settings.reference_specimen, settings.test_specimen
    for tube, (axis, domain) in enumerate(PANES):
        chosen = (alleles.blood, alleles.urine)[tube][:, locus].tolist()
        own = shown[peaks.trace[shown] % 2 == tube].tolist()
        top = float(max(peaks.height[own].max(initial=0), 1.5 * settings.min_height))
        layout[axis.replace("y", "yaxis")] = _axis(
            domain=domain,
            range=[0, 1.3 * top],
            title={"text": f"{_text(specimens[tube].capitalize())} (RFU)", "standoff": 10},
            automargin=True,
            tickformat=",d",
        )
        for peak in own:
            name, colour = ARTEFACTS[Artefact(peaks.artefact[peak])], MUTED
            if peak in chosen:
                name, colour = f"allele {chosen.index(peak) + 1}", ALLELE
            elif peak in alleles.all_foreign:
                name = "new allele" if result["status"] == "new_allele" else "not in blood"
                colour = ALERT
            x, height = float(place[peak]), float(peaks.height[peak])
            data.append(_peak(x, height, float(peaks.size[peak]), name, colour, axis))
            if colour != MUTED:
                text = f"<b>{name.capitalize()}</b><br>{height:,.0f}"
                layout["annotations"].append(_note(text, x, height, "x", axis, colour))
            elif height >= NAMED_FROM * top:
                note = _note(name, x, height, "x", axis, colour)
                layout["annotations"].append(note | {"textangle": -90 * (height < 0.75 * top)})
        for number, (sought, found) in enumerate(zip(alleles.blood[:, locus], chosen, strict=True)):
            if own and sought >= 0 and found < 0:
                text = f"<b>Allele {number + 1}</b><br>no peak"
                layout["annotations"].append(
                    _note(text, float(place[sought]), settings.min_height, "x", axis, ALLELE)
                )
        if not own:
            text = "No peaks to show" if traces.read[locus, tube] else "No reading yet"
            layout["annotations"].append(_note(text, 0.5, top * 0.8, "paper", axis, INK))
            data.append({"type": "scatter", "x": [], "y": [], "yaxis": axis})
        for name, level in ("floor", settings.min_height), ("ceiling", lab_settings.ceiling):
            if level < 1.3 * top:
                layout["shapes"].append(_line((0, 1), (level, level), "paper", axis, "dot"))
                note = _note(f"{name}<br>{level:,.0f}", 1, level, "paper", axis, MUTED)
                layout["annotations"].append(note | {"xanchor": "left", "yanchor": "middle"})
    if not len(shown):
        size_axis["showticklabels"] = False
    data.append(_ratio_scale(settings.markers[locus], result, layout))
    return {"data": data, "layout": layout}


def _text(text: object) -> str:
    # Plotly reads tags and entities, but knows no entity for a quotation mark.
    return html.escape(str(text), quote=False)


def _title(analyte: str, result: Mapping[str, Any]) -> Json:
    status = STATUSES.get(result["status"], result["status"])
    return {
        "text": f"<b>{_text(analyte)}: {_text(status)}</b>",
        "subtitle": {"text": _text(result.get("reason") or ""), "font": {"size": 13}},
        "font": {"size": 15},
        "x": 0,
        "xref": "paper",
    }


def _axis(**options: Any) -> Json:
    return {"showgrid": False, "zeroline": False, "showline": True, "linecolor": MUTED, **options}


def _note(text: str, x: float, y: float, xref: str, yref: str, colour: str) -> Json:
    return {
        "text": text,
        "x": x,
        "y": y,
        "xref": xref,
        "yref": yref,
        "yanchor": "bottom",
        "showarrow": False,
        "font": {"color": colour, "size": 11},
    }


def _line(x: tuple[float, float], y: tuple[float, float], xref: str, yref: str, dash: str) -> Json:
    ends = {"x0": x[0], "x1": x[1], "y0": y[0], "y1": y[1], "xref": xref, "yref": yref}
    return {"type": "line", **ends, "line": {"color": MUTED, "width": 1, "dash": dash}}


def _peak(x: float, height: float, size: float, name: str, colour: str, axis: str) -> Json:
    where = "" if math.isnan(size) else f"{size:.2f} bp, "
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": np.round(x + BELL_X, 3).tolist(),
        "y": np.round(height * BELL_Y, 1).tolist(),
        "yaxis": axis,
        "fill": "tozeroy",
        "opacity": 0.6 if colour == MUTED else 1,
        "line": {"color": colour, "width": 1.5, "shape": "spline"},
        "hovertemplate": f"{name}: {where}{height:,.0f} RFU<extra></extra>",
    }


def _ratio_scale(marker: Marker, result: Mapping[str, Any], layout: Json) -> Json:
    """Add a log scale with the limits to the layout, and return the trace that marks the ratio."""
    value = result.get("value")
    ratios = [] if value is None or pd.isna(value) or value <= 0 else [float(value)]
    at = [math.log(ratio) for ratio in ratios]
    lower, upper = math.log(marker.lower), math.log(marker.upper)
    reach = max(2.2 * -lower, 2.2 * upper, *(1.25 * abs(x) for x in at))
    layout["xaxis2"] = _axis(
        anchor="y3",
        range=[-reach, reach],
        tickvals=[lower, upper],
        ticktext=[f"{marker.lower:g}", f"{marker.upper:g}"],
        ticks="outside",
        fixedrange=True,
    )
    layout["yaxis3"] = {"domain": [0, 0.15], "range": [0, 3], "visible": False, "fixedrange": True}
    band = _line((lower, upper), (0, 1), "x2", "y3", "solid")
    layout["shapes"].append(band | {"type": "rect", "fillcolor": "#e5e7eb", "layer": "below"})
    for text, x, anchor in [
        ("← LOH: allele 1 lost", -reach, "left"),
        ("negative", (lower + upper) / 2, "center"),
        ("LOH: allele 2 lost →", reach, "right"),
    ]:
        layout["annotations"].append(_note(text, x, 0.1, "x2", "y3", INK) | {"xanchor": anchor})
    if not ratios:
        layout["annotations"].append(_note("<b>No ratio</b>", 0, 1.3, "x2", "y3", INK))
    sign = _text(result.get("qualifier") or "=")
    return {
        "type": "scatter",
        "mode": "markers+text",
        "name": "ratio",
        "x": at,
        "y": [1.3] * len(at),
        "xaxis": "x2",
        "yaxis": "y3",
        "text": [f"<b>Ratio {sign} {ratio:.4g}</b>" for ratio in ratios],
        "textposition": "top center",
        "marker": {"symbol": "triangle-down", "size": 13, "color": INK},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
