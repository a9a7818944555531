"""The table of contrasts, and what its reader must know."""

from itertools import groupby
from typing import Any

from biomarker_science.analyses.classifier.tables import MEASURES
from biomarker_science.analyses.classifier.words import SITE_SIGNAL
from biomarker_science.analyses.contrasts import plot
from biomarker_science.analyses.contrasts.findings import Findings, Row
from biomarker_science.analyses.settings.contrasts import ALPHA, permutations_for
from biomarker_science.learning.models import MODELS
from biomarker_science.report import Cell, Column, Report, Table, display
from biomarker_science.report.measures import counts, listed

DETAILS = "Each row in detail"
SHOWN = ("accuracy", "guessing_accuracy", "sensitivity", "specificity", "auc")
OWN_SETTINGS = {"case", "control", "model", "splits", "permutations"}
BEATS, UNSHOWN, COARSE, UNTESTED = "Yes", "Not shown", "Too few permutations", "Not tested"


def _title(row: Row) -> str:
    return MODELS[row.model].title


def _label(row: Row) -> str:
    return f"{row.contrast}, {_title(row)}"


def _verdict(row: Row, adjusted: float | None, tests: int) -> str:
    if adjusted is None:
        return UNTESTED
    if adjusted <= ALPHA:
        return BEATS
    count = row.summary["permutations"]
    unbeaten = row.summary["permutation_p"] == 1 / (1 + count)
    return COARSE if count < permutations_for(tests if unbeaten else 1) else UNSHOWN


def _answer(found: Findings, verdicts: list[str]) -> str:
    areas = [row.summary["auc"] for row in found.rows]
    ends = " to ".join(dict.fromkeys(map(display.decimal, (min(areas), max(areas)))))
    models = len(found.settings.model)
    said = (
        f"With {display.counted(models, 'model')} on "
        f"{display.counted(len(found.rows) // models, 'contrast')}, the mean held-out AUC "
        f"was {ends}"
    )
    if not found.tests:
        return f"{said}; none was tested against chance."
    said += (
        f"; {verdicts.count(BEATS)} of {display.counted(found.tests, 'test')} beat chance after "
        "allowing for their number"
    )
    if coarse := verdicts.count(COARSE):
        said += f", and {coarse} had too few permutations to tell"
    return f"{said}."


def _shared_notes(found: Findings) -> list[str]:
    return [note for note in found.rows[0].notes if all(note in row.notes for row in found.rows)]


def _notes(found: Findings, verdicts: list[str]) -> list[str]:
    said = [
        f"{note} This concerns {listed(c for c, own in found.biased.items() if own == note)}."
        for note in dict.fromkeys(found.biased.values())
    ]
    said += _shared_notes(found)
    said += [f"{contrast} was not run. {refusal}" for contrast, refusal in found.not_run]
    if COARSE in verdicts:
        coarse = [row for row, v in zip(found.rows, verdicts, strict=True) if v == COARSE]
        said.append(
            f"It takes {permutations_for(found.tests):,} permutations to allow for "
            f"{display.counted(found.tests, 'test')}, and "
            f"{listed(dict.fromkeys(map(_title, coarse)))} had fewer. Ask for more to settle "
            "those rows."
        )
    untested = [row for row, v in zip(found.rows, verdicts, strict=True) if v == UNTESTED]
    if untested and found.settings.permutations is None:
        said.append(
            f"To save time, {listed(dict.fromkeys(map(_title, untested)))} had no test against "
            f"chance. Ask for {permutations_for(len(found.rows)):,} permutations to test every row."
        )
    shuffled = [row for row in found.rows if row.summary["permutations"] >= permutations_for(1)]
    lifted = [row for row in shuffled if row.summary["shuffled_auc"] >= SITE_SIGNAL]
    if lifted:
        said.append(
            f"With shuffled outcomes the mean AUC is still {SITE_SIGNAL} or more for "
            f"{listed(dict.fromkeys(str(row.contrast) for row in lifted))}, by luck or by "
            "recognising sites. Judge those rows against that, and not against 0.5."
        )
    if len(found.rows) > 1:
        said.append(
            "Picking the best row flatters it. Run its classifier, which adds the full audit, and "
            "confirm it on new participants."
        )
    return said


def _performance(found: Findings, adjusted: list[float | None], verdicts: list[str]) -> Table:
    titles, shown = {"guessing_accuracy": "Guessing"}, (*SHOWN, "permutation_p")
    return Table(
        title="Performance by contrast and model",
        note="Means over held-out participants; cases are named first. Guessing is the accuracy "
        "of always calling the larger class. The permutation p is of the AUC. The adjusted p, by "
        f"Holm's method, allows for the table's {display.counted(found.tests, 'test')}, and a row "
        f"beats chance if that is at most {ALPHA}.",
        columns=[
            Column(title="Contrast"),
            Column(title="Model"),
            *(Column(title=titles.get(n, MEASURES[n][0]), format=MEASURES[n][1]) for n in SHOWN),
            Column(title="Permutation p", format="p"),
            Column(title="Adjusted p", format="p"),
            Column(title="Beats chance"),
        ],
        rows=[
            [str(row.contrast), _title(row), *(row.summary[n] for n in shown), p, verdict]
            for row, p, verdict in zip(found.rows, adjusted, verdicts, strict=True)
        ],
    )


def _sizes(found: Findings) -> Table:
    keys = ("cases", "controls", "features", "splits", "permutations")
    areas = {
        "auc_spread_low": "AUC spread from",
        "auc_spread_high": "AUC spread to",
        "shuffled_auc": "AUC when shuffled",
    }
    return Table(
        title="Participants, splits and spread",
        section=DETAILS,
        note="The classifier gives a row's numbers with these splits and permutations, and the "
        "same seed. The spread holds 95% of the splits, and is no confidence interval.",
        columns=[
            Column(title="Contrast"),
            Column(title="Model"),
            *counts(*map(str.capitalize, keys)),
            *(Column(title=title, format="decimal") for title in areas.values()),
        ],
        rows=[
            [str(row.contrast), _title(row), *(row.summary[key] for key in (*keys, *areas))]
            for row in found.rows
        ],
    )


def _remarks(found: Findings) -> list[Table]:
    shared = _shared_notes(found)
    cells: list[list[Cell]] = []
    for contrast, of_contrast in groupby(found.rows, lambda row: row.contrast):
        rows = list(of_contrast)
        for note in dict.fromkeys(n for row in rows for n in row.notes if n not in shared):
            models = [_title(row) for row in rows if note in row.notes]
            cells.append(
                [str(contrast), "All" if len(models) == len(rows) else listed(models), note]
            )
    columns = [Column(title=title) for title in ("Contrast", "Models", "Note")]
    return [Table(title="Notes", section=DETAILS, columns=columns, rows=cells)] if cells else []


def _methods(found: Findings) -> str:
    design = found.rows[0].settings.resampling()
    said = [
        "Each contrast was analysed on its own, one row a participant, so that replicates never "
        "straddled a split.",
        "Each site in turn was held out."
        if design.by_site
        else f"Every model met the same {display.counted(design.splits, 'random split')} (seed "
        f"{design.seed}), which held out {display.stated_percent(design.test_share)} of each "
        "class.",
        "Imputation, scaling and tuning used the training part alone.",
        *dict.fromkeys(row.method for row in found.rows),
    ]
    if found.tests:
        said.append(
            "Each row's mean AUC was set against those of the whole procedure on outcomes shuffled "
            f"within site, and the {display.counted(found.tests, 'p-value')} adjusted by Holm's "
            "step-down method."
        )
    return " ".join(said)


def of(found: Findings) -> Report:
    adjusted = found.adjusted()
    verdicts = [_verdict(r, p, found.tests) for r, p in zip(found.rows, adjusted, strict=True)]
    areas = [row.summary["auc"] for row in found.rows]
    rows: list[dict[str, Any]] = [
        {"label": _label(row), "settings": row.settings.model_dump(include=OWN_SETTINGS)}
        | {"contrast": str(row.contrast), "summary": row.summary, "adjusted_p": p}
        for row, p in zip(found.rows, adjusted, strict=True)
    ]
    return Report(
        title="Group contrasts",
        answer=_answer(found, verdicts),
        notes=_notes(found, verdicts),
        summary={
            "contrasts": len(found.rows) // len(found.settings.model),
            "not_run": len(found.not_run),
            "tests": found.tests,
            "beat_chance": verdicts.count(BEATS),
            "lowest_auc": min(areas),
            "highest_auc": max(areas),
        },
        figures=[plot.areas(found)],
        tables=[_performance(found, adjusted, verdicts), _sizes(found), *_remarks(found)],
        methods=_methods(found),
        artifacts={"rows": rows, "not_run": {str(c): str(why) for c, why in found.not_run}},
    )
