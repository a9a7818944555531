"""An accuracy report's sections by outcome group, by subgroup and by time before diagnosis."""

from biomarker_science.analyses.accuracy.breakdown import distribution, follow_up, subgroups
from biomarker_science.analyses.accuracy.findings import Findings
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.executor import Executor
from biomarker_science.report import Report


def extend(report: Report, data: Dataset, found: Findings, executor: Executor) -> Report:
    """`data` is the whole table: a diagnosis counts even where a filter leaves its visit out."""
    sections = [
        distribution.section(found, executor),
        subgroups.section(found, executor),
        follow_up.section(data, found, executor),
    ]
    methods = dict.fromkeys(text for part in sections for text in part.methods)
    return report.model_copy(
        update={
            "notes": report.notes + [note for part in sections for note in part.notes],
            "figures": report.figures + [figure for part in sections for figure in part.figures],
            "tables": report.tables + [table for part in sections for table in part.tables],
            "methods": " ".join([report.methods, *methods]),
        }
    )
