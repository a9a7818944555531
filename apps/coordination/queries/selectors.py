"""Who sees, answers and closes each kind of query."""

from django.db.models import Q, QuerySet

from apps.coordination.models import Query
from apps.randomization.models import Round
from apps.studies.access import looks_up
from apps.studies.models import Member
from apps.studies.roles import Role

Kind = Query.Kind
ASKERS = {
    Kind.RECORD: {Role.COORDINATOR, Role.DATA_MANAGER},
    Kind.SPECIMEN: {Role.REPOSITORY},
    Kind.RUN: {Role.QC_REVIEWER},
    Kind.SWAP: {Role.LAB, Role.QC_REVIEWER},
}
_NONE = Q(pk__in=[])


def _addressed_to(by: Member) -> Q:
    """A data manager answers for a site, since a site may have nobody in the portal."""
    to_clinic = Q(kind__in=[Kind.RECORD, Kind.SPECIMEN])
    theirs = {
        Role.SITE: to_clinic & Q(participant__site=by.site_id),
        Role.DATA_MANAGER: to_clinic & ~Q(asked_by=by),
        Role.LAB: Q(kind=Kind.RUN, lab=by.lab_id),
        Role.REPOSITORY: Q(kind=Kind.SWAP),
    }
    return Q(_NONE, *(theirs[role] for role in theirs if by.has(role)), _connector=Q.OR)


def _asked_by_side_of(by: Member) -> Q:
    asked = Q(kind__in=[kind for kind, roles in ASKERS.items() if roles & set(by.roles)])
    only_own_lab = by.has(Role.LAB) and not by.has(Role.QC_REVIEWER)
    # A lab hears nothing of a swap that the QC reviewer suspects by comparing it with another.
    return asked & Q(lab=by.lab_id, asked_by__lab=by.lab_id) if only_own_lab else asked


@looks_up("query")
def queries(by: Member) -> QuerySet[Query]:
    seen = _addressed_to(by) | _asked_by_side_of(by)
    if by.at_center:
        seen |= Q(round=None) | Q(round__state__in=Round.REVEALED)
    return Query.objects.filter(seen, study=by.study)


def to_answer(by: Member) -> QuerySet[Query]:
    return queries(by).filter(_addressed_to(by))


def to_close(by: Member) -> QuerySet[Query]:
    return queries(by).filter(_asked_by_side_of(by))


def waiting_for(by: Member) -> QuerySet[Query]:
    open_to_them = _addressed_to(by) & Q(state=Query.State.OPEN)
    answered_for_them = _asked_by_side_of(by) & Q(state=Query.State.ANSWERED)
    return queries(by).filter(open_to_them | answered_for_them)
