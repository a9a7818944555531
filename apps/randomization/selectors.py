from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.randomization import key
from apps.randomization.models import Aliquot, Qualification, Round, Tube
from apps.studies import selectors as design
from apps.studies.access import looks_up
from apps.studies.models import Assay, Lab, Member
from apps.studies.roles import Permission, Role


@looks_up("round")
def rounds(by: Member) -> QuerySet[Round]:
    rows = Round.objects.filter(study=by.study).select_related("assay_version__assay")
    if not by.can(Permission.VIEW_ROUNDS):
        return rows.none()
    if by.has(Role.LAB) and not by.has(Role.QC_REVIEWER):
        return rows.filter(Exists(Aliquot.objects.filter(round=OuterRef("pk"), lab=by.lab)))
    return rows


def labs_in(round: Round, by: Member) -> QuerySet[Lab]:
    """The labs that have codes in the round, testing labs first."""
    return design.labs(by).filter(pk__in=round.aliquots.values("lab")).order_by("-kind", "name")


def qualified_labs(assay: Assay) -> QuerySet[Any]:
    passes = Qualification.objects.filter(passed=True, round__assay_version__assay=assay)
    return passes.values("lab")


def on_bench(rows: QuerySet[Any], by: Member, via: str = "") -> Any:
    """The rows that `by` may see, of a table with a round and a lab at the path `via`."""
    rows = rows.filter(**{f"{via}round__study": by.study_id})
    if by.has(Role.QC_REVIEWER):
        return rows
    if by.has(Role.LAB):
        return rows.filter(**{f"{via}lab": by.lab_id})
    if by.at_center:
        if via == "aliquot__" or rows.model is Aliquot:
            rows = key.without_withdrawn(rows, by, f"{via}pk")
        return rows.filter(Q(**{f"{via}round__state__in": Round.REVEALED}))
    return rows.none()


def sees_bench(round: Round, by: Member) -> bool:
    return by.can(Permission.VIEW_BENCH) and (round.is_revealed or not by.at_center)


def of_round(rows: QuerySet[Any], round: Round, by: Member, via: str = "") -> Any:
    """As `on_bench`, for one round; a sealed round says so, so that it does not look empty."""
    if not sees_bench(round, by):
        raise PermissionDenied("Codes and results stay at the bench until this round is unblinded.")
    return on_bench(rows, by, via).filter(**{f"{via}round": round})


@looks_up("aliquot")
def aliquots(by: Member) -> QuerySet[Aliquot]:
    return on_bench(Aliquot.objects.select_related("lab", "round__assay_version__assay"), by)


def manifest(round: Round, by: Member) -> QuerySet[Tube]:
    return of_round(Tube.objects.all(), round, by, via="aliquot__")
