from collections import Counter

import numpy as np

from biomarker_science.analyses.classifier.findings import (
    Findings,
    Judged,
    Resampled,
    by_split,
    spread,
)
from biomarker_science.report import Cell, Column, Format, Table
from biomarker_science.report.measures import counts

DETAILS = "Tuning and features"
MEASURES: dict[str, tuple[str, Format]] = {
    "auc": ("AUC", "decimal"),
    "accuracy": ("Accuracy", "percent"),
    "guessing_accuracy": ("Accuracy of always guessing the larger class", "percent"),
    "sensitivity": ("Sensitivity", "percent"),
    "specificity": ("Specificity", "percent"),
}
MAIN = ("auc", "accuracy", "sensitivity", "specificity")
MAIN_COLUMNS = [Column(title=MEASURES[name][0], format=MEASURES[name][1]) for name in MAIN]


def performance(found: Resampled) -> Table:
    first = found.first
    note = (
        f"The spread runs from the 2.5th to the 97.5th percentile of the {found.part}s. It is not "
        "a confidence interval, since their training parts overlap."
        if len(first.evaluation.auc) > 1
        else "One split has no spread."
    )
    return Table(
        title="Performance on held-out participants",
        note=f"A score above {first.learner.threshold:g} calls a case. {note}",
        columns=[
            Column(title="Measure"),
            *(
                Column(title=title, format=None)
                for title in (f"Mean over {found.part}s", "Spread from", "Spread to")
            ),
        ],
        rows=[[title, *first.measures[name]] for name, (title, _) in MEASURES.items()],
        row_formats=[format for _, format in MEASURES.values()],
    )


def comparison(found: Findings) -> Table:
    first, rows = found.first, []
    for model in found.models:
        gain = model.splits["auc"] - first.splits["auc"]
        rows.append(
            [
                model.title,
                *(model.measures[name].mean for name in MAIN),
                model.evaluation.p,
                *((None,) * 3 if model is first else spread(gain)),
            ]
        )
    rows.append(["Always guessing the larger class", 0.5, first.measures["guessing_accuracy"].mean])
    rows[-1] += [None] * 6
    return Table(
        title=f"Models on the same {found.part}s",
        note=f"Means over {found.part}s. The last three columns are a model's AUC less that of "
        f"{first.title}, {found.part} by {found.part}. Picking the best row flatters it: confirm "
        "the choice on new participants.",
        columns=[
            Column(title="Model"),
            *MAIN_COLUMNS,
            Column(title="Permutation p", format="p"),
            *(
                Column(title=title, format="decimal")
                for title in ("Gain in AUC", "Spread from", "Spread to")
            ),
        ],
        rows=rows,
    )


def stages(found: Findings, model: Judged) -> Table:
    rows: list[list[Cell]] = []
    for name, scores in model.evaluation.variants.items():
        measures = by_split(scores, model.y, model.learner.threshold)
        rows.append([name, *(spread(measures[measure]).mean for measure in MAIN)])
    rows.append([f"{model.title}, whole", *(model.measures[name].mean for name in MAIN)])
    return Table(
        title=f"{model.title}, stage by stage",
        note=f"Means over the same {found.part}s. Every stage is fitted inside the training part, "
        "and tested on everyone in the test part.",
        columns=[Column(title="Stage"), *MAIN_COLUMNS],
        rows=rows,
    )


def sites(found: Findings) -> Table:
    people, measures = found.people, found.first.splits
    return Table(
        title="Each site, by a model trained on the others",
        note="Each site counts once in the means, whatever its size. One with only cases or only "
        "controls has no AUC, and adds to the measures that it has.",
        columns=[Column(title="Site"), *counts("Cases", "Controls"), *MAIN_COLUMNS],
        rows=[
            [
                name,
                *(int((side & (people.site == site)).sum()) for side in (people.y, ~people.y)),
                *(measures[measure][site] for measure in MAIN),
            ]
            for site, name in enumerate(people.sites)
        ],
    )


def tuning(found: Findings) -> list[Table]:
    rows: list[list[Cell]] = []
    for model in found.models:
        chosen = model.evaluation.chosen
        for name in dict.fromkeys(name for split in chosen for name in split):
            values = [split[name] for split in chosen if name in split]
            usual, times = min(Counter(values).items(), key=lambda pair: (-pair[1], pair[0]))
            shown = (usual, np.median(values), min(values), max(values))
            usual, *rest = (float(f"{value:.4g}") for value in shown)
            rows.append([model.title, name, usual, times / len(chosen), *rest])
    table = Table(
        title="What tuning chose",
        section=DETAILS,
        note=f"Each {found.part} makes its own choice, from its training part alone.",
        columns=[
            Column(title="Model"),
            Column(title="Setting"),
            Column(title="Most often", format="number"),
            Column(title=f"Share of {found.part}s", format="percent"),
            *(Column(title=title, format="number") for title in ("Median", "Least", "Greatest")),
        ],
        rows=rows,
    )
    return [table] if rows else []
