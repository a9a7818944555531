"""Whether the peaks that told cases from controls in training still do in validation."""

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.peak_diagnostics.errors import findings, report
from biomarker_science.analyses.settings.peak_diagnostics import PeakErrorsSettings
from biomarker_science.executor import Executor
from biomarker_science.report import Report


def run(data: Dataset, settings: PeakErrorsSettings, executor: Executor) -> Report:
    return report.write(findings.find(data, settings, executor), data)
