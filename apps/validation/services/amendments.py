"""Corrections after the lock: appended, with a reason, a second approver and a new hash."""

from django.utils import timezone

from apps.analyses import clinical
from apps.analyses.models import Revision
from apps.core import audit, files
from apps.core.accounts.services import confirm_password
from apps.randomization.models import Round
from apps.randomization.services.rounds import hold_round
from apps.studies.access import service
from apps.studies.models import Member
from apps.studies.roles import Permission
from apps.validation import hashes
from apps.validation.models import Amendment
from apps.validation.schemas import NewAmendment, Reasoned, Signature
from apps.validation.services.locking import open_results, require_second_person
from biomarker_science.refusal import Problem, Refusal


def require_amendable(round: Round, by: Member) -> None:
    if not round.is_frozen:
        raise Refusal("The round is not locked, so corrections reach it without an amendment.")
    if round.amendments.filter(revision=None).exists():
        raise Refusal("An amendment is waiting. Have it approved or rejected first.")


def _codes_to_withdraw(round: Round, typed: list[str], base: Revision) -> list[str]:
    codes = {code.upper() for code in typed} - set(base.withdrawn_codes)
    # Refused whatever was typed, so that the answer cannot confirm a guessed code.
    if codes and not round.is_revealed:
        raise Refusal("Results can be withdrawn only after unblinding.", field="withdraw_codes")
    known = set(round.aliquots.filter(code__in=codes).values_list("code", flat=True))
    if codes != known:
        raise Refusal(
            Problem(f'"{code}" is not a code of this round.', field="withdraw_codes")
            for code in sorted(codes - known)
        )
    return sorted(codes)


@service(Permission.AMEND)
def propose(round: Round, data: NewAmendment, *, by: Member) -> Amendment:
    """Take up every edit made to the round's visits since its latest revision."""
    hold_round(round)
    require_amendable(round, by)
    base, now = round.revisions.latest(), clinical.live(round)
    changes = clinical.differences(clinical.frozen(base), now)
    codes = _codes_to_withdraw(round, data.withdraw_codes, base)
    if not changes and not codes:
        raise Refusal("Nothing has changed since the latest revision. Correct the records first.")
    amendment = Amendment.objects.create(
        round=round,
        reason=data.reason,
        asked_by=by,
        clinical=files.store(clinical.as_bytes(now)),
        changes=changes,
        withdrawn_codes=codes,
    )
    proposed = {"changes": changes, "withdrawn_codes": codes}
    audit.record("amendment.proposed", amendment, by=by, new=proposed, reason=data.reason)
    return amendment


def _hold_open(amendment: Amendment) -> None:
    hold_round(amendment.round)
    if not Amendment.objects.filter(pk=amendment.pk, revision=None).exists():
        raise Refusal("This amendment has already been settled.")


@service(Permission.AMEND)
def approve(amendment: Amendment, data: Signature, *, by: Member) -> None:
    confirm_password(by.user, data.password)
    _hold_open(amendment)
    require_second_person(amendment, by, Permission.AMEND)
    round = amendment.round
    withdrawn = sorted({*round.revisions.latest().withdrawn_codes, *amendment.withdrawn_codes})
    amendment.revision = hashes.append_revision(round, amendment.clinical, withdrawn)
    amendment.approved_by, amendment.approved_at = by, timezone.now()
    amendment.save()
    audit.record("amendment.approved", amendment, by=by, new={"hash": amendment.revision.hash})
    if round.is_revealed:
        open_results(round, by)


@service(Permission.AMEND)
def reject(amendment: Amendment, data: Reasoned, *, by: Member) -> None:
    """The audit trail keeps what was proposed."""
    _hold_open(amendment)
    audit.record("amendment.rejected", amendment, by=by, reason=data.reason)
    Amendment.objects.filter(pk=amendment.pk).delete()
