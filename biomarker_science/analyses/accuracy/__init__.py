"""How well one marker tells cases from controls."""

from biomarker_science.analyses import bias
from biomarker_science.analyses.accuracy import breakdown, comparison, words
from biomarker_science.analyses.accuracy.findings import find
from biomarker_science.analyses.accuracy.parts import figures_and_tables
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import AccuracySettings
from biomarker_science.executor import Executor
from biomarker_science.report import Report


def run(data: Dataset, settings: AccuracySettings, executor: Executor) -> Report:
    found = find(data, settings, executor)
    figures, tables = figures_and_tables(found)
    report = Report(
        title=f"Accuracy of {found.marker}",
        answer=words.answer(found),
        notes=words.notes(found),
        summary=found.summary(),
        figures=figures,
        tables=tables,
        methods=words.methods(found),
        artifacts=comparison.artifacts(found),
    )
    report = breakdown.extend(report, data, found, executor)
    return bias.with_warning(report, found.cohort, settings, executor, settings.marker)
