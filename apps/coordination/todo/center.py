"""A round's way to its report, and what holds it up. Of the bench, only totals."""

from collections.abc import Iterator
from datetime import timedelta

from django.utils import timezone

from apps.assays.models import Run
from apps.assays.selectors import totals
from apps.coordination.todo.task import Task, counted, task, task_of
from apps.core.totals import remembered
from apps.randomization.custody.selectors import with_a_call
from apps.randomization.key import kits
from apps.randomization.models import Round, Tube
from apps.randomization.selectors import labs_in, qualified_labs
from apps.studies import selectors as design
from apps.studies.models import Lab, Member
from apps.studies.roles import Permission
from apps.validation import selectors as validation
from apps.validation.plan.services import lacks_a_model

OVERDUE = timedelta(days=7)


def _qualifying(round: Round, lab: Lab, by: Member) -> Task:
    under_way = round.study.rounds.filter(
        assay_version__assay=round.assay_version.assay_id,
        pass_mark__isnull=False,
        state__in=[Round.State.BLINDED, Round.State.LOCKED],
    ).last()
    if under_way:
        text = f"{lab} has to qualify, in the round {under_way}, before it gets tubes."
        return task(by, text, "See the round", "round", under_way.pk)
    text = f"{lab} has to qualify, in a round with a pass mark, before it gets tubes."
    return task_of(by, Permission.RANDOMIZE, text, "Open a round", "add-round")


def _hold_ups(round: Round, by: Member) -> Iterator[Task]:
    late = round.shipments.filter(
        shipped_at__lt=timezone.now() - OVERDUE, tubes__state=Tube.State.SHIPPED
    )
    what = f"Shipments not checked in after {OVERDUE.days} days"
    yield from counted(by, late.distinct().count(), what, "Shipments", "shipments", round.pk)
    unsound = round.aliquots.filter(is_retired=False).exclude(replacement_reason="")
    what = "Codes that wait for the repository to replace them"
    waiting = unsound.exclude(pk__in=with_a_call(round)).count()
    yield from counted(by, waiting, what, "Shipments", "shipments", round.pk)
    rejected = round.runs.filter(state=Run.State.REJECTED).count()
    what = "Runs whose controls failed"
    yield from counted(by, rejected, what, "Control charts", "control-charts", round.pk)
    if round.study.require_qualification and round.pass_mark is None:
        qualified = qualified_labs(round.assay_version.assay)
        for lab in labs_in(round, by).exclude(pk__in=qualified):
            yield _qualifying(round, lab, by)
    if kits.issued(round) and by.can(Permission.RANDOMIZE):
        yield task(by, "Used kits join the round when taken in.", "Take in", "claim-kits", round.pk)


def _planning(round: Round, by: Member) -> Task:
    if lacks_a_model(round, by):
        text = "No model is frozen yet for a plan to test, so this round can only train one."
        step = "Declare discovery", "declare-discovery", round.pk
    else:
        text = "The statistician has to register a plan before the lock, or there is no verdict."
        step = "Register", "register-plan", round.pk
    return task_of(by, Permission.REGISTER_PLAN, text, *step)


def _unblinding(round: Round, by: Member) -> Task:
    """A study's only coordinator is not led to make a request that nobody could approve."""
    members = list(design.members(by))
    askers = [
        asker
        for asker in members
        if asker.can(Permission.REQUEST_UNBLINDING)
        and any(other != asker and other.can(Permission.APPROVE_UNBLINDING) for other in members)
    ]
    asked = validation.unblinding(round)
    if asked and asked.asked_by == by and by not in askers:
        text = "Your request needs a second coordinator. Or let another statistician make it."
        return task_of(by, Permission.SET_UP, text, "Invite", "invite")
    if not askers:
        text = "Unblinding takes two people: a statistician requests it, a coordinator approves."
        return task_of(by, Permission.SET_UP, text, "Invite", "invite")
    if asked is None or asked.asked_by not in askers:
        if by not in askers:
            return Task("The round is locked. The statistician can request unblinding.")
        step = "Request unblinding", "request-unblinding", round.pk
        return task_of(by, Permission.REQUEST_UNBLINDING, "The round is locked.", *step)
    if asked.asked_by == by:
        return Task("You have requested unblinding. A coordinator other than you approves it.")
    text = f"{asked.asked_by.user} has requested unblinding. A coordinator approves it."
    step = "Approve unblinding", "approve-unblinding", round.pk
    return task_of(by, Permission.APPROVE_UNBLINDING, text, *step)


@remembered
def _edits(round: Round) -> int:
    return len(validation.unamended(round))


def for_round(round: Round, by: Member) -> Iterator[Task]:
    if round.amendments.filter(revision=None).exists():
        yield task(by, "An amendment waits for approval.", "See it", "amendments", round.pk)
    else:
        what = "Values edited since the lock, which count only through an amendment"
        edits = _edits(round)
        yield from counted(by, edits, what, "See them", "amendments", round.pk)
    if not round.is_frozen:
        yield from _hold_ups(round, by)
    if round.state == Round.State.BLINDED:
        if round.pass_mark is None and not validation.plan(round):
            yield _planning(round, by)
        if left := sum(lab.codes - lab.reported for lab in totals(round, by)):
            text = f"The labs have no result yet for {left:,} codes."
            yield task(by, text, "Lab performance", "performance", round.pk)
        else:
            text = "Every code has a result."
            yield task_of(by, Permission.LOCK, text, "Lock the round", "lock", round.pk)
    elif round.state == Round.State.LOCKED:
        yield _unblinding(round, by)
    else:
        text = "Outcomes and results can be read side by side."
        yield task(by, text, "Read the report", "report", round.pk)
