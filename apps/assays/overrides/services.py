from typing import Any

from django.core.exceptions import PermissionDenied

from apps.assays import selectors
from apps.assays.models import Decision, Result, Settlement
from apps.assays.overrides.applying import WORDS
from apps.assays.overrides.schemas import Settling
from apps.assays.overrides.selectors import NOTHING_TO_SETTLE, choices
from apps.assays.services import calls
from apps.assays.services.uploads import works_on
from apps.core import audit
from apps.randomization.models import Aliquot
from apps.randomization.services.rounds import changing, require_unlocked
from apps.studies.access import service
from apps.studies.models import Member
from apps.studies.roles import Permission, Role
from biomarker_science.refusal import Refusal


def require_reviewable(aliquot: Aliquot, by: Member) -> None:
    round = aliquot.round
    if not works_on(round, by):
        raise PermissionDenied("In a blinded round only the labs and the QC reviewer settle calls.")
    require_unlocked(round)
    if aliquot.is_retired:
        raise Refusal("This code has been replaced, so its calls no longer count.")
    if round.pending_calls.filter(aliquots__contains=[str(aliquot.pk)]).exists():
        raise Refusal("This code is being called again. Try again in a moment.")
    score = selectors.current_results(round).filter(aliquot=aliquot, analyte=round.method.score)
    status = score.values_list("status", flat=True).first()
    if status == Result.MISMATCH:
        raise Refusal(
            "These tubes appear to be from two people, so no marker of theirs can be given a "
            "call. Run them again, or report a suspected swap."
        )
    if status is None or (status == Result.INCOMPLETE and not round.method.stands_alone):
        raise Refusal("This code has no complete result yet. Upload its runs first.")


def _automatic(result: Result, standing: Decision | None) -> dict[str, object]:
    """An overridden result no longer shows the automatic call, but its decision does."""
    if standing:
        names = ("automatic_status", "automatic_value", "automatic")
        return {name: getattr(standing, name) for name in names}
    return {
        "automatic_status": result.status,
        "automatic_value": result.value,
        "automatic": {name: getattr(result, name) for name in (*WORDS, "numbers")},
    }


@service(Permission.REVIEW_CALLS)
def settle(aliquot: Aliquot, data: Settling, *, by: Member) -> Decision:
    """Keep a marker's call or override it. The sample is graded again at once."""
    round = aliquot.round
    with changing(round):
        aliquot.refresh_from_db(fields=["is_retired"])
        require_reviewable(aliquot, by)
        method = round.method
        markers = method.analytes(round.assay_version.rules)
        if data.analyte not in markers:
            raise Refusal(f"Choose one of: {', '.join(markers)}.", field="analyte")
        call: dict[str, Any] = {"aliquot": aliquot, "analyte": data.analyte}
        result = selectors.current_results(round).get(**call)
        settled = Settlement.objects.filter(**call).exclude(state=Settlement.State.LAPSED).first()
        standing = settled.decision if settled else None
        if standing and standing.by_qc_reviewer and not by.has(Role.QC_REVIEWER):
            raise Refusal("The QC reviewer has settled this call, and has the last word on it.")
        if data.seen not in ("", selectors.fingerprint(vars(result))):
            raise Refusal("This call has changed since you opened it. Look at it again.")
        status = data.status or result.status
        automatic = standing.automatic_status if standing else result.status
        if automatic in NOTHING_TO_SETTLE or (result.status == Result.QNS and not data.status):
            raise Refusal(f"{data.analyte} has no result here, so there is nothing to settle.")
        if status not in (allowed := choices(method, automatic)):
            raise Refusal(f"Choose one of: {', '.join(allowed)}.", field="status")
        changes = status != result.status
        if changes and not data.reason:
            raise Refusal("Say why the call should change.", field="reason")

        decision = Decision.objects.create(
            round=round,
            **call,
            assay_version_id=round.assay_version_id,
            **_automatic(result, standing),
            status=status,
            reason=data.reason or (standing.reason if standing else ""),
            by=by,
            by_qc_reviewer=by.has(Role.QC_REVIEWER),
            replaces=standing,
        )
        kept = status == decision.automatic_status
        state = Settlement.State.KEPT if kept else Settlement.State.OVERRIDDEN
        Settlement.objects.update_or_create(**call, defaults={"decision": decision, "state": state})
        if changes:
            calls.call_again(round, aliquot.lab, {str(aliquot.pk)})
            if Settlement.objects.filter(**call, state=Settlement.State.LAPSED).exists():
                raise Refusal("This reading cannot be given that call. Run the sample again.")
        audit.record(
            f"call.{state}",
            decision,
            by=by,
            old={"status": result.status},
            new={"status": status, "automatic_status": decision.automatic_status},
            reason=decision.reason,
            sealed_by=round.pk,
        )
    return decision
