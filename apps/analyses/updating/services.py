from collections.abc import Sequence

from apps.analyses import selectors as analyses
from apps.analyses import services as running
from apps.analyses.frozen import checks, selectors
from apps.analyses.frozen.services import refuse_fixed
from apps.analyses.models import Analysis, FrozenModel
from apps.analyses.updating.schemas import NewUpdate
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in
from apps.studies import selectors as design
from apps.studies.access import service
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.refusal import Refusal


def require_updatable(round: Round, by: Member) -> None:
    analyses.require_revealed(round, by)
    if not selectors.finished(by).exists():
        raise Refusal("The study has no frozen model yet. Freeze one from a finished analysis.")


def _stranger(round: Round, sha256: str, where: Sequence[str], field: str) -> FrozenModel:
    """A model of the round's assay that has seen none of its participants."""
    try:
        model = selectors.by_hash(round.study_id, sha256)
        checks.require_same_assay(model, round)
        checks.require_no_trainee(model, round, where)
    except Refusal as refusal:
        if (problem := refusal.problems[0]).field != "frozen":
            raise
        raise Refusal(problem.message, field=field) from None
    return model


@service(Permission.ANALYSE)
def start(round: Round, data: NewUpdate, *, by: Member) -> Analysis:
    require_updatable(round, by)
    refuse_fixed(data, set(running.OWN_COLUMNS))
    settings = data.model_dump(mode="json", exclude={"lab"})
    for field in ("frozen", "existing_model"):
        if sha256 := settings[field]:
            settings[field] = _stranger(round, sha256, data.where, field).file_id
    if settings["existing_model"] == settings["frozen"]:
        raise Refusal("This is the model itself. Choose another.", field="existing_model")
    lab = design.primary_lab(labs_in(round, by), data.lab)
    return running.queue(round, "update", settings, lab, by, standard=False)
