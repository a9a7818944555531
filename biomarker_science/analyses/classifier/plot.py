from itertools import compress

import numpy as np

from biomarker_science.analyses.accuracy.plot import (
    LEGEND_ROW,
    Point,
    Scene,
    key,
    short,
    square,
    ss_pv_roc,
)
from biomarker_science.analyses.classifier.findings import Findings, Judged, Resampled
from biomarker_science.report import Figure, display, look
from biomarker_science.report.measures import listed
from biomarker_science.stats import roc
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.predictive import Performance, posterior

BIN = 0.02
COLOURS = (look.BLUE, look.BROWN, look.INK)
DASHES = ("solid", "dash", "dot", "dashdot")


def site_curves(found: Findings) -> Figure:
    """Each site has its own model and its own level of scores, so a pooled curve would mislead."""
    model, people, traces = found.first, found.people, []
    areas = model.splits["auc"]
    for n, site in enumerate(np.flatnonzero(~np.isnan(areas)).tolist()):
        person = np.flatnonzero(people.site == site)
        curve = roc.curve(model.evaluation.scores[site, person], people.y[person], person, "higher")
        name = f"{short(people.sites[site])}: AUC {display.decimal(areas[site])}"
        traces.append(
            {
                "x": curve.fp / curve.controls,
                "y": curve.tp / curve.cases,
                "mode": "lines",
                "name": look.literal(name),
                "line": {"color": COLOURS[n % len(COLOURS)], "dash": DASHES[n % len(DASHES)]},
                "showlegend": True,
            }
        )
    caption = (
        f"{model.title}: each site is scored by a model trained on the others. The mean AUC is "
        f"{display.decimal(model.evaluation.mean_auc)}."
    )
    if none := list(compress(people.sites, np.isnan(areas))):
        caption += f" No curve, for having only cases or only controls: {listed(none)}."
    more = LEGEND_ROW * max((len(traces) + 1) // 2 - 3, 0)
    return Figure(
        title="ROC curve of each held-out site",
        caption=caption,
        plotly=square(traces, "1 − specificity", "Sensitivity", more=more),
    )


def curves(found: Findings) -> Figure:
    """All held-out scores as one curve. A participant is in it many times, so it has no band."""
    model, y, stated = found.first, found.people.y, found.settings.prevalence
    split, person = np.nonzero(~np.isnan(model.evaluation.scores))
    score, case = model.evaluation.scores[split, person], y[person]
    prevalence = stated or float(y.mean())
    by_design = ", by design" * bool(found.gathered.cohort.data.case_control)
    scene = Scene(
        "the score",
        roc.curve(score, case, person, "higher"),
        Estimate(model.evaluation.mean_auc),
        prevalence,
        source="set" if stated else f"the sample's{by_design}",
        tests=[_at_threshold(score, case, model.learner.threshold, prevalence)],
    )
    figure = ss_pv_roc(scene)
    facts = [
        f"{model.title}, held-out scores",
        f"Mean AUC {display.decimal(model.evaluation.mean_auc)}",
        f"Prevalence {scene.prevalence_text}",
        f"{display.counted(int(y.sum()), 'case')}, {display.counted(int((~y).sum()), 'control')}",
    ]
    figure.plotly["layout"]["annotations"][0]["text"] = "<br>".join(map(look.literal, facts))
    caption = (
        f"The {len(score):,} held-out scores of all {found.part}s together, with thresholds along "
        "the curves. Counts are of scores, and no interval is drawn. Both curves are best at the "
        f"top left. The PV-ROC curve is at a prevalence of {scene.prevalence_text}. A threshold "
        "picked from this plot will do worse on new participants than it does here."
    )
    return figure.model_copy(update={"caption": caption})


def _at_threshold(
    score: np.ndarray, case: np.ndarray, threshold: float, prevalence: float
) -> Point:
    hit, false = (np.array([(score[rows] > threshold).mean()]) for rows in (case, ~case))
    ppv, npv = posterior(prevalence, hit, false), posterior(1 - prevalence, 1 - false, 1 - hit)
    shares = np.concatenate([hit, 1 - false, ppv, npv]).tolist()
    return Point(
        f"The model's own threshold, {threshold:g}",
        Performance(*(Estimate(None if np.isnan(share) else share) for share in shares)),
    )


def permutations(found: Resampled, model: Judged, section: str = "") -> Figure:
    evaluation, part = model.evaluation, found.part
    assert evaluation.p is not None
    edges = np.linspace(0, 1, round(1 / BIN) + 1)
    real = evaluation.auc[~np.isnan(evaluation.auc)]
    traces, top = [], 0.0
    for name, values, colour, pattern in (
        ("Shuffled outcomes: each permutation's mean", evaluation.shuffled, look.GREY, ""),
        (f"True outcomes: each {part}", real, look.BLUE, "/"),
    ):
        count = np.histogram(values, edges)[0]
        filled = count > 0
        top = max(top, count.max() / len(values))
        traces.append(
            {
                "type": "bar",
                "name": name,
                "x": (edges[:-1] + BIN / 2)[filled].round(3),
                "y": count[filled] / len(values),
                "customdata": count[filled],
                "width": BIN,
                "opacity": 0.75,
                "marker": {"color": colour, "pattern": {"shape": pattern, "solidity": 0.6}},
                "hovertemplate": f"Near %{{x}}: %{{customdata}} of {len(values)}<extra></extra>",
            }
        )
    mean = evaluation.mean_auc
    traces.append(
        key(
            f"True outcomes: mean {display.decimal(mean)}, p = {display.p_value(evaluation.p)}",
            x=[mean, mean],
            y=[0, top * 1.08],
            mode="lines",
            line={"color": look.INK, "width": 2.5},
            hoverinfo="skip",
        )
    )
    least = min(evaluation.shuffled.min(), real.min(), 0.3)
    times = display.counted(len(evaluation.shuffled), "time")
    within = " within site" * (len(found.people.sites) > 1)
    return Figure(
        title="Permutation test" + f": {model.title}" * (len(found.models) > 1),
        section=section,
        caption=f"Outcomes were shuffled{within} {times}, and every {part}, its tuning "
        "included, was run again. The test sets the line against "
        f"the grey bars. The hatched bars are single {part}s, which vary more than a mean does.",
        plotly=look.figure(
            traces,
            height=420,
            barmode="overlay",
            margin={"l": 70, "r": 20, "t": 16, "b": 120},
            xaxis=look.axis("AUC on held-out participants", range=[least - 2 * BIN, 1 + BIN]),
            yaxis=look.axis("Share", tickformat=".0%", range=[0, top * 1.08]),
        ),
    )
