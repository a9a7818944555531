"""Which of many features differ between groups, with false discoveries held in check."""

from biomarker_science.analyses import bias
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.screening import plot, report
from biomarker_science.analyses.screening.findings import find
from biomarker_science.analyses.settings import ScreeningSettings
from biomarker_science.executor import Executor
from biomarker_science.report import Report


def run(data: Dataset, settings: ScreeningSettings, executor: Executor) -> Report:
    found = find(data, settings)
    hits, first = found.hits, found.order[0]
    made = Report(
        title="Screening",
        answer=report.answer(found),
        notes=report.notes(found),
        summary={
            "cases": found.case.sum(),
            "controls": (~found.case).sum(),
            "groups": len(found.group_names),
            "features": len(found.auc),
            "tested": len(found.order),
            "hits": len(hits),
            "higher": (found.auc[hits] > 0.5).sum(),
            "lower": (found.auc[hits] < 0.5).sum(),
            "smallest_p": found.tests.p[first],
            "smallest_q": found.q[first],
            "left_out": sum(found.cohort.data.excluded.values()),
        },
        figures=[plot.volcano(found)],
        tables=[
            report.ranking(found, whole=False),
            *([report.ranking(found, whole=True)] if len(found.order) > report.FIRST else []),
        ],
        methods=report.methods(found),
        artifacts={
            "features": found.measured.labels,
            "hits": [found.measured.labels[place] for place in hits],
        },
    )
    if not len(hits):
        return made
    only = found.measured.only(found.q <= settings.false_discovery_rate)
    audit = bias.audit(
        found.cohort, settings, executor, None, features=only, besides=found.measured.names
    )
    return audit.added_to(made) if audit.is_grave else made
