"""How well labs' calls, or their numbers, agree on the same samples.

The QC reviewer reads this while blind, so it and its refusals name no sample: IDs become numbers
as the table is read, and go no further.
"""

from typing import Any

from biomarker_science.analyses.agreement import numbers, tables, words
from biomarker_science.analyses.agreement.findings import Findings, Pair, find
from biomarker_science.analyses.agreement.plot import observed_and_expected
from biomarker_science.analyses.agreement.rows import Rows, read
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import AgreementSettings
from biomarker_science.executor import Executor
from biomarker_science.report import Report
from biomarker_science.report.display import counted
from biomarker_science.report.measures import left_out_note


def run(data: Dataset, settings: AgreementSettings, executor: Executor) -> Report:
    """A marker with both calls and numbers gets both comparisons, that of its calls first."""
    rows = read(data, settings)
    calls = find(rows, settings, executor) if rows.called else None
    measured = numbers.find(rows, settings, executor)
    parts = [_of_calls(calls)] if calls and rows.headline in rows.called else []
    if rows.headline in rows.measured:
        parts.append(numbers.report(measured, section="The numbers" if parts else ""))
    notes, totals = _totals(rows, settings)
    return Report(
        title="Agreement between labs",
        answer=parts[0].answer,
        notes=[
            *rows.data.notes,
            *(part.answer for part in parts[1:]),
            *dict.fromkeys(note for part in parts for note in part.notes),
            *notes,
        ],
        summary={name: v for part in parts[::-1] for name, v in part.summary.items()} | totals,
        figures=[figure for part in parts for figure in part.figures],
        tables=[
            *(table for part in parts for table in part.tables),
            *(tables.of_other_markers(calls) if calls else []),
            *numbers.of_other_markers(measured),
        ],
        methods=" ".join(part.methods for part in parts),
        artifacts={name: value for part in parts for name, value in part.artifacts.items()},
    )


def _of_calls(found: Findings) -> Report:
    def numbers_of(pair: Pair) -> dict[str, Any]:
        return {"first": pair.labs[0], "second": pair.labs[1], **pair.summary()}

    return Report(
        title="Calls",
        answer=words.answer(found),
        notes=words.notes(found),
        summary=found.summary(),
        figures=[observed_and_expected(found)] if found.compared else [],
        tables=tables.of_headline(found),
        methods=words.methods(found),
        artifacts={
            "pairs": [numbers_of(pair) for pair in found.pairs],
            "other_markers": [{"marker": p.marker, **numbers_of(p)} for p in found.other_markers],
        },
    )


def _totals(rows: Rows, settings: AgreementSettings) -> tuple[list[str], dict[str, int]]:
    headline = rows.table[rows.table.marker == rows.headline]
    labs = headline.groupby("sample").lab.nunique()
    notes = []
    if not settings.marker and len({*rows.called, *rows.measured}) > 1:
        notes.append(
            f"The table has several markers. This report leads with "
            f"{rows.data.label(rows.headline)}; set the headline marker to choose another."
        )
    if alone := int((labs == 1).sum()):
        notes.append(f"Measured in one lab only, and so not compared: {counted(alone, 'sample')}.")
    return notes + left_out_note(rows.data.excluded), {
        "labs": headline.lab.nunique(),
        "samples": len(labs),
        "one_lab_only": alone,
        "left_out": sum(rows.data.excluded.values()),
    }
