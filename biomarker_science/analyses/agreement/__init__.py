"""How often labs make the same call on the same sample.

The QC reviewer reads this while blind, so it and its refusals hold totals only: IDs become
numbers as the table is read, and go no further.
"""

from biomarker_science.analyses.agreement import tables, words
from biomarker_science.analyses.agreement.findings import find
from biomarker_science.analyses.agreement.plot import observed_and_expected
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import AgreementSettings
from biomarker_science.executor import Executor
from biomarker_science.report import Report


def run(data: Dataset, settings: AgreementSettings, executor: Executor) -> Report:
    found = find(data, settings, executor)
    return Report(
        title="Agreement between labs",
        answer=words.answer(found),
        notes=words.notes(found),
        summary=found.summary(),
        figures=[observed_and_expected(found)] if found.compared else [],
        tables=tables.all_of(found),
        methods=words.methods(found),
        artifacts={
            "pairs": [
                {"first": pair.labs[0], "second": pair.labs[1], **pair.summary()}
                for pair in found.pairs
            ]
        },
    )
