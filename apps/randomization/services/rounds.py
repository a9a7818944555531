from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from apps.core import audit
from apps.randomization.models import Round
from apps.randomization.schemas import NewRound
from apps.studies import selectors as design
from apps.studies.access import hold, service
from apps.studies.models import Member, Study
from apps.studies.roles import Permission
from biomarker_science.refusal import Refusal


def hold_round(round: Round) -> None:
    """Take the round's row for this transaction, and read it as it now is."""
    rows = Round.objects.select_for_update(no_key=True)
    round.refresh_from_db(from_queryset=rows, fields=["state", "assay_version"])


def require_unlocked(round: Round) -> None:
    if round.is_frozen:
        raise Refusal(f"{round} is {round.state}, so its samples and results can no longer change.")


@contextmanager
def changing(round: Round) -> Iterator[None]:
    """One transaction that holds the round's row, and refuses once the round is locked."""
    with transaction.atomic():
        hold_round(round)
        require_unlocked(round)
        yield


@service(Permission.RANDOMIZE)
def open_round(study: Study, data: NewRound, *, by: Member) -> Round:
    hold(study)
    if study.rounds.filter(name__iexact=data.name).exists():
        raise Refusal("The study already has a round of this name.", field="name")
    if data.open and data.pass_mark:
        raise Refusal("Labs qualify blind, so such a round cannot be open.", field="pass_mark")
    version = design.by_name(design.assays(by), data.assay, "assay").latest
    if version.lack:
        raise Refusal(f"{version} is not ready for a round. {version.lack}", field="assay")
    if data.pass_mark and version.method.positive_from is None:
        raise Refusal(
            f"Labs qualify by their calls, so {version.method.score} needs a threshold first.",
            field="pass_mark",
        )
    round = Round.objects.create(
        study=study,
        name=data.name,
        assay_version=version,
        cohort=design.by_name(design.cohorts(by), data.cohort, "cohort"),
        pass_mark=data.pass_mark,
        state=Round.State.OPEN if data.open else Round.State.BLINDED,
    )
    made = {"assay": str(round.assay_version), "cohort": data.cohort, "state": round.state}
    audit.record("round.opened", round, by=by, new={**made, "pass_mark": data.pass_mark})
    return round
