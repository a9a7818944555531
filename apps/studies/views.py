"""The pages that come before someone is inside a study."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.decorators import method_decorator

from apps.core.accounts.schemas import Joining
from apps.core.accounts.services import create_own_account
from apps.core.accounts.views import sign_in
from apps.core.inputs.forms import SchemaForm
from apps.core.models import User
from apps.core.pages import FormPage, signed_in
from apps.studies import schemas
from apps.studies.access import memberships
from apps.studies.services import people, setup


def studies(request: HttpRequest) -> HttpResponse:
    mine = memberships(signed_in(request)).order_by("study__name")
    return render(request, "studies/list.html", {"memberships": mine, "title": "Your studies"})


class NewStudyPage(FormPage):
    schema = schemas.StudyInput
    title = "New study"
    intro = "You become its coordinator, data manager and statistician, and can hand those on."
    button = "Create the study"

    def form_options(self) -> dict[str, Any]:
        setup.require_founder(signed_in(self.request))
        return {}

    def submit(self, form: SchemaForm) -> HttpResponse:
        member = setup.create_study(form.validated(schemas.StudyInput), by=signed_in(self.request))
        return redirect("study", member.study_id)


@method_decorator(login_not_required, name="dispatch")
class InvitationPage(FormPage):
    button = "Accept the invitation"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        self.invitation = invitation = people.find_invitation(kwargs["token"])
        self.has_account = User.objects.filter(email=invitation.email).exists()
        if self.has_account and not request.user.is_authenticated:
            return redirect_to_login(request.path)
        self.schema = schemas.Nothing if self.has_account else Joining
        self.title = f"Join {invitation.study}"
        place = invitation.site or invitation.lab
        at = f" at {place}" if place else ""
        self.intro = f"{invitation.email} is invited as {invitation.role_names}{at}."
        return super().dispatch(request, *args, **kwargs)

    def submit(self, form: SchemaForm) -> HttpResponse:
        if self.has_account:
            people.accept_invitation(self.invitation, by=signed_in(self.request))
        else:
            with transaction.atomic():
                user = create_own_account(self.invitation.email, form.validated(Joining))
                people.accept_invitation(self.invitation, by=user)
            sign_in(self.request, user)
        return redirect("study", self.invitation.study_id)
