from apps.randomization.models import Round
from apps.studies.endpoints import Action, Detail
from apps.studies.models import Member
from apps.studies.roles import Permission
from apps.validation import schemas, selectors
from apps.validation.services import amendments, locking


def _not_asked(round: Round, by: Member) -> list[str]:
    needs_no_word = bool(selectors.plan(round)) or round.pass_mark is not None
    return ["accept_gaps"] * (not selectors.gaps(round, by)) + ["discovery"] * needs_no_word


LOCK = Action(
    "Lock the round",
    locking.lock,
    schemas.Lock,
    then="round",
    intro="Outcomes, results, key, assay version and plan are frozen under one hash. No lab can "
    "upload afterwards, and a correction needs an amendment. This cannot be undone.",
    button="Lock the round",
    done="The round is locked.",
    reply=schemas.RevisionReply,
    ready=locking.require_lockable,
    hide=_not_asked,
    context=lambda round, by: {"warnings": selectors.gaps(round, by)},
)
REQUEST_UNBLINDING = Action(
    "Request unblinding",
    locking.request_unblinding,
    schemas.UnblindingRequest,
    then="round",
    intro="Unblinding takes two people. After you, a coordinator has to approve it.",
    button="Request unblinding",
    done="Unblinding is requested. A coordinator has to approve it.",
    reply=schemas.TwoPeopleReply,
    ready=locking.require_locked,
)
APPROVE_UNBLINDING = Action(
    "Approve unblinding",
    locking.approve_unblinding,
    schemas.Signature,
    then="report",
    intro="The coordinating center will see this round's codes and results beside the outcomes. "
    "This cannot be undone.",
    button="Unblind the round",
    done="The round is unblinded.",
    reply=schemas.TwoPeopleReply,
    ready=locking.awaiting_approval,
    context=lambda round, by: {"asked": selectors.unblinding(round)},
    template="validation/approve.html",
)
HISTORY = Detail(
    "Lock and amendments",
    Permission.VIEW_ANALYSES,
    selectors.history,
    schemas.History,
    "validation/history.html",
)
PROPOSE = Action(
    "Propose an amendment",
    amendments.propose,
    schemas.NewAmendment,
    then="amendments",
    intro="It takes up the edits below. It counts once another person has approved it.",
    button="Propose the amendment",
    done="The amendment waits for a second person.",
    reply=schemas.AmendmentReply,
    ready=amendments.require_amendable,
    hide=lambda round, by: [] if round.is_revealed else ["withdraw_codes"],
    context=lambda round, by: {"changes": selectors.unamended(round)},
    template="validation/approve.html",
)
APPROVE = Action(
    "Approve the amendment",
    amendments.approve,
    schemas.Signature,
    then="amendments",
    intro="The round gets a new revision and hash. Earlier analyses stay, marked as stale.",
    button="Approve the amendment",
    done="The amendment is approved.",
    reply=schemas.AmendmentReply,
    ready=lambda amendment, by: locking.require_second_person(amendment, by, Permission.AMEND),
    context=lambda amendment, by: {"asked": amendment, "changes": amendment.changes},
    template="validation/approve.html",
)
REJECT = Action(
    "Reject the amendment",
    amendments.reject,
    schemas.Reasoned,
    then="amendments",
    button="Reject the amendment",
    done="The amendment is rejected.",
)
