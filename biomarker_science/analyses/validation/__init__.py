"""How a frozen model does on people whom it has never seen, lab by lab. Nothing is refitted."""

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.frozen import scoring
from biomarker_science.analyses.settings import ValidationSettings
from biomarker_science.analyses.validation import labs, report
from biomarker_science.executor import Executor
from biomarker_science.report import Report


def run(data: Dataset, settings: ValidationSettings, executor: Executor) -> Report:
    model, data = scoring.of_strangers(data, settings, settings.frozen)
    found, gaps = labs.judge(model, data, settings, executor)
    return report.write(model, data, settings, found, gaps)
