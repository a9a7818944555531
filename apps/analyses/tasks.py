from apps.analyses import cutoffs, dataset
from apps.analyses.frozen import attaching
from apps.analyses.models import Analysis, FrozenModel, Scoring
from apps.core.inputs.schema import validate
from apps.core.jobs import Attempt, register
from biomarker_science.analyses.bundle import versions
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.refusal import Refusal


@register("analyses.run")
def run_analysis(attempt: Attempt, analysis: str) -> None:
    stored = Analysis.objects.get(pk=analysis)
    method = ANALYSES[stored.name]
    for side in ("case", "control"):
        # To an analysis no controls means all the others, who here may count as neither.
        if stored.is_standard and stored.settings.get(side) == []:
            raise Refusal(f"Nobody in this round has an outcome that counts as a {side}.")
    settings = validate(
        method.settings, stored.settings | cutoffs.from_assay(stored.name, stored.round)
    )
    data = dataset.build(stored.round, method.shape, stored.revision, stored.lab)
    data = attaching.with_model(data, stored)
    report = method.run(data, settings, attempt.executor(settings.seed))
    report = report.model_copy(update={"notes": [*stored.notes, *report.notes]})
    with attempt.commit():
        stored.settings = settings.model_dump(mode="json")
        stored.report = report.model_dump(mode="json")
        stored.input_hash = dataset.digest(data)
        stored.versions = versions()
        stored.save(update_fields=["settings", "report", "input_hash", "versions"])


@register("analyses.freeze")
def freeze(attempt: Attempt, model: str) -> None:
    from apps.analyses.frozen import jobs  # Learners load only after a worker has forked.

    jobs.freeze(attempt, FrozenModel.objects.get(pk=model))


@register("analyses.score")
def score(attempt: Attempt, scoring: str) -> None:
    from apps.analyses.frozen import jobs

    jobs.score(attempt, Scoring.objects.get(pk=scoring))
