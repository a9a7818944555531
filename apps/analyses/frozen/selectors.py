from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from apps.analyses import selectors as analyses
from apps.analyses.models import FrozenModel, Scoring
from apps.randomization.models import Round
from apps.specimens.models import Participant
from apps.studies.access import looks_up
from apps.studies.models import Member
from biomarker_science.refusal import Refusal


@looks_up("frozenmodel")
def models(by: Member) -> QuerySet[FrozenModel]:
    rows = FrozenModel.objects.filter(study=by.study)
    related = rows.select_related("job", "by__user", "parent", "analysis__round", "analysis__lab")
    return related if by.at_center else related.none()


def finished(by: Member) -> QuerySet[FrozenModel]:
    return models(by).exclude(file=None).defer("card", "features", "trained_on")


def choices(by: Member) -> dict[str, str]:
    return {str(m.file_id): f"{m} ({m.kind})" for m in finished(by).order_by("-number")}


def by_hash(study: UUID, sha256: str, field: str = "frozen") -> FrozenModel:
    if model := FrozenModel.objects.filter(study=study, file=sha256.lower()).first():
        return model
    raise Refusal("Give the SHA-256 of one of this study's frozen models.", field=field)


def withdrawn(model: FrozenModel) -> int:
    """How many of its training participants have withdrawn consent since."""
    return Participant.objects.filter(pk__in=model.trained_on).exclude(withdrawn_on=None).count()


def warnings(model: FrozenModel) -> list[str]:
    """What has happened since the card was written."""
    if count := withdrawn(model):
        return [
            f"Training participants of {model} who have since withdrawn consent: {count:,}. A "
            "frozen model cannot forget them. If their consent requires it, run the analysis again "
            "without them and freeze a replacement."
        ]
    if model.file_id and analyses.is_stale(model.analysis):
        return [f"The data that {model} was trained on have changed since it was frozen."]
    return []


def _agreement(scorings: list[Scoring], by: Member) -> dict[str, Any]:
    """Of one model, from its scorings with the newest first.

    The bench gets its number alone: a label, an error or a feature could speak of the clinic.
    The center never gets a full report from blind times, which may hold someone since withdrawn.
    """
    newest, model = scorings[0], scorings[0].model
    shown = next((scoring for scoring in scorings if scoring.report), None)
    is_full = shown and (shown.was_revealed or not by.at_center)
    return {
        "name": str(model) if by.at_center else model.title,
        "model": model.pk if by.at_center else None,
        "frozen": model.file_id if by.at_center else None,
        "job": newest.job if by.at_center else None,
        "scored_at": shown and shown.created_at,
        "report": shown and (shown.report if is_full else shown.blind_report),
    }


def agreement(round: Round, by: Member) -> list[dict[str, Any]]:
    rows = round.scorings.select_related("job", "model").defer("model__card", "model__features")
    if round.is_revealed:
        analyses.require_current(round)
        # An amendment scores the round again. What came before counts the samples it took out.
        if (revision := analyses.latest_revision(round)) and revision.number > 1:
            rows = rows.filter(created_at__gte=revision.created_at)
    of_model: dict[UUID, list[Scoring]] = {}
    for scoring in rows.order_by("model__number", "-created_at"):
        of_model.setdefault(scoring.model_id, []).append(scoring)
    return [_agreement(scorings, by) for scorings in of_model.values()]
