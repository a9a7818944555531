from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.core.inputs.forms import named
from apps.studies.access import looks_up
from apps.studies.models import (
    Assay,
    Cohort,
    Invitation,
    Lab,
    Member,
    Named,
    OutcomeGroup,
    Site,
    StudyField,
)
from apps.studies.roles import Role, Side
from biomarker_science.refusal import Refusal

N = TypeVar("N", bound=Named)


def _for_the_clinic(model: type[N]) -> Callable[[Member], QuerySet[N]]:
    def selector(by: Member) -> QuerySet[N]:
        rows = model._default_manager.filter(study=by.study)
        return rows if by.side == Side.CLINIC else rows.none()

    return selector


groups = _for_the_clinic(OutcomeGroup)
cohorts = _for_the_clinic(Cohort)
fields = _for_the_clinic(StudyField)


def sites(by: Member) -> QuerySet[Site]:
    rows = _for_the_clinic(Site)(by)
    return rows if by.at_center else rows.filter(Q(pk=by.site_id))


def labs(by: Member) -> QuerySet[Lab]:
    rows = Lab.objects.filter(study=by.study)
    only_own = by.side == Side.BENCH and not by.has(Role.QC_REVIEWER)
    return rows.filter(Q(pk=by.lab_id)) if only_own else rows


@looks_up("assay")
def assays(by: Member) -> QuerySet[Assay]:
    return Assay.objects.filter(study=by.study)


@looks_up("member")
def members(by: Member) -> QuerySet[Member]:
    return Member.objects.filter(study=by.study).select_related("user", "site", "lab")


@looks_up("invitation")
def invitations(by: Member) -> QuerySet[Invitation]:
    return Invitation.objects.filter(study=by.study, expires_at__gt=timezone.now())


def names(rows: QuerySet[Any]) -> dict[str, str]:
    return named(rows.order_by("name").values_list("name", flat=True))


def primary_lab(among: QuerySet[Lab], name: str) -> Lab:
    """The lab called `name`; with no name, the only testing lab."""
    return by_name(among if name else among.filter(kind=Lab.Kind.TESTING), name, "lab")


def by_name(rows: QuerySet[N], name: str, field: str) -> N:
    """The row called `name`; with no name, the only one that there is."""
    found = list(rows.filter(name__iexact=name) if name else rows[:2])
    if len(found) == 1:
        return found[0]
    if options := ", ".join(names(rows)):
        raise Refusal(f"Choose one of: {options}.", field=field)
    raise Refusal("The study has none yet. Add one under Set-up.", field=field)
