"""LOH limits from healthy matched pairs, and the false positives that they imply."""

from biomarker_science.analyses.cutoffs import report
from biomarker_science.analyses.cutoffs.findings import find
from biomarker_science.analyses.cutoffs.pairs import healthy_pairs
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import CutoffsSettings
from biomarker_science.executor import Executor
from biomarker_science.report import Report


def run(data: Dataset, settings: CutoffsSettings, executor: Executor) -> Report:
    found = find(healthy_pairs(data, settings), settings)
    limits = {m.name: {"lower": m.new[0], "upper": m.new[1]} for m in found.markers if m.new}
    return Report(
        title="Cut-offs from healthy pairs",
        answer=report.answer(found),
        notes=report.notes(found),
        summary={
            "pairs": found.pairs.count,
            "markers": len(found.markers),
            "estimated": len(limits),
            "expected_false_positive_rate": found.expected,
            **found.observed.named("false_positive_rate"),
            **found.at_present.named("current_false_positive_rate"),
        },
        figures=[report.figure(found)],
        tables=[report.limits_table(found), report.rates_table(found)],
        methods=report.methods(found),
        artifacts={"limits": limits},
    )
