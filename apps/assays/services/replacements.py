"""A lab's request for a new aliquot, which the repository takes up."""

from django.core.exceptions import PermissionDenied

from apps.assays import selectors
from apps.assays.models.runs import HAS_RESULT
from apps.assays.repeats import LAB_ASKS
from apps.assays.services.uploads import require_bench
from apps.core import audit
from apps.randomization.models import Aliquot
from apps.randomization.services.rounds import changing
from apps.studies.access import service
from apps.studies.models import Member
from apps.studies.roles import Permission, Role
from apps.studies.schemas import Nothing
from biomarker_science.refusal import Refusal


def require_holder(aliquot: Aliquot, by: Member) -> None:
    require_bench(aliquot.round, by)
    if by.has(Role.LAB) and aliquot.lab_id != by.lab_id:
        raise PermissionDenied("Only the lab that has a code asks for a new aliquot of it.")


def _require_standing(aliquot: Aliquot) -> None:
    aliquot.refresh_from_db(fields=["is_retired", "replacement_reason"])
    if aliquot.is_retired:
        raise Refusal(f"{aliquot.code} has already been replaced under a new code.")


def _set(aliquot: Aliquot, reason: str, action: str, by: Member) -> None:
    aliquot.replacement_reason = reason
    aliquot.save(update_fields=["replacement_reason"])
    audit.record(action, aliquot, by=by, sealed_by=aliquot.round_id)


@service(Permission.UPLOAD)
def ask_for_aliquot(aliquot: Aliquot, data: Nothing, *, by: Member) -> None:
    """Only for a code without a result: a lab must not draw again until it likes the answer."""
    require_holder(aliquot, by)
    round = aliquot.round
    with changing(round):
        _require_standing(aliquot)
        if round.pending_calls.filter(aliquots__contains=[str(aliquot.pk)]).exists():
            raise Refusal(f"{aliquot.code} is being called. Try again in a moment.")
        score = selectors.current_results(round).filter(aliquot=aliquot, analyte=round.method.score)
        if score.filter(HAS_RESULT).exists():
            raise Refusal(f"{aliquot.code} has a call, so it needs no new aliquot.")
        if not aliquot.replacement_reason:
            _set(aliquot, LAB_ASKS, "aliquot.replacement_asked", by)


@service(Permission.UPLOAD)
def cancel_request(aliquot: Aliquot, data: Nothing, *, by: Member) -> None:
    require_holder(aliquot, by)
    with changing(aliquot.round):
        _require_standing(aliquot)
        if aliquot.replacement_reason != LAB_ASKS:
            raise Refusal(f"No request from the repeat list stands for {aliquot.code}.")
        _set(aliquot, "", "aliquot.replacement_cancelled", by)
