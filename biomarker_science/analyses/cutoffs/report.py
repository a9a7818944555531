"""The findings in words, tables and a figure."""

from typing import Any

import numpy as np

from biomarker_science.analyses.cutoffs.findings import Findings
from biomarker_science.analyses.cutoffs.limits import Limits
from biomarker_science.report import Column, Figure, Table, display, look, measures
from biomarker_science.stats.estimate import Estimate

ROW = 34
MARGIN = {"l": 20, "r": 24, "t": 10, "b": 90}
TICKS = [0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.4, 2, 3, 5, 10, 30, 100]


def answer(found: Findings) -> str:
    estimated = sum(marker.new is not None for marker in found.markers)
    rate = measures.with_interval(found.observed, found.settings.confidence)
    return (
        f"With new limits for {estimated} of {display.counted(len(found.markers), 'marker')}, "
        f"{rate} of {found.pairs.count:,} healthy pairs are positive somewhere in the panel, each "
        f"left out of its own limits; by formula, {display.percent(found.expected)}."
    )


def notes(found: Findings) -> list[str]:
    data, lacking = found.pairs.data, [m for m in found.markers if not m.new]
    lists = {
        "No new limits for {}; the current ones stay, and count in the rates.": [
            m.name for m in lacking if m.current
        ],
        "No limits at all for {}, so the rates leave them out and are too low.": [
            m.name for m in lacking if not m.current
        ],
        "The table has no column for {}, of the default panel.": found.pairs.absent,
    }
    return [
        *data.notes,
        *measures.left_out_note(data.excluded),
        *(note.format(measures.listed(names)) for note, names in lists.items() if names),
        "These same people would flatter the new limits, so measure specificity on others.",
    ]


def limits_table(found: Findings) -> Table:
    ends = ("Current lower", "Current upper", "New lower", "New upper")
    return Table(
        title="Limits of each marker",
        note="Informative: pairs with a ratio or a bound. Positive: with each pair left out of its "
        "own limits.",
        columns=[
            Column(title="Marker"),
            *measures.counts("Ratios", "Bounds"),
            Column(title="Informative", format="percent"),
            *(Column(title=title, format="decimal") for title in ends),
            *measures.counts("Positive"),
            Column(title="By formula", format="percent"),
            Column(title="Remark"),
        ],
        rows=[
            [
                *(m.name, len(m.measured), m.bounds),
                (len(m.measured) + m.bounds) / found.pairs.count,
                *(m.current or (None, None)),
                *(m.new or (None, None)),
                *(int(m.positive.sum()), m.expected, m.why),
            ]
            for m in found.markers
        ],
    )


def rates_table(found: Findings) -> Table:
    return measures.measures_table(
        "Healthy pairs positive at any marker",
        [
            ("New limits, each pair left out", found.observed, "percent"),
            ("New limits, by formula", Estimate(found.expected), "percent"),
            ("Current limits", found.at_present, "percent"),
        ],
        found.settings.confidence,
        "The rates are of LOH by ratio. New alleles also make a sample positive, and add to them.",
    )


def _spans(name: str, spans: list[Limits | None], shift: float, **style: Any) -> dict[str, Any]:
    drawn = [(row + shift, span) for row, span in enumerate(spans) if span]
    return {
        "name": name,
        "x": [x for _, span in drawn for x in (*span, None)],
        "y": [y for row, _ in drawn for y in (row, row, None)],
        "mode": "lines+markers",
        "line": {"width": 1.5, **style},
        "marker": {"symbol": "line-ns-open", "size": 9, "color": style["color"]},
        "hovertemplate": f"{name}: %{{x:.3f}}<extra></extra>",
    }


def figure(found: Findings) -> Figure:
    markers = found.markers
    rows = np.arange(len(markers))
    traces = [
        {
            "name": "A healthy pair's ratio",
            "x": np.concatenate([m.measured for m in markers]).round(4),
            "y": rows.repeat([len(m.measured) for m in markers]),
            "mode": "markers",
            "marker": {"color": look.INK, "size": 5, "opacity": 0.35},
            "hovertemplate": "Ratio %{x:.3f}<extra></extra>",
        },
        _spans("New limits", [m.new for m in markers], -0.22, color=look.BLUE),
        _spans("Current limits", [m.current for m in markers], 0.22, color=look.BROWN, dash="dot"),
    ]
    labels = [f"{look.literal(m.name)} (n = {len(m.measured):,})" for m in markers]
    return Figure(
        title="Healthy ratios, with new and current limits",
        caption="One stray ratio widens limits that come from a standard deviation. Look at its "
        "peaks before taking them over.",
        plotly=look.figure(
            traces,
            height=ROW * (len(rows) + 1) + MARGIN["t"] + MARGIN["b"],
            margin=MARGIN,
            xaxis=look.axis("Ratio (log scale)", type="log", tickvals=TICKS),
            yaxis=look.axis(
                "", tickvals=rows, ticktext=labels, range=[len(rows), -1], automargin=True
            ),
        ),
    )


def methods(found: Findings) -> str:
    settings = found.settings
    if settings.method == "percentile":
        low, high = settings.percentile, 100 - settings.percentile
        how = f"percentiles {low:g} and {high:g} of its ratios: the r-th from each end"
        how += ", with r = p(n + 1) rounded down"
        chance = "2r / (n + 1)"
    else:
        scale = "log ratios" if settings.method == "log_sd" else "ratios"
        how = f"the mean ± {settings.k:g} SD of its {scale}"
        chance = (
            f"taken from Student's t with n − 1 df at {settings.k:g} / √(1 + 1/n), which assumes "
            f"normal {scale} and allows for the limits being estimated"
        )
    return (
        f"Limits were estimated from {found.pairs.count:,} healthy matched pairs "
        f"({measures.listed(settings.control)}), one for each participant: their first with the "
        f"most ratios. A marker's limits were {how}. No outlier was removed. A bound from a lost "
        "allele was not used for the limits, but counted as positive when beyond them. The "
        "observed false-positive rate is the share of pairs outside any marker's limits, "
        "estimated again without that pair; its interval is exact (Clopper-Pearson). The formula "
        "is 1 − ∏(1 − hα) over markers taken as independent, where h is the share of pairs with a "
        f"measured ratio and α, the chance that a new one falls outside the limits, is {chance}. "
        "Bounds, and markers without new limits, entered it at their observed rates."
    )
