"""A few features and their penalized formula, and how the search for them does on new people."""

from biomarker_science.analyses.classifier import gather
from biomarker_science.analyses.classifier.plot import permutations
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import SignatureSettings
from biomarker_science.analyses.signature import plot, tables, words
from biomarker_science.analyses.signature.findings import CONFIDENCE, find
from biomarker_science.executor import Executor
from biomarker_science.report import Report, calibration


def run(data: Dataset, settings: SignatureSettings, executor: Executor) -> Report:
    found = find(gather(data, settings), settings, executor)
    judged, search = found.first, found.search
    figures = [
        plot.mean_curve(found),
        calibration.figure(
            found.calibration, CONFIDENCE, "Held-out calibration", tables.CALIBRATION
        ),
    ]
    if judged.evaluation.p is not None:
        figures.append(permutations(found, judged, "Against chance"))
    if len(search.trace) > 1:
        figures.append(plot.trace(found))
    report = Report(
        title="Signature",
        answer=words.answer(found),
        notes=words.notes(found),
        summary=found.summary(),
        figures=figures,
        tables=[
            tables.performance(found),
            tables.formula(found, search.best),
            tables.ranked(found),
            *([tables.stability(found)] if found.is_search else []),
            tables.calibration(found),
            *([tables.trace(found)] if search.trace else []),
            found.gathered.features.table(tables.DETAILS),
        ],
        methods=words.methods(found),
        artifacts=found.artifacts(),
    )
    return found.audit(executor).added_to(report)
