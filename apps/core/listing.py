"""One declaration of a table drives its page, its API list and its export."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import reduce
from operator import or_
from typing import Any
from uuid import UUID

import django_filters
from django.core.exceptions import ValidationError as DjangoValidationError
from django.db import DataError
from django.db.models import CharField, Field, Func, Q, QuerySet, TextField, Value
from django.db.models.functions import Lower
from django.db.models.lookups import Exact, GreaterThan
from pydantic import FiniteFloat, TypeAdapter, ValidationError
from rest_framework.exceptions import NotFound
from rest_framework.pagination import Cursor, CursorPagination

from biomarker_science.refusal import Problem, Refusal

Row = dict[str, Any]
FEW_HITS = 500
_TYPED: dict[str, tuple[TypeAdapter[Any], str]] = {
    "boolean": (TypeAdapter(bool), "true or false"),
    "integer": (TypeAdapter(int), "a whole number"),
    "number": (TypeAdapter(FiniteFloat), "a number"),
    "date": (TypeAdapter(date), "a date, such as 2026-03-31"),
}


@dataclass(frozen=True)
class Column:
    """`link` names a route whose last argument is the value at `link_path`.

    `show` words the stored value for a page; exports and the API keep it whole.
    `match` gives the condition for a filter's text, where that is not plain equality.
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
    match: Callable[[str], Q] | None = None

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


def typed(text: str, kind: str, name: str) -> Any:
    """A filter's value. One that no row could hold is refused, not passed off as no match."""
    adapter, words = _TYPED[kind]
    try:
        return adapter.validate_python(text)
    except ValidationError:
        raise Refusal([Problem(f"This should be {words}.", field=name, value=text[:60])]) from None


def _equal(rows: QuerySet[Any], column: Column, text: str) -> QuerySet[Any]:
    if column.match:
        return rows.filter(column.match(text))
    if text.casefold() == column.blank:
        # Postgres knows how often a reference is empty, but not how often a join finds nothing.
        is_required = not rows.all().query.resolve_ref(column.source).field.null
        path = (is_required and column.source.rpartition("__")[0]) or column.source
        return rows.filter(**{f"{path}__isnull": True})
    if column.type in _TYPED:
        return rows.filter(**{column.source: typed(text, column.type, column.name)})
    if isinstance(rows.all().query.resolve_ref(column.source).field, CharField | TextField):
        # Django's iexact compares in upper case, and the indexes are in lower case.
        return rows.filter(Exact(Lower(column.source), Lower(Value(text))))
    return rows.filter(**{f"{column.source}__iexact": text})


def _any_of(rows: QuerySet[Any], matches: Sequence[Q]) -> QuerySet[Any]:
    """An OR across tables joins them whole, so a few hits are first sought column by column."""
    if len(matches) > 1:
        first, *others = (rows.filter(m).order_by().values_list("pk", flat=True) for m in matches)
        hits = list(first.union(*others, all=True)[: FEW_HITS + 1])
        if len(hits) <= FEW_HITS:
            return rows.filter(pk__in=hits)
    return rows.filter(reduce(or_, matches))


def _check_zone(moment: datetime) -> None:
    """Python takes offsets that Postgres does not."""
    if abs(moment.utcoffset() or timedelta()) > timedelta(hours=14):
        raise DjangoValidationError("No time zone is that far from UTC.")


def filter_set(columns: Sequence[Column]) -> type[django_filters.FilterSet]:
    def search(rows: QuerySet[Any], _: str, text: str) -> QuerySet[Any]:
        return _any_of(rows, [Q(**{f"{c.source}__icontains": text}) for c in columns if c.search])

    def equal(rows: QuerySet[Any], name: str, text: str) -> QuerySet[Any]:
        return _equal(rows, next(c for c in columns if c.name == name), text)

    filters: dict[str, django_filters.Filter] = {
        c.name: django_filters.CharFilter(
            method=equal, label=c.description if c.match else f"{c.heading} equals this."
        )
        for c in columns
        if c.filter or c.search
    }
    if searched := [c.heading.lower() for c in columns if c.search]:
        label = f"Text within: {', '.join(searched)}."
        filters["search"] = django_filters.CharFilter(method=search, label=label)
    if UPDATED in columns:
        filters["changed_since"] = django_filters.IsoDateTimeFilter(
            UPDATED.name,
            "gt",
            label="Only rows added or changed after this ISO 8601 time, oldest change first.",
            validators=[_check_zone],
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
    # Rows that share a position are passed by offset.
    offset_cutoff = 10_000_000

    def __init__(self, ordering: Sequence[str], size: int) -> None:
        self.ordering = tuple(ordering)
        self.page_size = size

    def paginate_queryset(self, queryset: Any, request: Any, view: Any = None) -> Any:
        try:
            return super().paginate_queryset(queryset, request, view)
        except (DjangoValidationError, DataError, ValueError):  # a position that no row could have
            raise NotFound(self.invalid_cursor_message) from None


class Changes(Pages):
    """Oldest change first, so a row edited while a client is paging moves ahead of that client.

    In any other order the client could pass a row, miss its edit, and then see a later one.
    """

    def __init__(self, size: int) -> None:
        super().__init__([UPDATED.name, ID.name], size)

    def paginate_queryset(self, queryset: Any, request: Any, view: Any = None) -> list[Any]:
        self.base_url, size = request.build_absolute_uri(), self.get_page_size(request) or 0
        if cursor := self.decode_cursor(request):
            moment, _, pk = str(cursor.position).partition(" ")
            try:
                _check_zone(since := datetime.fromisoformat(moment))
                last = Value(since), Value(UUID(pk))
            except (DjangoValidationError, ValueError):
                raise NotFound(self.invalid_cursor_message) from None
            pairs = (Func(*p, function="ROW", output_field=Field()) for p in (self.ordering, last))
            queryset = queryset.filter(GreaterThan(*pairs))
        rows = list(queryset.order_by(*self.ordering)[: size + 1])
        self.last = rows[size - 1] if len(rows) > size else None
        return rows[:size]

    def get_next_link(self) -> str | None:
        if self.last is None:
            return None
        position: Any = f"{self.last[UPDATED.name].isoformat()} {self.last[ID.name]}"
        return self.encode_cursor(Cursor(offset=0, reverse=False, position=position))

    def get_previous_link(self) -> None:
        return None
