"""One declaration of a table drives its page, its API list and its export."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import Any

import django_filters
from django.db.models import Q, QuerySet
from rest_framework.pagination import CursorPagination

from biomarker_science.refusal import Problem, Refusal

Row = dict[str, Any]


@dataclass(frozen=True)
class Column:
    """`link` names a route whose last argument is the value at `link_path`.

    `show` words the stored value for a page; exports and the API keep it whole.
    """

    name: str
    title: str = ""
    path: str = ""
    type: str = "string"
    description: str = ""
    labels: Mapping[Any, str] = field(default_factory=dict)
    blank: str | None = None
    convert: Callable[[Any], Any] | None = None
    show: Callable[[Any], str] | None = None
    link: str = ""
    link_path: str = "id"
    search: bool = False
    filter: bool = False
    on_page: bool = True

    @classmethod
    def button(cls, label: str, route: str, path: str = "id") -> "Column":
        """A link on each row of a page; it is no part of the data."""
        return cls("", " ", path, convert=lambda _: label, link=route, link_path=path)

    @property
    def source(self) -> str:
        return self.path or self.name

    @property
    def heading(self) -> str:
        return self.title or self.name.replace("_", " ").capitalize()

    def value(self, row: Row) -> Any:
        value = self.convert(row[self.source]) if self.convert else row[self.source]
        return self.blank if value is None else value


ID = Column("id", "ID", type="uuid", on_page=False)
UPDATED = Column("updated_at", "Last changed", type="date-time", on_page=False)


def filter_set(columns: Sequence[Column]) -> type[django_filters.FilterSet]:
    def search(rows: QuerySet[Any], _: str, text: str) -> QuerySet[Any]:
        matches = [Q(**{f"{c.source}__icontains": text}) for c in columns if c.search]
        return rows.filter(reduce(or_, matches))

    def equal(rows: QuerySet[Any], name: str, text: str) -> QuerySet[Any]:
        column = next(c for c in columns if c.name == name)
        if text.casefold() == column.blank:
            return rows.filter(**{f"{column.source}__isnull": True})
        return rows.filter(**{f"{column.source}__iexact": text})

    filters: dict[str, django_filters.Filter] = {
        c.name: django_filters.CharFilter(method=equal, label=f"{c.heading} equals this.")
        for c in columns
        if c.filter or c.search
    }
    if searched := [c.heading.lower() for c in columns if c.search]:
        label = f"Text within: {', '.join(searched)}."
        filters["search"] = django_filters.CharFilter(method=search, label=label)
    if UPDATED in columns:
        filters["changed_since"] = django_filters.IsoDateTimeFilter(
            UPDATED.name, "gt", label="Only rows added or changed after this ISO 8601 time."
        )
    return type("Filters", (django_filters.FilterSet,), filters)


def filtered(rows: QuerySet[Any], columns: Sequence[Column], query: Any) -> QuerySet[Any]:
    """A misspelt filter is refused, since ignoring it would pass every row off as a match."""
    filters = filter_set(columns)(query, rows)
    allowed = [*filters.filters, "cursor", "page_size", "export"]
    problems = [
        Problem(f"There is no such filter. Use: {', '.join(allowed)}.", field=name)
        for name in query
        if name not in allowed
    ]
    problems += [Problem(errors[0], field=name) for name, errors in filters.errors.items()]
    if problems:
        raise Refusal(problems)
    return filters.qs


def select(rows: QuerySet[Any], columns: Sequence[Column], ordering: Sequence[str]) -> Any:
    paths = [c.source for c in columns] + [c.link_path for c in columns if c.link]
    return rows.values(*dict.fromkeys([*paths, ordering[0].lstrip("-")])).order_by(*ordering)


def export_rows(rows: Any, columns: Sequence[Column]) -> Iterator[list[Any]]:
    def cell(value: Any) -> Any:
        return "; ".join(map(str, value)) if isinstance(value, list) else value

    for row in rows.iterator(5000):
        yield [str(c.value(row)) if c.type == "uuid" else cell(c.value(row)) for c in columns]


class Pages(CursorPagination):
    """Paging by position, so that the last page of a long table is as quick as the first."""

    page_size_query_param = "page_size"
    max_page_size = 5000
    # Rows that share a position (one import's audit entries) are passed by offset.
    offset_cutoff = 10_000_000

    def __init__(self, ordering: Sequence[str], size: int) -> None:
        self.ordering = tuple(ordering)
        self.page_size = size
