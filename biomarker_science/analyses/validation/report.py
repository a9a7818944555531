"""A validation in words, figures and tables."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from biomarker_science.analyses import loading
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import ValidationSettings
from biomarker_science.analyses.validation.labs import ONLY, Lab, left_out
from biomarker_science.learning.frozen import Frozen
from biomarker_science.report import Column, Figure, Report, Table, calibration, display, look
from biomarker_science.report.measures import (
    counts,
    interval_columns,
    left_out_note,
    listed,
    with_interval,
)

CALLS = "Calls at the threshold"
COLOURS = (look.BLUE, look.BROWN, look.INK, look.GREY)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")


def _answer(model: Frozen, lab: Lab, confidence: float) -> str:
    place = "" if lab.name == ONLY else f" at {lab.name}"
    if lab.auc.value is None:
        return f"{model.name} has no AUC{place}. {lab.auc.why}"
    cells = lab.cells
    people = (
        f"{display.counted(cells.tp + cells.fn, 'case')} and "
        f"{display.counted(cells.fp + cells.tn, 'control')}"
    )
    return (
        f"On {people} that it had never seen, {model.name} has an AUC{place} of "
        f"{with_interval(lab.auc, confidence, display.decimal)}, with sensitivity "
        f"{with_interval(lab.sensitivity, confidence)} and specificity "
        f"{with_interval(lab.specificity, confidence)} at its own threshold."
    )


def _curves(labs: Sequence[Lab]) -> Figure:
    chance = {"color": look.GREY, "dash": "dot", "width": 1}
    traces: list[dict[str, Any]] = [
        {"x": [0, 1], "y": [0, 1], "mode": "lines", "line": chance, "showlegend": False}
    ]
    hover = "Sensitivity %{y:.1%}<br>False positives %{x:.1%}<extra></extra>"
    for lab, colour, dash in zip(labs, cycle(COLOURS), cycle(DASHES)):
        if lab.curve is None:
            continue
        traces += [
            {
                "x": lab.curve.false_positive_rate,
                "y": lab.curve.sensitivity,
                "mode": "lines",
                "line": {"color": colour, "dash": dash},
                "name": f"{look.literal(lab.name)}: AUC {display.decimal(lab.auc.value or 0)}",
                "hovertemplate": hover,
            },
            {
                "x": [1 - (lab.specificity.value or 0)],
                "y": [lab.sensitivity.value],
                "mode": "markers",
                "marker": {"color": colour, "size": 11},
                "showlegend": False,
                "hovertemplate": hover,
            },
        ]
    shares = {"range": [-0.02, 1.02], "tickformat": ".0%", "constrain": "domain"}
    return Figure(
        title="ROC curve" if len(labs) == 1 else "ROC curve of each lab",
        caption="A dot marks the model's own threshold.",
        plotly=look.figure(
            traces,
            height=480,
            xaxis=look.axis("1 − specificity", **shares),
            yaxis=look.axis("Sensitivity", scaleanchor="x", **shares),
            margin={"t": 10, "b": 100, "r": 20},
            showlegend=True,
        ),
    )


def _areas(labs: Sequence[Lab], gaps: Mapping[str, str], confidence: float) -> Table:
    whys = {lab.name: lab.auc.why for lab in labs if lab.auc.why} | dict(gaps)
    shared = ["Labs can have different participants, so their AUCs are no paired comparison."]
    return Table(
        title="AUC",
        note=" ".join([f"{name}: {why}" for name, why in whys.items()] + shared * (len(labs) > 1)),
        columns=[
            Column(title="Lab"),
            *counts("Cases scored", "Controls scored", "Indeterminate"),
            *interval_columns("AUC", "decimal", confidence),
        ],
        rows=[
            [
                lab.name,
                lab.cells.tp + lab.cells.fn,
                lab.cells.fp + lab.cells.tn,
                lab.cells.indeterminate_cases + lab.cells.indeterminate_controls,
                *(lab.auc.value, lab.auc.low, lab.auc.high),
            ]
            for lab in labs
        ],
    )


def _calls(labs: Sequence[Lab], model: Frozen, confidence: float) -> list[Table]:
    shares = Table(
        title="Sensitivity and specificity",
        section=CALLS,
        note=f"A score above {display.number(model.threshold)} is positive.",
        columns=[
            *(Column(title=title) for title in ("Lab", "Measure")),
            *counts("Count", "Of"),
            *interval_columns("Estimate", "percent", confidence),
        ],
        rows=[
            [lab.name, name, found.hits, found.total, found.value, found.low, found.high]
            for lab in labs
            for name, found in (("Sensitivity", lab.sensitivity), ("Specificity", lab.specificity))
        ],
    )
    unscored = Table(
        title="Indeterminate results",
        section=CALLS,
        columns=[Column(title="Lab"), Column(title="Reason"), *counts("Cases", "Controls")],
        rows=[
            [lab.name, why, lab.people.reasons[why, True], lab.people.reasons[why, False]]
            for lab in labs
            for why in sorted({why for why, _ in lab.people.reasons})
        ],
    )
    return [shares, unscored] if unscored.rows else [shares]


def _numbers(lab: Lab) -> dict[str, float | None]:
    return {
        **lab.auc.named("auc"),
        **lab.sensitivity.named("sensitivity"),
        **lab.specificity.named("specificity"),
        **lab.cells._asdict(),
        **(lab.calibration.summary() if lab.calibration else {}),
    }


def _notes(model: Frozen, data: Dataset, lab: Lab) -> list[str]:
    notes = [*data.notes, *loading.of_frozen(lab.people.cohort), *left_out_note(data.excluded)]
    if (expected := model.card.summary.get("auc")) is not None:
        notes.append(f"Its AUC on held-out training participants was {display.decimal(expected)}.")
    if out := [f"{why} ({n:,})" for why, n in left_out(lab).items()]:
        notes.append(f"Participants left out: {'; '.join(out)}.")
    trained = [model.card.summary.get(name) or 0 for name in ("cases", "controls")]
    if lab.calibration and all(trained):
        notes.append(
            "A risk depends on how common cases are, and so does the calibration intercept: "
            f"{display.percent(trained[0] / sum(trained))} in training, and "
            f"{display.percent(lab.people.case[~np.isnan(lab.people.value)].mean())} here."
        )
    return notes


def _methods(model: Frozen, settings: ValidationSettings) -> str:
    visit = f'the visit "{settings.visit}"' if settings.visit else "their earliest visit"
    risk = " Scores became risks by the logistic curve that was fixed at freezing."
    replicates = "the mean score of their replicates"
    if model.steps:
        replicates = f"one score for the {model.steps[-1].combine} of their replicates' features"
    return (
        f"Each sample was scored by itself. At each lab a participant counts once, at {visit}, "
        f"with {replicates}. Cases are {listed(settings.case)}; controls are "
        f"{listed(settings.control) or 'all other known outcomes'}. None of them was in the "
        "training data, as far as IDs can tell. The AUC has DeLong's interval, and proportions "
        f"exact ones.{risk * bool(model.risk)} {calibration.METHOD}"
    )


def write(
    model: Frozen,
    data: Dataset,
    settings: ValidationSettings,
    labs: Sequence[Lab],
    gaps: Mapping[str, str],
) -> Report:
    primary, level = labs[0], settings.confidence
    figures = [_curves(labs)] if any(lab.curve for lab in labs) else []
    tables = [_areas(labs, gaps, level)]
    if calibrated := {lab.name: lab.calibration for lab in labs if lab.calibration}:
        tables.append(calibration.table(calibrated, level, "Calibration"))
    if primary.calibration:
        title = "Calibration" + f" at {primary.name}" * (primary.name != ONLY)
        figures.append(calibration.figure(primary.calibration, level, title))
        tables.append(calibration.groups_table(primary.calibration, level, "Calibration in groups"))
    return Report(
        title=f"Validation of {model.name}",
        answer=_answer(model, primary, level),
        notes=_notes(model, data, primary),
        summary=_numbers(primary) | {"labs": len(labs)},
        figures=figures,
        tables=[*tables, *_calls(labs, model, level)],
        methods=_methods(model, settings),
        artifacts={"labs": [{"lab": lab.name, **_numbers(lab)} for lab in labs]},
    )
