from collections import defaultdict
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import (
    Case,
    CharField,
    Count,
    Exists,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Value,
    When,
)
from django.db.models.functions import Concat
from django.db.models.lookups import IsNull

from apps.assays.models import Decision, Result, Settlement
from apps.assays.models.runs import FLAGGED
from apps.assays.selectors import current_results, with_review
from apps.assays.services.uploads import works_on
from apps.core.bulk import text
from apps.randomization.models import Round
from apps.randomization.selectors import of_round
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.assay_kind import Method

BEYOND_REVIEW = (Result.MISMATCH, Result.INCOMPLETE)
NOTHING_TO_SETTLE = (Result.INCOMPLETE, Result.QNS)
_SETTLED = Q(settled__state__in=[Settlement.State.KEPT, Settlement.State.OVERRIDDEN]) | Q(
    settled__state__isnull=True, flags=""
)


class ReviewCounts(NamedTuple):
    overridden: int = 0
    unsettled: int = 0


def may_review(round: Round, by: Member) -> bool:
    return by.can(Permission.REVIEW_CALLS) and works_on(round, by) and not round.is_frozen


def choices(method: Method, automatic: str) -> list[str]:
    """What a person may make of a call. Its automatic status is always among them."""
    return list(dict.fromkeys([*method.overrides, automatic]))


def _markers(round: Round) -> QuerySet[Any]:
    method = round.method
    rows = current_results(round).filter(analyte__in=method.analytes(method.rules))
    return with_review(rows.filter(aliquot__is_retired=False))


def _sample_is(round: Round, *statuses: str) -> Q:
    scores = current_results(round).filter(analyte=round.method.score, status__in=statuses)
    return Q(aliquot__in=scores.values("aliquot"))


def _unsettled(round: Round) -> QuerySet[Any]:
    # Asked so that the indexes can find them, and Postgres can tell how many there will be.
    lapsed = Settlement.objects.filter(state=Settlement.State.LAPSED, aliquot__round=round)
    own = Settlement.objects.filter(aliquot=OuterRef("aliquot"), analyte=OuterRef("analyte"))
    again = Q(aliquot__in=list(lapsed.values_list("aliquot", flat=True))) & Exists(own)
    holds = Exists(own.exclude(state=Settlement.State.LAPSED))
    unsettled = _markers(round).filter(FLAGGED | again, ~holds)
    if round.method.stands_alone:
        return unsettled.exclude(status__in=NOTHING_TO_SETTLE)
    return unsettled.exclude(_sample_is(round, *BEYOND_REVIEW))


def queue(round: Round, by: Member) -> QuerySet[Any]:
    """Flagged calls that nobody has settled, and calls whose decision has lapsed.

    A call is decisive unless a positive marker that is not in the queue already makes its sample
    positive. A failed sample can gain a call only from a marker that has none. Where analytes
    stand alone, the primary one is decisive.
    """
    firm = _markers(round).filter(_SETTLED, positive=True, aliquot=OuterRef("aliquot"))
    decisive = Case(
        When(sample_status__in=[Result.FAILED, Result.QNS], then=Q(positive__isnull=True)),
        default=IsNull(Subquery(firm.values("analyte")[:1]), True),
    )
    if round.method.stands_alone:
        decisive = Case(When(analyte=round.method.score, then=True), default=False)
    score = Result.objects.filter(
        aliquot=OuterRef("aliquot"),
        assay_version=round.assay_version_id,
        analyte=round.method.score,
    )
    rows = of_round(_unsettled(round), round, by, via="aliquot__")
    return rows.annotate(
        sample_status=Subquery(score.values("status")),
        decisive=decisive,
        place=Concat(
            Case(When(decisive=True, then=Value("1")), default=Value("2")),
            text("aliquot"),
            "analyte",
            output_field=CharField(),
        ),
    )


def following(round: Round, by: Member, place: str) -> dict[str, Any] | None:
    """The queue's next call after `place`; at its end, the first of those that were skipped."""
    rows = queue(round, by).order_by("place").values("aliquot", "analyte")
    return rows.filter(place__gt=place).first() or rows.exclude(place=place).first()


def decisions(round: Round, by: Member) -> QuerySet[Any]:
    state = Case(
        When(replaced_by__isnull=False, then=Value("replaced")),
        When(settlement__state__isnull=False, then="settlement__state"),
        default=Value(Settlement.State.LAPSED.value),
        output_field=CharField(),
    )
    return of_round(Decision.objects.all(), round, by, via="aliquot__").annotate(state=state)


def review_counts(round: Round) -> dict[UUID, ReviewCounts]:
    """Bench totals by lab ID, with zeros for any other lab. Not narrowed by member."""
    overrides = Settlement.objects.filter(
        aliquot__round=round, aliquot__is_retired=False, state=Settlement.State.OVERRIDDEN
    )
    overridden, unsettled = (
        dict(rows.values_list("aliquot__lab").annotate(Count("analyte")))
        for rows in (overrides, _unsettled(round))
    )
    counts = {
        lab: ReviewCounts(overridden.get(lab, 0), unsettled.get(lab, 0))
        for lab in {*overridden, *unsettled}
    }
    return defaultdict(ReviewCounts, counts)
