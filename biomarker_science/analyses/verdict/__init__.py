"""Whether a test, with everything fixed beforehand, reaches its targets."""

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.frozen import scoring
from biomarker_science.analyses.settings import VerdictSettings
from biomarker_science.analyses.settings.verdict import dictated
from biomarker_science.analyses.verdict import report
from biomarker_science.analyses.verdict.people import index_results
from biomarker_science.analyses.verdict.rule import count, judge
from biomarker_science.executor import Executor
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report


def run(data: Dataset, settings: VerdictSettings, executor: Executor) -> Report:
    if settings.frozen:
        model, data = scoring.of_strangers(data, settings, settings.frozen)
        for name, value in dictated(settings.frozen, model.threshold).items():
            if getattr(settings, name) != value:
                raise Refusal("This comes from the frozen model. Leave it out.", field=name)
    people = index_results(data, settings)
    cells = count(people.case, people.call)
    planned, worst = judge(cells, settings, settings.indeterminate), judge(cells, settings, "wrong")
    return report.write(settings, people, cells, planned, worst)
