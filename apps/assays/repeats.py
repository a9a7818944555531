"""The repeat list: codes that have no call for a cause that the bench can mend."""

from typing import Any

from django.db.models import Case, Q, QuerySet, Value, When

from apps.assays import selectors
from apps.assays.models import Result
from apps.assays.models.runs import FLAGGED, HAS_RESULT, UNFIT
from apps.randomization.models import Round
from apps.studies.models import Member

TO_REPEAT = Q(status__in=[Result.FAILED, Result.QNS, Result.MISMATCH]) | Q(
    reason=Result.RUN_REJECTED
)
ASKED = ~Q(aliquot__replacement_reason="")
# The repository knows whose specimen it is, so it is told neither the cause nor a person's words.
LAB_ASKS = "The lab asks for a new aliquot."
LAB_ASKED = Q(aliquot__replacement_reason=LAB_ASKS)
STEPS = {
    "repeat": "Run it again",
    "part": "It counts without what failed. Run that again if you can",
    "check": "Check the labels, then run it again",
    "replace": "Ask for a new aliquot, or leave it as QNS",
    "wait": "A new aliquot has been asked for",
    "cancel": "It has a result now: cancel the request for a new aliquot",
}


def repeats(round: Round, by: Member) -> QuerySet[Any]:
    """Results, each with its next `step`. A request stays in sight until it is met or cancelled."""
    # Narrowed first by what the indexes can find, since an OR across tables reads every result.
    asked = round.aliquots.filter(replacement_reason=LAB_ASKS).values_list("pk", flat=True)
    likely = UNFIT | Q(aliquot__in=list(asked))
    method = round.method
    listed = TO_REPEAT | (LAB_ASKED & Q(analyte=method.score))
    for flag in method.repeat_flags:
        likely, listed = likely | FLAGGED, listed | Q(flags__contains=flag)
    owed = selectors.results(round, by).filter(likely, analyte__in=method.outcomes)
    return owed.filter(listed, aliquot__is_retired=False).annotate(
        step=Case(
            When(LAB_ASKED & HAS_RESULT, then=Value("cancel")),
            When(ASKED, then=Value("wait")),
            When(status=Result.QNS, then=Value("replace")),
            When(status=Result.MISMATCH, then=Value("check")),
            When(HAS_RESULT & ~TO_REPEAT, then=Value("part")),
            default=Value("repeat"),
        ),
    )


def waiting(round: Round, by: Member) -> QuerySet[Any]:
    """Those that wait for the lab."""
    return repeats(round, by).exclude(step__in=["wait", "replace", "part"])
