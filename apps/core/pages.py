"""A page that is one schema's form."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.views.generic import TemplateView
from pydantic import BaseModel

from apps.core.inputs.forms import SchemaForm
from apps.core.models import User
from biomarker_science.refusal import Refusal


def signed_in(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


class FormPage(TemplateView):
    template_name = "form.html"
    schema: type[BaseModel]
    title = ""
    intro = ""
    button = "Save"

    def form_options(self) -> dict[str, Any]:
        return {}

    def submit(self, form: SchemaForm) -> HttpResponseBase:
        raise NotImplementedError

    def make_form(self, *data: Any) -> SchemaForm:
        return SchemaForm(self.schema, *data, **self.form_options())

    def show(self, form: SchemaForm, status: int = 200, **more: Any) -> HttpResponse:
        words = {"title": self.title, "intro": self.intro, "button": self.button}
        context = self.get_context_data(form=form, **words, **more)
        return self.render_to_response(context, status=status)

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.show(self.make_form())

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        form = self.make_form(request.POST, request.FILES)
        try:
            return self.submit(form)
        except Refusal as refusal:
            form.refuse(refusal)
            return self.show(form, status=400)
