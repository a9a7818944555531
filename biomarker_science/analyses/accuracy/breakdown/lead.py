"""The lead time of a positive test: a table, and each case's course."""

import numpy as np
import pandas as pd

from biomarker_science.analyses.accuracy.breakdown import drawing
from biomarker_science.analyses.accuracy.breakdown.section import short
from biomarker_science.analyses.accuracy.breakdown.timing import Timing
from biomarker_science.report import Figure, Table, look
from biomarker_science.report.measures import Measure, measures_table
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.lead_time import lead_times, median, occasions
from biomarker_science.stats.proportions import limits
from biomarker_science.stats.strata import Comparer, Stratum

MOST_CASES = 100


def parts(when: Timing, judge: Comparer, everyone: Stratum, section: str) -> tuple[Figure, Table]:
    """Each participant counts once here, so nothing is resampled."""
    assert judge.positive is not None
    cases, controls = judge.called(everyone.cases), judge.called(everyone.controls)
    tests = occasions(when.participant[cases], when.before[cases], judge.positive[cases])
    leads = lead_times(tests)
    alarms = pd.Series(judge.positive[controls]).groupby(when.participant[controls]).any()

    def share(hits: pd.Series, why: str = "") -> Estimate:
        if hits.empty:
            return Estimate(why=why)
        value = float(hits.mean())
        low, high = limits(value, len(hits), judge.confidence, judge.method)
        return Estimate(value, low, high, hits=int(hits.sum()), total=len(hits))

    def middle(times: pd.Series) -> Estimate:
        found = median(times.dropna().to_numpy(), judge.confidence)
        value, low, high = (v and short(v) for v in (found.value, found.low, found.high))
        return Estimate(value, low, high, found.why and "Too few such cases.")

    warned = leads.dropna(subset="first")
    from_start = share(warned["first"] == warned["watched"], "There are none.")
    measures: list[Measure] = [
        ("Cases positive before diagnosis", share(leads["first"].notna()), "percent"),
        (f"Their median lead time, in {when.unit}", middle(leads["first"]), "number"),
        ("Of those, positive from their first test", from_start, "percent"),
        ("Cases that turned and stayed positive", share(leads["lasting"].notna()), "percent"),
        (f"Their median lasting lead time, in {when.unit}", middle(leads["lasting"]), "number"),
        ("Controls ever positive", share(alarms, "No control has a result."), "percent"),
    ]
    note = (
        "Of cases tested before the day of diagnosis. Lead time runs from the first positive test; "
        "a lasting one, from the first that no negative follows. It is seen only at visits, and "
        "for a case positive from the first test it may be longer. Repeated testing also gives "
        "positives by chance, as the controls show. "
        f"Cases had {leads['tests'].mean():.1f} tests each before diagnosis"
    )
    note += f", and controls {len(controls) / len(alarms):.1f} results." if len(alarms) else "."
    table = measures_table("Lead time of a positive test", measures, judge.confidence, note)
    return _courses(tests, leads, when.unit, section), table.model_copy(update={"section": section})


def _courses(tests: pd.DataFrame, leads: pd.DataFrame, unit: str, section: str) -> Figure:
    ordered = leads.sort_values(["first", "watched"], ascending=False, kind="stable")
    shown = ordered.iloc[np.unique(np.linspace(0, len(leads) - 1, MOST_CASES).round().astype(int))]
    line = tests.person.map(pd.Series(np.arange(len(shown)), shown.index))
    traces = [
        drawing.line(
            [x for start in shown["watched"] for x in (start, 0, None)],
            [at for y in range(len(shown)) for at in (y, y, None)],
            color="#c9d0d8",
            width=1,
        )
    ]
    for name, positive, marker in (
        ("Negative", False, {"color": look.BLUE, "symbol": "circle-open", "size": 6}),
        ("Positive", True, {"color": look.BROWN, "symbol": "square", "size": 6}),
    ):
        rows = line.notna() & (tests.positive == positive)
        x, y = tests.before[rows].to_numpy(), line[rows].to_numpy()
        traces.append(drawing.marks(x, y, marker, name=name, showlegend=True, hoverinfo="x"))
    caption = "A line is one case, from their first test to diagnosis; longest lead time first."
    if len(shown) < len(leads):
        caption += f" It shows {len(shown)} of {len(leads):,} cases, evenly spaced."
    title = look.literal(f"{unit[0].upper()}{unit[1:]} before diagnosis")
    return Figure(
        title="Each case's tests before diagnosis",
        section=section,
        caption=caption,
        plotly=look.figure(
            traces,
            height=160 + 7 * len(shown),
            margin={"l": 44, "r": 20, "t": 10, "b": 90},
            xaxis=look.axis(title, autorange="reversed"),
            yaxis=look.axis(
                "Cases", range=[len(shown), -1], showticklabels=False, ticks="", showgrid=False
            ),
        ),
    )
