"""Which few miRNAs are steady enough to normalize to."""

from dataclasses import fields

import numpy as np

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.references import plot, report
from biomarker_science.analyses.references.panel import read
from biomarker_science.analyses.settings import ReferencesSettings
from biomarker_science.executor import Executor
from biomarker_science.qpcr.stability_choice import Rules, choose
from biomarker_science.report import Report


def rules(settings: ReferencesSettings) -> Rules:
    return Rules(**{field.name: getattr(settings, field.name) for field in fields(Rules)})


def run(data: Dataset, settings: ReferencesSettings, executor: Executor) -> Report:
    panel = read(data, settings)
    found = choose(panel.amount, panel.candidate, panel.group, rules(settings))
    names, stepwise = panel.candidates, found.genorm

    def by_name(values: np.ndarray | None) -> dict[str, float] | None:
        return None if values is None else dict(zip(names, values, strict=True))

    return Report(
        title="Reference miRNAs",
        answer=report.answer(panel, found),
        notes=report.notes(panel, found, settings),
        summary={
            "participants": len(panel.group),
            "groups": len(panel.group_names),
            "targets": len(panel.labels),
            "candidates": len(names),
            "references": found.size,
            "findings": found.benchmark.sum() if panel.group_names else None,
            "kappa": found.kappa[found.size - 2] if found.size else None,
            "sd_from_global_mean": found.distance[found.size - 2] if found.size else None,
            "genorm_m_last_pair": stepwise.mean_m[0],
            "left_out": panel.left_out,
        },
        figures=[
            *([plot.agreement(found)] if found.size else []),
            *(draw(panel, found) for draw in (plot.m_by_step, plot.pairwise, plot.normfinder)),
        ],
        tables=[
            *([report.sets(panel, found)] if found.size else []),
            report.candidates(panel, found),
            report.steps(panel, found),
            *report.findings(panel, found),
        ],
        methods=report.methods(panel, found, settings),
        artifacts={
            "references": [names[place] for place in found.chosen],
            "genorm_ranking": [names[place] for place in stepwise.order],
            "genorm_m": by_name(stepwise.m),
            "genorm_v": {f"V{n}/{n + 1}": v for n, v in enumerate(stepwise.v, 2)},
            "normfinder": by_name(found.grouped),
            "normfinder_no_groups": by_name(found.alone),
        },
    )
