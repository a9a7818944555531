"""Several models on several contrasts between outcome groups, in one table."""

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import ContrastsSettings
from biomarker_science.executor import Executor
from biomarker_science.report import Report


def run(data: Dataset, settings: ContrastsSettings, executor: Executor) -> Report:
    # Here, so that a web process can read `choosing` without the classifier's libraries.
    from biomarker_science.analyses.contrasts import findings, report

    return report.of(findings.find(data, settings, executor))
