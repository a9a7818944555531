"""How well a model of many features tells cases from controls whom it has not seen."""

from biomarker_science.analyses.classifier import plot, tables, words
from biomarker_science.analyses.classifier.findings import explained, find
from biomarker_science.analyses.classifier.people import Gathered, gather
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import ClassifierSettings
from biomarker_science.executor import Executor
from biomarker_science.report import Figure, Report, Table

__all__ = ["Gathered", "gather", "run"]

OTHERS = "The other models against chance"


def run(data: Dataset, settings: ClassifierSettings, executor: Executor) -> Report:
    gathered = gather(data, settings)
    found = find(gathered, settings, executor)
    first = found.first
    inside = [part for model in found.models for part in explained(found, model, executor)]
    report = Report(
        title=f"Classifier: {first.title}",
        answer=words.answer(found),
        notes=words.notes(found),
        summary=found.summary(),
        figures=[
            plot.site_curves(found) if found.design.by_site else plot.curves(found),
            *(
                plot.permutations(found, model, "" if model is first else OTHERS)
                for model in found.models
                if model.evaluation.p is not None
            ),
            *(part for part in inside if isinstance(part, Figure)),
        ],
        tables=[
            tables.performance(found),
            *([tables.sites(found)] if found.design.by_site else []),
            *([tables.comparison(found)] if len(found.models) > 1 else []),
            *(tables.stages(found, model) for model in found.models if model.evaluation.variants),
            *(part for part in inside if isinstance(part, Table)),
            *tables.tuning(found),
            gathered.features.table(tables.DETAILS),
        ],
        methods=words.methods(found),
        artifacts={
            "features": gathered.features.labels,
            "models": {
                model.name: model.splits
                | {"shuffled_auc": model.evaluation.shuffled, "permutation_p": model.evaluation.p}
                for model in found.models
            },
        },
    )
    if settings.published_order and "four_stage" in settings.model:
        # It loads xgboost, which other models do without.
        from biomarker_science.analyses.classifier import optimism

        report = optimism.added_to(report, found, executor)
    return found.audit(executor).added_to(report)
