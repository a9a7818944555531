"""Declarations as pages."""

from typing import Any, cast

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import NoReverseMatch, reverse
from django.views.generic import TemplateView
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from apps.core.inputs.forms import Choices, SchemaForm
from apps.core.listing import Column, Row, select
from apps.core.pages import FormPage, signed_in
from apps.studies.access import enter
from apps.studies.endpoints.declarations import Action, Detail, Download, Listing, round_of
from apps.studies.roles import Permission
from biomarker_science.refusal import Refusal

PAGE_ROWS = 50
COUNTED_ROWS = 500


class StudyPage(TemplateView):
    """Forgetting `permission` is an error, and the URL's object comes only through its selector."""

    @property
    def permission(self) -> Permission:
        raise NotImplementedError

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self.member, self.target = enter(signed_in(request), self.permission, kwargs)
        try:
            return super().dispatch(request, *args, **kwargs)
        except Refusal as refusal:
            context = StudyPage.get_context_data(self, refusal=refusal)
            return render(request, "refused.html", context, status=400)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return {
            **kwargs,
            "study": self.member.study,
            "member": self.member,
            "target": self.target,
            "round": round_of(self.target),
            "may": {p.name.lower(): self.member.can(p) for p in Permission},
        }

    def address(self, route: str, subject: Any = None) -> str:
        """A route about the study, or about `subject`, the target, or the target's round."""
        study = {"study": self.member.study_id}
        for thing in filter(None, [subject, self.target, round_of(self.target)]):
            try:
                return reverse(route, kwargs={thing._meta.model_name: thing.pk, **study})
            except NoReverseMatch:
                continue
        return reverse(route, kwargs=study)


class ListPage(StudyPage):
    template_name = "list.html"
    listing = cast(Listing, None)

    @property
    def permission(self) -> Permission:
        return self.listing.permission

    def cell(self, column: Column, row: Row, options: Choices) -> dict[str, Any]:
        value, labels = column.value(row), options.get(column.name, column.labels)
        if column.show and value is not None:
            value = column.show(row[column.source])
        elif isinstance(value, list):
            value = ", ".join(labels.get(item, item) for item in value)
        elif labels:
            value = labels.get(value, value)
        linked = column.link and row[column.link_path]
        link = reverse(column.link, args=[self.member.study_id, linked]) if linked else ""
        return {"value": value, "link": link, "type": column.type, "name": column.name}

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        listing, scope = self.listing, (self.target, self.member)
        if "export" in request.GET:
            return listing.export(*scope, request.GET).response()
        columns, rows = listing.query(*scope, request.GET)
        shown = [column for column in columns if column.on_page]
        pages = listing.pages(request.GET, PAGE_ROWS)
        try:
            page: Any = pages.paginate_queryset(
                select(rows, shown, pages.ordering), Request(request)
            )
        except NotFound as error:
            raise BadRequest from error
        options = listing.options(*scope)
        count = rows.order_by()[: COUNTED_ROWS + 1].count()
        context = self.get_context_data(
            title=listing.title,
            listing=listing,
            columns=shown,
            rows=[[self.cell(column, row, options) for column in shown] for row in page or ()],
            count=min(count, COUNTED_ROWS),
            uncounted=count > COUNTED_ROWS,
            previous=pages.get_previous_link(),
            next=pages.get_next_link(),
            searchable=[column.heading for column in columns if column.search],
            filters=[
                (c, options.get(c.name, c.labels), request.GET.get(c.name, ""))
                for c in columns
                if c.filter and options.get(c.name, c.labels)
            ],
            is_filtered=any(request.GET.values()),
            buttons=[
                (button.label, self.address(button.route))
                for button in listing.buttons
                if self.member.can(button.permission) and button.when(*scope)
            ],
        )
        return self.render_to_response(context)


class ActionPage(StudyPage, FormPage):
    action = cast(Action, None)

    @property
    def permission(self) -> Permission:
        return self.action.permission

    def get_template_names(self) -> list[str]:
        return [self.action.template]

    def make_form(self, *data: Any) -> SchemaForm:
        action, scope = self.action, (self.target, self.member)
        action.ready(*scope)
        self.title, self.intro, self.button = action.title, action.intro, action.button
        self.schema = action.schema_of(*scope)
        form = SchemaForm(
            self.schema,
            *data,
            choices=action.choices(*scope),
            initial={**action.initial(*scope), **action.current(*scope)},
            hide=action.hide(*scope),
        )
        form.order_fields([*action.first, *(n for n in form.fields if n not in action.last)])
        return form

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        more = self.action.context(self.target, self.member)
        return super().get_context_data(preview=self.action.preview, **{**kwargs, **more})

    def submit(self, form: SchemaForm) -> HttpResponse:
        action, data = self.action, form.validated(self.schema)
        if action.preview and "commit" not in self.request.POST:
            result = action.run(self.target, data, by=self.member, dry_run=True)
            return self.show(form, result=result)
        result = action.run(self.target, data, by=self.member)
        then = self.address(action.then, result if action.to_result else None)
        if action.shows:
            context = self.get_context_data(result=result, then=then)
            return render(self.request, action.shows, context)
        if done := action.done if isinstance(action.done, str) else action.done(result):
            messages.success(self.request, done)
        return redirect(then)


class DetailPage(StudyPage):
    detail = cast(Detail, None)

    @property
    def permission(self) -> Permission:
        return self.detail.permission

    def get_template_names(self) -> list[str]:
        return [self.detail.template]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        scope = (self.target, self.member)
        read = self.detail.read(*scope)
        more = self.detail.context(*scope)
        return super().get_context_data(title=self.detail.title, detail=read, **more)


class DownloadPage(StudyPage):
    download = cast(Download, None)

    @property
    def permission(self) -> Permission:
        return self.download.permission

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return self.download.attachment(self.target, self.member, request.GET).response()


def page(declared: Listing | Action | Detail | Download) -> Any:
    match declared:
        case Listing():
            return ListPage.as_view(listing=declared)
        case Action():
            return ActionPage.as_view(action=declared)
        case Detail():
            return DetailPage.as_view(detail=declared)
        case Download():
            return DownloadPage.as_view(download=declared)
