"""A frozen model on new people: how it does, what to change, and what it adds to existing tests."""

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings.update import UpdateSettings
from biomarker_science.analyses.update import added, findings, report, sites
from biomarker_science.executor import Executor
from biomarker_science.report import Report


def run(data: Dataset, settings: UpdateSettings, executor: Executor) -> Report:
    found = findings.find(data, settings, executor)
    parts = [sites.part(found, executor), added.part(found, data, executor)]
    return report.write(found, parts)
