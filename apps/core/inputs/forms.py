"""A schema as a web form. The form only translates; the schema decides what is valid."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from django import forms
from django.core.files.base import File
from django.utils.datastructures import MultiValueDict
from pydantic import BaseModel

from apps.core.inputs.schema import FieldSpec, Lined, describe, validate
from apps.core.inputs.sheets import read_rows
from biomarker_science.refusal import Refusal

S = TypeVar("S", bound=BaseModel)
Choices = Mapping[str, Mapping[Any, str]]
SPARE_ROWS = 2


def named(values: Iterable[str]) -> dict[str, str]:
    """Choices that are their own labels."""
    return {value: value for value in values}


def with_choices(specs: Iterable[FieldSpec], choices: Choices) -> list[FieldSpec]:
    return [replace(spec, choices=choices.get(spec.name, spec.choices)) for spec in specs]


class DropZone(forms.FileInput):
    template_name = "forms/drop_zone.html"


class ManyDropZone(DropZone):
    allow_multiple_selected = True


class RowsWidget(forms.Widget):
    """An editable grid, or a file that replaces it."""

    template_name = "forms/rows.html"
    needs_multipart_form = True
    use_fieldset = True

    def __init__(self, row: Sequence[FieldSpec]) -> None:
        super().__init__()
        self.row = row

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        rows: list[Any] = [*(value if isinstance(value, list) else []), *[{}] * SPARE_ROWS]
        cells = [[(spec, row.get(spec.name)) for spec in self.row] for row in rows]
        return {"name": name, "columns": self.row, "rows": cells}

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[dict[str, Any]]:
        columns = [data.getlist(f"{name}.{spec.name}") for spec in self.row]
        rows = [
            {spec.name: text for spec, text in zip(self.row, cells, strict=True) if text.strip()}
            for cells in zip(*columns, strict=False)
        ]
        return [row for row in rows if row]


def _widget(spec: FieldSpec, offered: bool) -> forms.Widget:
    control = {"class": "form-control"}
    if spec.type == "rows":
        return RowsWidget(spec.row)
    if spec.hints.get("widget") == "hidden":
        return forms.HiddenInput()
    if spec.type == "binary":
        return ManyDropZone() if spec.many else DropZone()
    if offered and spec.many:
        return forms.CheckboxSelectMultiple({"class": "form-check-input"}, spec.choices.items())
    if offered:
        decided = spec.default not in (None, "") or (spec.required and len(spec.choices) == 1)
        blank = [] if decided else [("", "Choose…" if spec.required else "—")]
        return forms.Select({"class": "form-select"}, [*blank, *spec.choices.items()])
    if spec.type == "boolean" and "anyOf" in spec.hints:
        answers = [("", "—"), ("True", "yes"), ("False", "no")]
        return forms.Select({"class": "form-select"}, answers)
    if spec.type == "boolean":
        return forms.CheckboxInput({"class": "form-check-input"})
    if spec.many or spec.hints.get("widget") == "long":
        return forms.Textarea({**control, "rows": 2})
    if spec.type in ("integer", "number"):
        return forms.NumberInput({**control, "step": 1 if spec.type == "integer" else "any"})
    if spec.type == "date":
        return forms.DateInput({**control, "type": "date"}, "%Y-%m-%d")
    if spec.type == "date-time":
        moment = {**control, "type": "datetime-local", "step": "any"}
        return forms.DateTimeInput(moment, "%Y-%m-%dT%H:%M:%S")
    if spec.type == "password":
        return forms.PasswordInput({**control, "autocomplete": "current-password"})
    return forms.TextInput(control)


def rows_from_file(spec: FieldSpec, file: File) -> list[dict[str, Any]]:
    rows = read_rows(spec.row, file, needs=[s.name for s in spec.row if s.required], ignore=())
    if rows.problems:
        raise Refusal(rows.problems, source=rows.source)
    return Lined(rows.values)


def from_multipart(schema: type[BaseModel], data: MultiValueDict[str, Any]) -> dict[str, Any]:
    """Form data sent to the API, shaped like its JSON."""
    values: dict[str, Any] = {name: data[name] for name in data}
    for spec in describe(schema):
        if spec.type == "rows" and isinstance(values.get(spec.name), File):
            values[spec.name] = rows_from_file(spec, values[spec.name])
        elif spec.many and spec.name in values:
            values[spec.name] = data.getlist(spec.name)
    return values


class SchemaForm(forms.Form):
    template_name = "forms/form.html"

    def __init__(
        self,
        schema: type[BaseModel],
        *args: Any,
        choices: Choices | None = None,
        hide: Iterable[str] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        choices = choices or {}
        self.hidden_names = hidden = set(hide)
        self.specs = [s for s in with_choices(describe(schema), choices) if s.name not in hidden]
        self.refusal: Refusal | None = None
        for spec in self.specs:
            widget = _widget(spec, bool(spec.choices) or spec.name in choices)
            start = self.initial.get(spec.name, spec.default)
            description = spec.description
            if spec.many and isinstance(widget, forms.Textarea):
                start, description = "\n".join(start or ()), f"{description} One on each line."
            elif isinstance(start, float) and start.is_integer():
                start = int(start)
            self.initial[spec.name] = start
            self.fields[spec.name] = forms.Field(
                label=spec.title, help_text=description, widget=widget, required=spec.required
            )
        self.advanced_names = {spec.name for spec in self.specs if spec.hints.get("advanced")}

    def full_clean(self) -> None:
        self._errors = forms.utils.ErrorDict()
        self.cleaned_data = {}

    def values(self) -> dict[str, Any]:
        """What was entered. An empty box stands for the field's default."""
        values = {}
        for spec in self.specs:
            value = self[spec.name].data
            if spec.type == "rows" and spec.name in self.files:
                value = rows_from_file(spec, self.files.getlist(spec.name)[-1])
            elif spec.many and isinstance(value, str):
                value = [line for line in value.splitlines() if line.strip()]
            if value not in (None, ""):
                values[spec.name] = value
        return values

    def validated(self, schema: type[S]) -> S:
        return validate(schema, self.values())

    def refuse(self, refusal: Refusal) -> None:
        """Put each problem under its field, and the rest above the form."""
        rest = []
        titles = {f"{spec.name}.{c.name}": c.title for spec in self.specs for c in spec.row}
        if not refusal.source:
            titles |= dict.fromkeys(self.hidden_names, "")
        for problem in refusal.problems:
            if problem.field in self.fields and not refusal.source and problem.row is None:
                self.add_error(problem.field, problem.message)
            else:
                rest.append(replace(problem, field=titles.get(problem.field or "", problem.field)))
        self.refusal = Refusal(rest, source=refusal.source) if rest else None
