from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import BaseModel

from apps.core import audit
from apps.core.downloads import Attachment, spreadsheet
from apps.core.inputs.forms import Choices
from apps.core.inputs.schema import Reply
from apps.core.listing import Changes, Column, Pages, export_rows, filtered, select
from apps.studies.models import Member
from apps.studies.roles import Permission, Side
from biomarker_science.formats.export import check_sheet_rows, write_xlsx


class Identified(Reply):
    id: UUID


def nothing(target: Any, by: Member) -> dict[str, Any]:
    return {}


@dataclass(frozen=True)
class Button:
    label: str
    route: str
    permission: Permission
    when: Callable[[Any, Member], bool] = lambda target, by: True


@dataclass(frozen=True)
class Withheld:
    """Rows that a list shows, but that no file holds. `who` ends "Files leave out …"."""

    rows: Q
    who: str

    def note(self, count: int) -> str:
        return f"Rows left out, of {self.who}: {count:,}."


@dataclass(frozen=True)
class Listing:
    """`ordering` starts with a column that is never null; paging goes by it."""

    title: str
    permission: Permission
    rows: Callable[[Any, Member], QuerySet[Any]]
    columns: Sequence[Column]
    ordering: Sequence[str]
    empty: str
    intro: str = ""
    buttons: Sequence[Button] = ()
    more_columns: Callable[[Any, Member], Sequence[Column]] = lambda target, by: ()
    options: Callable[[Any, Member], Choices] = nothing
    withheld: Withheld | None = None

    def query(self, target: Any, by: Member, filters: Any) -> tuple[list[Column], QuerySet[Any]]:
        columns = [*self.columns, *self.more_columns(target, by)]
        return columns, filtered(self.rows(target, by), columns, filters)

    def pages(self, filters: Any, size: int) -> Pages:
        return Changes(size) if filters.get("changed_since") else Pages(self.ordering, size)

    def for_file(self, columns: Sequence[Column], rows: QuerySet[Any]) -> "FileRows":
        columns, left_out = [column for column in columns if column.name], 0
        if self.withheld:
            left_out = rows.filter(self.withheld.rows).count()
            rows = rows.exclude(self.withheld.rows)
        return FileRows(columns, select(rows, columns, self.ordering), left_out)

    def export(self, target: Any, by: Member, filters: Any) -> Attachment:
        table = self.for_file(*self.query(target, by, filters))
        name, headers = f"{target} - {self.title}", [column.name for column in table.columns]
        if filters["export"] == "xlsx":
            check_sheet_rows(table.rows.count())
        if self.withheld and filters["export"] == "xlsx":
            note = self.withheld.note(table.left_out)
            sheets = {self.title: (headers, table.cells()), "Notes": (["note"], iter([[note]]))}
            file = Attachment(f"{name}.xlsx", write_xlsx(sheets))
        else:
            file = spreadsheet(name, filters["export"], headers, table.cells())
        return audited(file, target, by)


@dataclass(frozen=True)
class FileRows:
    """A list as a file holds it."""

    columns: Sequence[Column]
    rows: QuerySet[Any]
    left_out: int

    def cells(self) -> Iterator[list[Any]]:
        return export_rows(self.rows, self.columns)


@dataclass(frozen=True)
class Action:
    """A service, called as `run(target, data, by=member)`, with its schema and its words.

    schema_for: the schema, where it depends on the study; `schema` then only documents the API.
    current: what an edit starts from; the API keeps it for the fields that a request leaves out.
    first: the order of the form's first fields, where the schema's own does not serve.
    last: fields that few people need, which the form puts at its end.
    ready: refuses when the step cannot be taken now, so that the page says so in place of a form.
    preview: the template for `run(..., dry_run=True)`, which the page shows before it commits.
    shows: the template for a result that is shown once, in place of going on to `then`.
    then: the route to go on to; it is given the target's ID or, with `to_result`, the result's.
    """

    title: str
    run: Callable[..., Any]
    schema: type[BaseModel]
    then: str
    to_result: bool = False
    intro: str = ""
    button: str = "Save"
    done: str | Callable[[Any], str] = ""
    reply: type[BaseModel] = Identified
    schema_for: Callable[[Any, Member], type[BaseModel]] | None = None
    choices: Callable[[Any, Member], Choices] = nothing
    initial: Callable[[Any, Member], Mapping[str, Any]] = nothing
    current: Callable[[Any, Member], Mapping[str, Any]] = nothing
    hide: Callable[[Any, Member], Sequence[str]] = lambda target, by: ()
    first: Sequence[str] = ()
    last: Sequence[str] = ()
    ready: Callable[[Any, Member], Any] = nothing
    context: Callable[[Any, Member], Mapping[str, Any]] = nothing
    template: str = "form.html"
    preview: str = ""
    shows: str = ""

    @property
    def permission(self) -> Permission:
        return self.run.permission  # type: ignore[attr-defined]

    def schema_of(self, target: Any, by: Member) -> type[BaseModel]:
        return self.schema_for(target, by) if self.schema_for else self.schema


@dataclass(frozen=True)
class Detail:
    """`read` gives what the API answers with, and what the template gets as `detail`."""

    title: str
    permission: Permission
    read: Callable[[Any, Member], Any]
    reply: type[BaseModel]
    template: str = ""
    context: Callable[[Any, Member], Mapping[str, Any]] = nothing


@dataclass(frozen=True)
class Download:
    """`make(target, member, query)`; `options` names the query's parameters for the API docs."""

    title: str
    permission: Permission
    make: Callable[[Any, Member, Mapping[str, Any]], Attachment]
    options: Sequence[str] = ()

    def attachment(self, target: Any, by: Member, query: Mapping[str, Any]) -> Attachment:
        return audited(self.make(target, by, query), target, by)


def round_of(target: Any) -> Any:
    """The round that an object is, or belongs to."""
    return target if target._meta.model_name == "round" else getattr(target, "round", None)


def audited(file: Attachment, target: Any, by: Member) -> Attachment:
    round = round_of(target)
    sealed_by = round.pk if round and by.side != Side.CLINIC else None
    audit.record("downloaded", target, by=by, label=file.name, sealed_by=sealed_by)
    return file
