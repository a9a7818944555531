"""What a result is worth in the clinic: leaf plot, decision curve, and a table by prevalence."""

from collections.abc import Sequence

import numpy as np

from biomarker_science.analyses.accuracy import plot
from biomarker_science.analyses.accuracy.comparison import STYLES
from biomarker_science.analyses.accuracy.findings import Findings
from biomarker_science.analyses.accuracy.plot import Point, Scene
from biomarker_science.analyses.accuracy.threshold_tables import cells, limits_note, with_limits
from biomarker_science.report import Cell, Column, Figure, Table, display, look
from biomarker_science.stats import predictive, usefulness
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.predictive import Performance

SECTION = "Use in the clinic"
PREVALENCES = (0.001, 0.01, 0.05, 0.1, 0.2, 0.5)
# Closer together near the ends, where the leaf's edges bend most.
PRIORS = (1 - np.cos(np.linspace(0, np.pi, 61)[1:-1])) / 2


def parts(found: Findings, scene: Scene) -> tuple[list[Figure], list[Table]]:
    """At the set threshold; without one at Youden's, corrected for having been chosen."""
    if found.at:
        name, own = found.rule(found.at.threshold), found.at.in_sample
        which = f"For {name}."
    elif youden := found.chosen.get("youden"):
        name = found.rule(youden.threshold)
        own = Performance(youden.sensitivity, youden.specificity, Estimate(), Estimate())
        which = f"For {name}, chosen by Youden's index, with its corrected accuracy."
    else:
        return [], []
    if own.sensitivity.value is None or own.specificity.value is None:
        return [], []
    tests = [
        Point(plot.short(t.calls.name), p.performance)
        for t, p in zip(found.tests, scene.tests, strict=True)
    ]
    figures = [
        leaf_plot(own, scene.prevalence, which),
        decision_curve([Point(name, own), *tests], scene.prevalence, scene.prevalence_text, which),
    ]
    return figures, [_by_prevalence(found, scene, own, which)]


def leaf_plot(found: Performance, prevalence: float, which: str = "") -> Figure:
    """The chance of being a case after each result, against that before it."""
    priors = np.union1d(PRIORS, [prevalence])
    after = [predictive.at_prevalence(found, prior) for prior in priors]
    edges = {
        "After a positive (PPV)": (np.array([cells(a.ppv) for a in after], float), "solid"),
        "After a negative (1 − NPV)": (1 - np.array([cells(a.npv) for a in after], float), "dash"),
    }
    x = np.r_[0, priors, 1].round(5)
    traces = []
    for name, (values, dash) in edges.items():
        if np.isnan(values).all():  # nobody has this result
            continue
        value, *limits = np.vstack([np.zeros(3), values, np.ones(3)]).T.round(4)
        outline = np.r_[x, x[::-1]], np.r_[limits[0], limits[1][::-1]]
        fill = {"fill": "toself", "fillcolor": "rgba(27, 98, 171, 0.13)"}
        traces.append(plot.plain_trace(*outline, mode="none", **fill))
        line = {"color": look.BLUE, "width": 2, "dash": dash}
        hover = "From %{x:.1%} to %{y:.1%}<extra></extra>"
        traces.append(
            {
                "name": name,
                "x": x,
                "y": value,
                "mode": "lines",
                "line": line,
                "hovertemplate": hover,
            }
        )
    upright = {"color": look.INK, "width": 1, "dash": "dot"}
    name = f"Prevalence {display.percent(prevalence)}"
    traces.append(
        plot.plain_trace(
            [prevalence] * 2, [0, 1], mode="lines", line=upright, name=name, showlegend=True
        )
    )
    axes = "Chance of being a case before the test", "Chance after the test"
    return Figure(
        title="Leaf plot",
        section=SECTION,
        caption=f"{which} Find a person's chance before the test, and read up to each edge. The "
        "wider the leaf, the more a result changes it. Shading is each edge's interval.".strip(),
        plotly=plot.square(traces, *axes, side=400, more=-20),
    )


def decision_curve(
    tests: Sequence[Point], prevalence: float, prevalence_text: str, which: str = ""
) -> Figure:
    """Net benefit of acting on each test's positives, beside acting on everyone and on nobody."""
    rates = [
        (t.name, t.performance.sensitivity.value, t.performance.specificity.value) for t in tests
    ]
    known = [(name, se, sp) for name, se, sp in rates if se is not None and sp is not None]
    # A test's benefit ends at the risk that equals its PPV.
    ends = np.array([predictive.posterior(prevalence, se, 1 - sp) for _, se, sp in known])
    risk = np.linspace(0, min(1.25 * np.nanmax([prevalence, *ends]), 0.99), 81)
    styles = [(look.BROWN, "solid"), *STYLES]
    lines = [
        (name, usefulness.net_benefit(se, sp, prevalence, risk), *style)
        for (name, se, sp), style in zip(known, styles, strict=False)
    ]
    return benefit_figure(lines, risk, prevalence, prevalence_text, which)


def benefit_figure(
    policies: Sequence[tuple[str, np.ndarray, str, str]],
    risk: np.ndarray,
    prevalence: float,
    prevalence_text: str,
    which: str,
) -> Figure:
    """A policy is a name, its net benefit at each `risk`, a colour and a dash."""
    lines = [
        *policies,
        ("Act on everyone", usefulness.net_benefit(1, 0, prevalence, risk), look.GREY, "solid"),
        ("Act on nobody", np.zeros(len(risk)), look.GREY, "dash"),
    ]
    traces = [
        {
            "name": look.literal(name),
            "x": risk.round(7),
            "y": (100 * benefit).round(5),
            "mode": "lines",
            "line": {"color": colour, "dash": dash, "width": 2},
            "hovertemplate": "%{y:.3g}",
        }
        for name, benefit, colour, dash in lines
    ]
    return Figure(
        title="Decision curve",
        section=SECTION,
        caption=f"{which} At a prevalence of {prevalence_text}. Choose the risk at which you would "
        "act, say with a biopsy: 10% accepts nine needless ones for each case found. The highest "
        "line there is the best policy. Net benefit is cases found, less false positives weighed "
        "by the odds of that risk.".strip(),
        plotly=look.figure(
            traces,
            height=420,
            margin={"l": 70, "r": 20, "t": 16, "b": 110},
            hovermode="x unified",
            xaxis=look.axis("Risk at which you would act", tickformat=".3~%"),
            yaxis=look.axis(
                "Net benefit per 100 people", range=[-15 * prevalence, 105 * prevalence]
            ),
        ),
    )


def _by_prevalence(found: Findings, scene: Scene, own: Performance, which: str) -> Table:
    assert own.sensitivity.value is not None
    assert own.specificity.value is not None
    rows: list[list[Cell]] = []
    for prevalence in sorted({*PREVALENCES, scene.prevalence}):
        at = predictive.at_prevalence(own, prevalence)
        bits = usefulness.mutual_information(
            own.sensitivity.value, own.specificity.value, prevalence
        )
        share = bits / usefulness.entropy(prevalence)
        remark = scene.source if prevalence == scene.prevalence else ""
        rows.append([prevalence, *cells(at.ppv, at.npv), bits, share, remark])
    return Table(
        title="At other prevalences",
        section=SECTION,
        note=f"{which} It assumes that sensitivity and specificity carry over, which they may not "
        f"where disease is milder. {limits_note(found)} Mutual information is how much of the "
        "doubt about the outcome a result removes, in bits and as a share of that doubt.",
        columns=[
            Column(title="Prevalence", format="percent"),
            *with_limits("percent", "PPV", "NPV"),
            Column(title="Mutual information, bits", format="decimal"),
            Column(title="Doubt removed", format="percent"),
            Column(title="Remark"),
        ],
        rows=rows,
    )
