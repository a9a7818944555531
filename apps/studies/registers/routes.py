"""A register's pages and API operations."""

from dataclasses import replace
from typing import Any, cast
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from drf_spectacular.utils import extend_schema
from pydantic import Field, RootModel, create_model
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.core.downloads import Attachment
from apps.core.inputs import sheets
from apps.core.inputs.forms import SchemaForm, from_multipart, with_choices
from apps.core.inputs.schema import FieldSpec, File, Input, Reply, describe
from apps.core.pages import FormPage, signed_in
from apps.studies.access import enter, looks_up, service
from apps.studies.endpoints import Action, Button, Download, Listing
from apps.studies.endpoints.api import DRY_RUN, ERRORS, Operation, is_dry_run, reply
from apps.studies.endpoints.pages import StudyPage
from apps.studies.endpoints.routing import Routes
from apps.studies.models import Member, Study
from apps.studies.registers import saving
from apps.studies.registers.declaration import Register, with_only_key_required
from apps.studies.roles import Permission
from biomarker_science.refusal import Refusal


class Import(Input):
    file: File = Field(title="CSV or Excel file")
    update: bool = Field(
        False,
        title="Change rows that are already stored",
        description="For adding outcomes or correcting values. An empty cell changes nothing.",
    )
    ignore_other_columns: bool = Field(
        False, title="Leave out columns that the study does not have"
    )


class SavedRows(Reply):
    dry_run: bool
    created: int
    changed: int
    unchanged: int
    changes: list[saving.Change]
    ids: list[Any] = Field(description="In the order sent. A dry run has none for new rows.")


def summary(saved: saving.Saved) -> str:
    return f"{saved.created:,} added, {saved.changed:,} changed, {saved.unchanged:,} unchanged."


def listing(register: Register) -> Listing:
    return Listing(
        register.title,
        register.view,
        rows=lambda study, by: register.rows(by),
        columns=register.columns,
        more_columns=lambda study, by: register.own_columns(study),
        ordering=[register.path(name) for name in register.key],
        options=lambda study, by: {**register.choices(by), **register.options},
        withheld=register.withheld,
        intro=register.intro,
        empty=register.empty,
        buttons=[
            Button(f"Add {register.noun}", f"add-{register.noun}", register.write),
            Button("Import a file", f"import-{register.plural}", register.write),
        ],
    )


def importing(register: Register) -> Action:
    @service(register.write)
    def run(study: Study, data: Import, *, by: Member, dry_run: bool = False) -> saving.Saved:
        derived = None if data.ignore_other_columns else [c.name for c in register.columns]
        # These are read too, so that a value in one is refused rather than lost.
        guarded = [c for c in register.derived if c.name in register.set_elsewhere]
        specs = [
            *(FieldSpec(c.name, c.title, "", c.type, False, False, None, {}, {}) for c in guarded),
            *describe(register.schema_of(study)),
        ]
        rows = sheets.read_rows(
            specs, data.file, needs=register.key, ignore=derived, sheet=register.title
        )
        return saving.save(register, rows, by=by, update=data.update, dry_run=dry_run)

    return Action(
        f"Import {register.plural}",
        run,
        Import,
        then=register.plural,
        intro="Either every row goes in, or none does. You see what would change first.",
        button="Check the file",
        done=summary,
        reply=SavedRows,
        initial=lambda study, by: {"update": True},
        context=lambda study, by: {
            "template_route": f"{register.noun}-template",
            "guide": sheets.dictionary(_specs(register, by))[1],
        },
        template="registers/import.html",
        preview="registers/preview.html",
    )


def _specs(register: Register, by: Member) -> list[Any]:
    return with_choices(describe(register.schema_of(by.study)), register.choices(by))


def template(register: Register) -> Download:
    def make(study: Study, by: Member, query: Any) -> Attachment:
        sheet = sheets.template(_specs(register, by), register.title)
        return Attachment(f"{register.plural} template.xlsx", sheet)

    return Download(f"Template for importing {register.plural}", register.write, make)


class RecordPage(StudyPage, FormPage):
    """One row: added, read, edited or removed."""

    template_name = "registers/record.html"
    register = cast(Register, None)

    @property
    def permission(self) -> Permission:
        return self.register.view if len(self.kwargs) > 1 else self.register.write

    def make_form(self, *data: Any) -> SchemaForm:
        register, member = self.register, self.member
        self.stored = None
        if isinstance(self.target, register.model):
            [self.stored] = register.stored(
                register.rows(member).filter(pk=self.target.pk), member.study
            )
        self.title = (
            f"{register.noun.capitalize()} {self.target}" if self.stored else f"Add {register.noun}"
        )
        form = SchemaForm(
            register.schema_of(member.study),
            *data,
            choices=register.choices(member),
            initial=dict(self.stored or self.request.GET.dict()),
            hide=register.key if self.stored else (),
        )
        for field in form.fields.values():
            field.disabled = not member.can(register.write)
        return form

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            stored=self.stored,
            noun=self.register.noun,
            plural=self.register.plural,
            followed_by=self.register.followed_by,
            editable=self.member.can(self.register.write),
            **kwargs,
        )

    def submit(self, form: SchemaForm) -> HttpResponse:
        register = self.register
        if self.stored and "remove" in self.request.POST:
            saving.remove(register, self.target, by=self.member)
            messages.success(self.request, f"The {register.noun} is removed.")
            return redirect(self.address(register.plural))
        values = form.values()
        if self.stored:
            cleared = dict.fromkeys(form.fields)
            values = {**cleared, **values, **{name: self.stored[name] for name in register.key}}
        try:
            saving.save(
                register, sheets.Rows({1: values}), by=self.member, update=bool(self.stored)
            )
        except Refusal as refusal:
            raise Refusal(replace(problem, row=None) for problem in refusal.problems) from None
        label = " ".join(values[name] for name in register.key)
        messages.success(self.request, f"{register.noun.capitalize()} {label} is saved.")
        if "again" in self.request.POST:
            return redirect(self.request.get_full_path())
        if "follow" in self.request.POST and register.followed_by:
            key = {name: values[name] for name in register.key}
            return redirect(f"{self.address(f'add-{register.followed_by}')}?{urlencode(key)}")
        return redirect(self.address(register.plural))


def _saving(register: Register, *, update: bool) -> Operation:
    row: Any = with_only_key_required(register.schema, register.key) if update else register.schema
    body = create_model(f"{row.__name__}List", __base__=RootModel[list[row]])
    matched = f"Rows are matched on {' and '.join(register.key)}."

    @extend_schema(
        summary=f"{'Change or add' if update else 'Add'} {register.plural}",
        description=f"A list, or one object. All or nothing, and safe to send twice. {matched}"
        + (" A field that is left out keeps its value; null empties it." if update else ""),
        parameters=[DRY_RUN],
        request={"application/json": body},
        responses={200: SavedRows, **ERRORS},
    )
    def operation(self: APIView, request: Request, **arguments: Any) -> Response:
        member, _ = enter(signed_in(request), register.write, arguments)
        given: Any = request.data
        if isinstance(given, QueryDict):
            given = from_multipart(register.schema, given)
        rows = sheets.Rows(dict(enumerate(given if isinstance(given, list) else [given], 1)))
        dry_run = is_dry_run(request)
        return reply(
            SavedRows, saving.save(register, rows, by=member, update=update, dry_run=dry_run)
        )

    return operation


def _one(register: Register) -> dict[str, Operation]:
    @extend_schema(summary=f"One {register.noun}", responses={200: register.schema, **ERRORS})
    def get(self: APIView, request: Request, **arguments: Any) -> Response:
        member, record = enter(signed_in(request), register.view, arguments)
        return Response(
            register.stored(register.rows(member).filter(pk=record.pk), member.study)[0]
        )

    @extend_schema(summary=f"Remove an unused {register.noun}", responses={204: None, **ERRORS})
    def delete(self: APIView, request: Request, **arguments: Any) -> Response:
        member, record = enter(signed_in(request), register.write, arguments)
        is_dry_run(request, offered=False)
        saving.remove(register, record, by=member)
        return Response(status=204)

    return {"get": get, "delete": delete}


def add_register(routes: Routes, register: Register) -> None:
    noun, plural = register.noun, register.plural
    looks_up(noun)(register.rows)
    add, change = _saving(register, update=False), _saving(register, update=True)
    record = RecordPage.as_view(register=register)
    routes.both(f"{plural}/", plural, listing(register), post=add, patch=change)
    routes.both(f"{plural}/import/", f"import-{plural}", importing(register))
    routes.both(f"{plural}/template/", f"{noun}-template", template(register))
    routes.page(f"{plural}/add/", f"add-{noun}", record)
    routes.page(f"{plural}/<uuid:{noun}>/", noun, record)
    routes.endpoint(f"{plural}/<uuid:{noun}>/", noun, **_one(register))
