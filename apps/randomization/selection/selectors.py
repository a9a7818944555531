from django.db.models import QuerySet

from apps.randomization.models.selection import Selected, Selection
from apps.specimens import facts
from apps.specimens import selectors as bank
from apps.studies.access import looks_up
from apps.studies.models import Member
from apps.studies.roles import Permission


@looks_up("selection")
def selections(by: Member) -> QuerySet[Selection]:
    rows = Selection.objects.filter(study=by.study)
    return rows if by.can(Permission.VIEW_SELECTIONS) else rows.none()


def selected(selection: Selection, *, withdrawn: bool = False) -> QuerySet[Selected]:
    """Those who still consent, or else those who have withdrawn since they were selected."""
    return selection.selected.filter(**{f"{facts.WITHDRAWN_ON}__isnull": not withdrawn})


def specimen_types(by: Member) -> list[str]:
    return sorted(bank.specimens(by).values_list("type", flat=True).distinct())
