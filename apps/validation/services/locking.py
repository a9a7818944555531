"""Blinded, then locked, then unblinded, and never back."""

from django.utils import timezone

from apps.analyses import clinical
from apps.analyses.frozen.services import rescore
from apps.analyses.models import Revision
from apps.analyses.selectors import require_current
from apps.analyses.services import queue_report
from apps.assays.models import Upload
from apps.core import audit, files
from apps.core.accounts.services import confirm_password
from apps.core.models import Job
from apps.randomization.models import Round
from apps.randomization.services.kits import claim_kits
from apps.randomization.services.rounds import hold_round
from apps.studies.access import hold, service
from apps.studies.models import Member
from apps.studies.roles import Permission
from apps.validation import hashes, selectors
from apps.validation.models import TwoPeople, Unblinding
from apps.validation.plan import services as plans
from apps.validation.schemas import Lock, Signature, UnblindingRequest
from apps.validation.services.qualification import score_labs
from biomarker_science.refusal import Refusal


def _move(round: Round, state: Round.State) -> None:
    round.state = state
    round.save(update_fields=["state"])


def open_results(round: Round, by: Member) -> None:
    """What follows from each revision of an unblinded round."""
    rescore(round, by)
    plans.run(round, by)
    queue_report(round, by)
    score_labs(round, round.revisions.latest(), by)


def require_lockable(round: Round, by: Member) -> None:
    if round.state != Round.State.BLINDED:
        raise Refusal(f"Only a blinded round can be locked, and {round} is {round.state}.")
    if not round.aliquots.exists():
        raise Refusal("The round has no samples yet. Randomize it first.")
    reading = round.uploads.filter(state=Upload.State.READING, job__state__in=Job.PENDING)
    if reading.exists() or round.pending_calls.filter(job__state__in=Job.PENDING).exists():
        raise Refusal("Uploads are still being processed. Try again in a moment.")
    if round.pending_calls.exists():
        raise Refusal("Some calls could not be made. Try them again from the round's page.")


@service(Permission.LOCK)
def lock(round: Round, data: Lock, *, by: Member) -> Revision:
    """Freeze outcomes, results, key, assay version and plan under one hash."""
    hold(round.study)
    hold_round(round)
    require_lockable(round, by)
    claim_kits(round, by=by)
    gaps = selectors.gaps(round, by)
    if gaps and not data.accept_gaps:
        raise Refusal(f"{' '.join(gaps)} Wait, or accept these gaps.", field="accept_gaps")
    plans.settle_at_lock(round, data.discovery, by)
    revision = hashes.append_revision(
        round, files.store(clinical.as_bytes(clinical.live(round))), []
    )
    _move(round, Round.State.LOCKED)
    audit.record("round.locked", round, by=by, new={"hash": revision.hash, "gaps": gaps})
    return revision


def require_locked(round: Round, by: Member) -> None:
    if round.state != Round.State.LOCKED:
        raise Refusal(f"Only a locked round can be unblinded, and {round} is {round.state}.")


@service(Permission.REQUEST_UNBLINDING)
def request_unblinding(round: Round, data: UnblindingRequest, *, by: Member) -> Unblinding:
    """A later request takes the place of one that nobody has approved."""
    confirm_password(by.user, data.password)
    hold_round(round)
    require_locked(round, by)
    asked = {"reason": data.reason, "asked_by": by, "asked_at": timezone.now()}
    request, _ = Unblinding.objects.update_or_create(round=round, defaults=asked)
    audit.record("unblinding.requested", round, by=by, reason=data.reason)
    return request


def require_second_person(step: TwoPeople, by: Member, asker_needs: Permission) -> None:
    if step.asked_by == by:
        raise Refusal("You asked for this, so another person has to approve it.")
    if not step.asked_by.can(asker_needs):
        raise Refusal(f"{step.asked_by} asked for this, but has since lost the role. Ask again.")


def awaiting_approval(round: Round, by: Member) -> Unblinding:
    require_locked(round, by)
    request = selectors.unblinding(round)
    if request is None:
        raise Refusal("The statistician has to request unblinding first.")
    require_second_person(request, by, Permission.REQUEST_UNBLINDING)
    require_current(round)
    return request


@service(Permission.APPROVE_UNBLINDING)
def approve_unblinding(round: Round, data: Signature, *, by: Member) -> Unblinding:
    """Open the round's codes and results to the coordinating center, and start its report."""
    confirm_password(by.user, data.password)
    hold_round(round)
    request = awaiting_approval(round, by)
    request.approved_by, request.approved_at = by, timezone.now()
    request.save()
    _move(round, Round.State.UNBLINDED)
    audit.record("round.unblinded", round, by=by, new={"asked_by": str(request.asked_by)})
    open_results(round, by)
    return request
