"""A verdict in words, one figure and its tables."""

from typing import Any

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings.verdict import (
    COMBINED,
    INDETERMINATE,
    REPLICATES,
    VerdictSettings,
)
from biomarker_science.analyses.verdict.people import People
from biomarker_science.analyses.verdict.rule import Aim, Cells, Judgement
from biomarker_science.report import Cell, Column, Figure, Report, Table, display, look
from biomarker_science.report.measures import counts, left_out_note, listed

WORDS = {"met": "Met", "not_met": "Not met", "inconclusive": "Inconclusive"}


def _percent(bound: float, target: float) -> str:
    """With enough decimals to show on which side of its target it lies."""
    for digits in range(1, 9):
        if round(bound * 100, digits) != round(target * 100, digits):
            break
    return display.percent(bound) if digits == 1 else f"{bound:.{digits}%}"


def _sentence(aim: Aim) -> str:
    found, name, target = aim.found, aim.name.lower(), display.stated_percent(aim.target)
    if found.value is None or found.low is None or found.high is None:
        return f"{name} is unknown ({found.why.rstrip('.').lower()})"
    low, high = _percent(found.low, aim.target), _percent(found.high, aim.target)
    bounds = {
        "met": f"lower bound {low}, above the target of {target}",
        "not_met": f"upper bound {high}, below the target of {target}",
        "inconclusive": f"bounds {low} to {high}, which include the target of {target}",
    }
    return f"{name} is {display.percent(found.value)} ({bounds[aim.verdict]})"


def _rule(settings: VerdictSettings, marker: str) -> str:
    beyond = ">" if settings.frozen else "≥" if settings.direction == "higher" else "≤"
    return f"{marker} {beyond} {display.number(settings.threshold)}"


def _figure(judgements: dict[str, Judgement], level: str) -> Figure:
    traces: list[dict[str, Any]] = []
    aims = [
        (f"{judgement[at].name}{suffix}", judgement[at], bool(suffix))
        for at in range(2)
        for suffix, judgement in judgements.items()
    ]
    for name, aim, is_worst in aims:
        if (value := aim.found.value) is None or aim.found.low is None or aim.found.high is None:
            continue
        colour, reach = look.GREY if is_worst else look.BLUE, aim.found.high - value
        traces.append(
            {
                "x": [value],
                "y": [name],
                "mode": "markers",
                "marker": {"color": colour, "size": 10},
                "error_x": {
                    "array": [reach],
                    "arrayminus": [value - aim.found.low],
                    "color": colour,
                },
                "showlegend": False,
                "hovertemplate": "%{x:.1%}<extra></extra>",
            }
        )
    target = {"symbol": "line-ns", "size": 26, "line": {"color": look.BROWN, "width": 3}}
    traces.append(
        {
            "x": [aim.target for _, aim, _ in aims],
            "y": [name for name, _, _ in aims],
            "mode": "markers",
            "marker": target,
            "name": "Target",
            "hovertemplate": "Target %{x:.1%}<extra></extra>",
        }
    )
    order = {"categoryorder": "array", "categoryarray": [name for name, _, _ in aims][::-1]}
    return Figure(
        title="Bounds against targets",
        caption=f"Each bar runs between the one-sided {level} bounds. An aim is met when its whole "
        "bar lies to the right of its target.",
        plotly=look.figure(
            traces,
            height=130 + 45 * len(aims),
            xaxis=look.axis("", range=[0, 1.005], tickformat=".0%"),
            yaxis=look.axis("", automargin=True, **order),
            margin={"t": 10, "b": 70, "r": 20},
            showlegend=True,
        ),
    )


def _aims(judgements: dict[str, Judgement], level: str) -> Table:
    shares = ["Estimate", f"Lower {level} bound", f"Upper {level} bound", "Target"]
    rows: list[list[Cell]] = [
        [
            aim.name + suffix,
            *(getattr(aim.found, part) for part in ("hits", "total", "value", "low", "high")),
            aim.target,
            WORDS[aim.verdict],
        ]
        for suffix, judgement in judgements.items()
        for aim in judgement
    ]
    return Table(
        title="The two aims",
        note="In the worst case every indeterminate result is wrong." * (len(judgements) > 1),
        columns=[
            Column(title="Measure"),
            *counts("Count", "Of"),
            *(Column(title=title, format="percent") for title in shares),
            Column(title="Aim"),
        ],
        rows=rows,
    )


def _two_by_two(cells: Cells, rule: str) -> Table:
    lines = {
        "Positive": (cells.tp, cells.fp),
        "Negative": (cells.fn, cells.tn),
        "Indeterminate": (cells.indeterminate_cases, cells.indeterminate_controls),
        "Total": (sum(cells[:3]), sum(cells[3:])),
    }
    return Table(
        title="2×2 table of participants",
        note=f"Positive means {rule}.",
        columns=[Column(title="Result"), *counts("Cases", "Controls", "Total")],
        rows=[[name, *pair, sum(pair)] for name, pair in lines.items()],
    )


def _indeterminate(people: People) -> Table:
    reasons = sorted({reason for reason, _ in people.reasons})
    return Table(
        title="Indeterminate results",
        columns=[Column(title="Reason"), *counts("Cases", "Controls")],
        rows=[[why, people.reasons[why, True], people.reasons[why, False]] for why in reasons],
    )


def _methods(settings: VerdictSettings, data: Dataset, rule: str, level: str) -> str:
    replicates = REPLICATES[settings.replicates]
    if settings.frozen and data.traced:
        replicates = COMBINED.format(data.combine)
    visit = f'the visit "{settings.visit}"' if settings.visit else "their earliest visit"
    controls = listed(settings.control) or "all other known outcomes"
    filters = f" Only rows with {listed(settings.where)} count." * bool(settings.where)
    return (
        f"The test is positive when {rule}. Cases are {listed(settings.case)}; controls are "
        f"{controls}.{filters} Each participant counts once, at {visit}. Replicates: "
        f"{replicates.lower()}. Indeterminate results: "
        f"{INDETERMINATE[settings.indeterminate].lower()}. Sensitivity and specificity have exact "
        f"one-sided {level} bounds (Clopper-Pearson). The verdict is met when both lower bounds "
        "exceed their targets, not met when either upper bound is below its target, and otherwise "
        "inconclusive. It holds only if these choices were fixed before results were seen beside "
        "outcomes."
    )


def write(
    settings: VerdictSettings, people: People, cells: Cells, planned: Judgement, worst: Judgement
) -> Report:
    rule, level = _rule(settings, people.marker), display.stated_percent(settings.bound)
    judgements, notes = {"": planned}, [*people.data.notes, *left_out_note(people.data.excluded)]
    unknown = cells.indeterminate_cases + cells.indeterminate_controls
    if unknown and settings.indeterminate != "wrong":
        judgements[", worst case"] = worst
        would = "would still be" if worst.verdict == planned.verdict else "would be"
        notes.append(
            f"If every indeterminate result ({unknown:,}) were wrong, the verdict {would} "
            f"{WORDS[worst.verdict].lower()}: {' and '.join(map(_sentence, worst))}."
        )
    if out := [f"{why} ({n:,})" for step in people.flow[:2] for why, n in step["left_out"].items()]:
        notes.append(f"Participants left out: {'; '.join(out)}.")
    summary: dict[str, float | None] = {"met": int(planned.verdict == "met"), **cells._asdict()}
    for prefix, judgement in [("", planned), ("worst_", worst)]:
        for aim in judgement:
            summary |= aim.found.named(prefix + aim.name.lower())
    return Report(
        title=f"Verdict on {rule}",
        answer=f"{WORDS[planned.verdict]}: {' and '.join(map(_sentence, planned))}.",
        notes=notes,
        summary=summary,
        figures=[_figure(judgements, level)],
        tables=[
            _aims(judgements, level),
            _two_by_two(cells, rule),
            *([_indeterminate(people)] if unknown else []),
        ],
        methods=_methods(settings, people.data, rule, level),
        artifacts={"verdict": planned.verdict, "worst_case": worst.verdict, "flow": people.flow},
    )
