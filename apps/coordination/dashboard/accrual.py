"""Enrolment against target, by site and by outcome group."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count, Min, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.urls import reverse

from apps.core.inputs.schema import Reply
from apps.core.totals import remembered
from apps.specimens import selectors as clinic
from apps.specimens.models import Visit
from apps.studies import selectors as design
from apps.studies.models import Member
from apps.studies.tables import PENDING
from biomarker_science.report.monitoring import accrual_figure


class Accrued(Reply):
    name: str
    enrolled: int
    target: int | None
    link: str
    by_day: dict[date, int]


class SiteAccrual(Accrued):
    by_group: dict[str, int]


class Accrual(Reply):
    """A participant counts once, under the outcome of their first visit that has one."""

    sites: list[SiteAccrual]
    groups: list[Accrued]
    enrolled: int
    withdrawn: int
    undated: int


def enrolled(by: Member) -> QuerySet[Any]:
    visits = Visit.objects.filter(participant=OuterRef("pk"))
    known = visits.exclude(outcome=None).order_by("date", "name").values("outcome__name")[:1]
    first_seen = visits.values("participant").annotate(day=Min("date")).values("day")
    people = clinic.participants(by).filter(withdrawn_on=None)
    return people.annotate(
        outcome=Subquery(known), day=Coalesce("enrolled_on", Subquery(first_seen))
    )


@remembered
def accrual(by: Member) -> Accrual:
    cells, days = Counter[tuple[str, str]](), defaultdict[tuple[str, str], Counter[date]](Counter)
    undated = 0
    counts = enrolled(by).values_list("site__name", "outcome", "day").annotate(Count("pk"))
    for site, group, day, count in counts:
        group = group or PENDING
        cells[site, group] += count
        if day is None:
            undated += count
        else:
            days["site", site][day] += count
            days["outcome", group][day] += count

    def line(column: str, name: str, target: int | None) -> dict[str, Any]:
        return {
            "name": name,
            "enrolled": sum(n for cell, n in cells.items() if cell[column == "outcome"] == name),
            "target": target,
            "link": f"{reverse('enrolled', args=[by.study_id])}?{urlencode({column: name})}",
            "by_day": dict(sorted(days[column, name].items())),
        }

    # A group's target is the whole study's, so it says nothing to one site.
    groups = {
        g.name: g.target if by.at_center else None for g in design.groups(by).order_by("name")
    }
    if any(group == PENDING for _, group in cells):
        groups[PENDING] = None
    return Accrual(
        sites=[
            SiteAccrual(
                **line("site", site.name, site.target),
                by_group={group: cells[site.name, group] for group in groups},
            )
            for site in design.sites(by).order_by("name")
        ],
        groups=[Accrued(**line("outcome", *group)) for group in groups.items()],
        enrolled=cells.total(),
        withdrawn=clinic.participants(by).exclude(withdrawn_on=None).count(),
        undated=undated,
    )


def figures(found: Accrual) -> dict[str, Any]:
    charts: dict[str, Sequence[Accrued]] = {"By site": found.sites, "By outcome": found.groups}
    return {
        title: accrual_figure(
            {a.name: (Counter(a.by_day), a.target, a.link) for a in lines if a.by_day}
        )
        for title, lines in charts.items()
        if any(line.by_day for line in lines)
    }
