"""One result's wells, beside their mean and the threshold."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from biomarker_science.general import values as v
from biomarker_science.general.settings import GeneralSettings
from biomarker_science.report.look import BLUE, BROWN, INK, axis, figure, literal

_SYMBOLS = {"<": "triangle-down", "≤": "triangle-down", ">": "triangle-up", "≥": "triangle-up"}
_LEVELS = [v.INVALID, v.NEGATIVE, v.EQUIVOCAL, v.POSITIVE]


def wells_figure(
    arrays: pd.DataFrame,
    uses: pd.DataFrame,
    name: str,
    result: Mapping[str, Any],
    settings: GeneralSettings,
    lab_settings: object = None,
) -> dict[str, Any] | None:
    analyte = settings.by_name[name]
    wells = arrays[arrays["reading"].isin(uses.loc[uses["analyte"] == name, "reading"])]
    if wells.empty:
        return None
    is_number = wells["word"] == v.NUMBER
    in_words = not is_number.any()
    places = list(range(1, len(wells) + 1))
    ticks, said = [], []
    for place, well in zip(places, wells.to_dict("records"), strict=True):
        is_drawn = in_words or well["word"] == v.NUMBER
        ticks.append(
            literal(well["well"] or str(place)) + ("" if is_drawn else f": {well['word']}")
        )
        said.append(literal(f"{well['sign']}{well['value']:g}") if well["word"] == v.NUMBER else "")
    heights = wells["word"] if in_words else wells["value"].astype(object).where(is_number, None)
    traces = [
        {
            "name": "Well",
            "x": places,
            "y": heights.tolist(),
            "text": said,
            "mode": "markers+text",
            "textposition": "middle right",
            "hoverinfo": "skip",
            "marker": {
                "size": 12,
                "color": BLUE,
                "symbol": [_SYMBOLS.get(sign, "circle") for sign in wells["sign"]],
            },
        }
    ]
    span = [0.5, len(wells) + 0.5]
    mean = result["value"] if is_number.sum() > 1 else None
    for label, level, line in (
        ("Mean", mean, {"color": INK, "width": 1}),
        ("Threshold", analyte.threshold, {"color": BROWN, "dash": "dash"}),
    ):
        if level is not None and not in_words:
            drawn = {"x": span, "y": [level] * 2, "mode": "lines", "line": line}
            traces.append({"name": f"{label} {level:g}", **drawn})
    scale: dict[str, Any] = {"rangemode": "tozero"}
    if in_words:
        scale = {"type": "category", "categoryarray": _LEVELS, "range": [-0.5, len(_LEVELS) - 0.5]}
    return figure(
        traces,
        height=340,
        margin={"l": 80, "r": 20, "t": 20, "b": 90},
        xaxis=axis("Well", range=span, tickvals=places, ticktext=ticks),
        yaxis=axis(literal(analyte.label), automargin=True, **scale),
    )
