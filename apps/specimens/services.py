"""Withdrawal of consent. The rounds that hold the participant read it from `withdrawn_on`."""

from datetime import date, timedelta

from django.utils import timezone

from apps.core import audit
from apps.specimens import selectors
from apps.specimens.models import Participant
from apps.specimens.schemas import Correction, Withdrawal
from apps.studies.access import hold, service
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.refusal import Refusal


def _held(participant: Participant, by: Member) -> Participant:
    hold(by.study)
    if current := selectors.participants(by).filter(pk=participant.pk).first():
        return current
    raise Refusal("You have no such participant any more.")


def _set(participant: Participant, day: date | None, action: str, reason: str, by: Member) -> None:
    old, new = {"withdrawn_on": participant.withdrawn_on}, {"withdrawn_on": day}
    participant.withdrawn_on, participant.updated_at = day, timezone.now()
    participant.save(update_fields=["withdrawn_on", "updated_at"])
    audit.record(action, participant, by=by, old=old, new=new, reason=reason)


@service(Permission.RECORD)
def withdraw_consent(participant: Participant, data: Withdrawal, *, by: Member) -> Participant:
    """Sent again, it changes nothing; with another date, it corrects the date."""
    participant, day = _held(participant, by), data.withdrawn_on
    # A site east of Greenwich may already be in tomorrow.
    if day > timezone.localdate() + timedelta(days=1):
        raise Refusal("This is in the future.", field="withdrawn_on")
    if participant.enrolled_on and day < participant.enrolled_on:
        raise Refusal(f"This is before enrolment, {participant.enrolled_on}.", field="withdrawn_on")
    if day != participant.withdrawn_on:
        _set(participant, day, "consent.withdrawn", data.reason, by)
    return participant


@service(Permission.RECORD)
def undo_withdrawal(participant: Participant, data: Correction, *, by: Member) -> Participant:
    participant = _held(participant, by)
    if participant.withdrawn_on:
        _set(participant, None, "consent.withdrawal_undone", data.reason, by)
    return participant
