from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache, partial
from typing import Any, Literal

from django.db.models import Q, QuerySet
from django.db.models.fields.json import KeyTextTransform
from django.db.models.lookups import IExact
from pydantic import BaseModel, Field, create_model

from apps.core.inputs.forms import named
from apps.core.inputs.schema import FieldSpec, describe
from apps.core.listing import ID, UPDATED, Column, typed
from apps.studies.access import Selector
from apps.studies.endpoints import Withheld
from apps.studies.models import Member, Study, StudyRecord
from apps.studies.roles import Permission

Values = dict[str, Any]
FIELD_TYPES: dict[str, Any] = {"text": str, "number": float, "date": date, "yes_no": bool}
YES_NO = {True: "yes", False: "no"}


@dataclass(frozen=True)
class Reference:
    """Columns that name a row of another table. `fields` maps each to its path in that table.

    listed: few enough to offer as choices; where there is only one, it may be left out.
    blank: the word for naming none.
    closed: a path in that table, and the message for pointing anew at a row where it has a value.
    """

    attribute: str
    fields: Mapping[str, str]
    rows: Selector
    missing: str
    listed: bool = False
    blank: str | None = None
    closed: tuple[str, str] | None = None


@dataclass(frozen=True)
class Register:
    """`schema` lists the columns; `key` those that identify a row, whatever their letter case.

    paths: the model's attribute for a column, where it has another name.
    derived: columns that are shown and exported, but not entered.
    set_elsewhere: derived columns that someone may try to enter, each with where that is done.
    options: what the page offers for filtering on a derived column.
    followed_by: the noun of the register whose rows are added to one of these.
    check(new, old, by): the (column, cause) pairs against a row; `old` or `new` is None for a row
        being added or removed.
    """

    model: type[StudyRecord]
    noun: str
    schema: type[BaseModel]
    key: tuple[str, ...]
    rows: Selector
    view: Permission
    write: Permission
    empty: str
    intro: str = ""
    paths: Mapping[str, str] = field(default_factory=dict)
    references: Sequence[Reference] = ()
    derived: Sequence[Column] = ()
    set_elsewhere: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    withheld: Withheld | None = None
    filters: Sequence[str] = ()
    off_page: Sequence[str] = ()
    extensible: bool = False
    followed_by: str = ""
    check: Callable[[Values | None, Values | None, Member], Iterable[tuple[str, str]]] = (
        lambda new, old, by: ()
    )

    @property
    def plural(self) -> str:
        return f"{self.noun}s"

    @property
    def title(self) -> str:
        """Of its list, and of its sheet in a workbook."""
        return self.plural.capitalize()

    def path(self, name: str) -> str:
        for reference in self.references:
            if name in reference.fields:
                return f"{reference.attribute}__{reference.fields[name]}"
        return self.paths.get(name, name)

    def schema_of(self, study: Study) -> type[BaseModel]:
        """The schema with the study's own fields."""
        if not self.extensible:
            return self.schema
        own = study.studyfield_set.filter(table=self.noun).order_by("name")
        return _extended(self.schema, tuple(own.values_list("name", "label", "type", "choices")))

    def _column(self, spec: FieldSpec) -> Column:
        reference = next((r for r in self.references if spec.name in r.fields), None)
        is_own = spec.name not in self.schema.model_fields
        listed = bool(spec.choices) or bool(reference and reference.listed)
        return Column(
            spec.name,
            spec.title,
            path="extra" if is_own else self.path(spec.name),
            convert=partial(_own_value, spec.name) if is_own else None,
            type="string" if is_own and spec.type == "date" else spec.type,
            description=spec.description,
            labels=YES_NO if spec.type == "boolean" else spec.choices,
            blank=reference.blank if reference else None,
            link=self.noun if spec.name == self.key[-1] else "",
            search=spec.name in self.key or bool(reference and not reference.listed),
            filter=listed or is_own or spec.name in self.filters,
            match=partial(_own_match, spec) if is_own else None,
            on_page=spec.name not in self.off_page,
        )

    @property
    def columns(self) -> list[Column]:
        return [*map(self._column, describe(self.schema)), *self.derived, UPDATED, ID]

    def own_columns(self, study: Study) -> list[Column]:
        specs = describe(self.schema_of(study))
        return [self._column(s) for s in specs if s.name not in self.schema.model_fields]

    def choices(self, by: Member) -> dict[str, dict[str, str]]:
        choices = {}
        for reference in self.references:
            if reference.listed:
                [(name, path)] = reference.fields.items()
                names = reference.rows(by).order_by(path).values_list(path, flat=True)
                choices[name] = named([*filter(None, [reference.blank]), *names])
        return choices

    def stored(self, rows: QuerySet[Any], study: Study) -> list[Values]:
        """Rows as people enter them, with the derived columns."""
        columns = [*self.columns, *self.own_columns(study)]
        paths = dict.fromkeys(column.source for column in columns)
        return [{c.name: c.value(row) for c in columns} for row in rows.values(*paths)]


def _own_value(name: str, extra: Values) -> Any:
    return extra.get(name)


def _own_match(spec: FieldSpec, text: str) -> Q:
    if spec.type != "string":
        value = typed(text, spec.type, spec.name)
        return Q(extra__contains={spec.name: str(value) if spec.type == "date" else value})
    if text in spec.choices:
        return Q(extra__contains={spec.name: text})
    return Q(IExact(KeyTextTransform(spec.name, "extra"), text))


def split_choices(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (choice.strip() for choice in text.split(",")))))


@lru_cache(maxsize=256)
def _extended(schema: type[BaseModel], own: tuple[tuple[str, ...], ...]) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for name, label, kind, choices in own:
        allowed: Any = Literal[*split_choices(choices)] if kind == "choice" else FIELD_TYPES[kind]
        limit: dict[str, Any] = {"max_length": 500} if kind == "text" else {}
        title = label or name.replace("_", " ").capitalize()
        fields[name] = (allowed | None, Field(None, title=title, **limit))
    return create_model(schema.__name__, __base__=schema, **fields)


@lru_cache(maxsize=256)
def with_only_key_required(schema: type[BaseModel], key: tuple[str, ...]) -> type[BaseModel]:
    """The schema for a change, in which a column that is left out keeps its value."""
    fields: dict[str, Any] = {}
    for name, info in schema.model_fields.items():
        if name not in key and info.is_required():
            optional = copy(info)
            optional.default = None
            fields[name] = (info.annotation, optional)
    return create_model(f"{schema.__name__}Change", __base__=schema, **fields)
