from apps.analyses import inputs, setups, step_report
from apps.analyses.compounds.models import Identification, Library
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
    setup, given = setups.of(stored.name), inputs.of(stored, attempt)
    data = setup.attach(attaching.with_model(given.data, stored), stored, attempt)
    own = inputs.own_settings(stored.round, stored.settings, stored.name) | setup.dictated(
        stored.round
    )
    settings = validate(method.settings, own)
    report = method.run(data, settings, attempt.executor(settings.seed))
    report = step_report.added_to(report, given, stored)
    report = report.model_copy(update={"notes": [*stored.notes, *report.notes]})
    with attempt.commit():
        stored.settings |= settings.model_dump(mode="json")
        stored.report = report.model_dump(mode="json")
        stored.input_hash = given.hash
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


@register("analyses.read_library")
def read_library(attempt: Attempt, library: str) -> None:
    from apps.analyses.compounds import jobs

    jobs.read_library(attempt, Library.objects.get(pk=library))


@register("analyses.identify")
def identify(attempt: Attempt, identification: str) -> None:
    from apps.analyses.compounds import jobs

    jobs.identify(attempt, Identification.objects.get(pk=identification))
