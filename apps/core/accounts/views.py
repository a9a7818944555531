from typing import Any

from allauth.mfa.recovery_codes import views as recovery_codes
from allauth.mfa.totp.views import ActivateTOTPView
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.tokens import default_token_generator
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import constant_time_compare
from django.utils.decorators import method_decorator
from django.views.decorators.http import require_POST
from knox.models import AuthToken

from apps.core import audit
from apps.core.accounts import events, schemas, second_factor, services, tokens
from apps.core.inputs.forms import SchemaForm
from apps.core.models import AuditEntry, User
from apps.core.pages import FormPage, signed_in

RECENT_CHANGES = 50


def sign_in(request: HttpRequest, user: User) -> None:
    login(request, user, "allauth.account.auth_backends.AuthenticationBackend")
    events.signed_in(request, user)


def still_here(request: HttpRequest) -> HttpResponse:
    """Lets an open page report typing, and carry on after its owner has signed in again."""
    return JsonResponse({"user": signed_in(request).pk, "csrf": get_token(request)})


class SecondFactorPage(ActivateTOTPView):
    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(reset=services.last_reset(self.request.user), **kwargs)


class RecoveryCodesFile(recovery_codes.DownloadRecoveryCodesView):
    def get(self, request: HttpRequest) -> Any:
        user = signed_in(request)
        audit.record("recovery_codes.downloaded", user, by=user, label=user.email)
        return super().get(request)


@method_decorator(login_not_required, name="dispatch")
class FirstAdministratorPage(FormPage):
    schema = schemas.FirstAdministrator
    title = "Create the first administrator"
    intro = "An administrator manages accounts and may create studies. This link works once."
    button = "Create the account"

    def setup(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        super().setup(request, *args, **kwargs)
        if not constant_time_compare(request.path, services.first_administrator_path() or ""):
            raise Http404

    def submit(self, form: SchemaForm) -> HttpResponse:
        data = form.validated(schemas.FirstAdministrator)
        sign_in(self.request, services.create_first_administrator(data))
        return redirect("studies")


@method_decorator(login_not_required, name="dispatch")
class ChoosePasswordPage(FormPage):
    schema = schemas.NewPassword
    title = "Choose your password"

    def setup(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        super().setup(request, *args, **kwargs)
        self.user = get_object_or_404(User, pk=kwargs["user"], is_active=True)
        if not default_token_generator.check_token(self.user, kwargs["token"]):
            raise Http404
        self.intro = f"For {self.user.email}."

    def submit(self, form: SchemaForm) -> HttpResponse:
        services.choose_password(self.user, form.validated(schemas.NewPassword))
        # Not signed in here, so that a second factor is still asked for.
        messages.success(self.request, "Your password is set. Sign in with it.")
        return redirect("account_login")


class AdministratorPage(FormPage):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        services.require_administrator(signed_in(request))
        return super().dispatch(request, *args, **kwargs)

    def show_link(self, user: User) -> HttpResponse:
        path = services.first_password_path(user, by=signed_in(self.request))
        context = {
            "title": f"Send this link to {user.email}",
            "intro": "It lets them choose a password. It works once, for three days.",
            "secret": self.request.build_absolute_uri(settings.PUBLIC_URL + path),
            "back": "accounts",
        }
        return render(self.request, "accounts/secret.html", context)


class AccountsPage(AdministratorPage):
    template_name = "accounts/list.html"
    schema = schemas.NewAccount

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        changes = AuditEntry.objects.filter(study_id=None).select_related("actor").order_by("-at")
        users = User.objects.order_by("email")
        return super().get_context_data(users=users, changes=changes[:RECENT_CHANGES], **kwargs)

    def submit(self, form: SchemaForm) -> HttpResponse:
        data = form.validated(schemas.NewAccount)
        return self.show_link(services.create_account(data, by=signed_in(self.request)))


class AccountPage(AdministratorPage):
    template_name = "accounts/account.html"
    schema = schemas.AccountChange

    def form_options(self) -> dict[str, Any]:
        self.account = get_object_or_404(User, pk=self.kwargs["user"])
        self.title = self.account.email
        self.has_second_factor = second_factor.has_one(self.account)
        return {"initial": {name: getattr(self.account, name) for name in self.schema.model_fields}}

    def submit(self, form: SchemaForm) -> HttpResponse:
        if "link" in self.request.POST:
            return self.show_link(self.account)
        data = form.validated(schemas.AccountChange)
        services.change_account(self.account, data, by=signed_in(self.request))
        return redirect("accounts")


class ResetSecondFactorPage(AdministratorPage):
    schema = schemas.FactorReset
    intro = (
        "For someone who has lost both their authenticator app and their recovery codes. It signs "
        "them out and revokes their tokens. They sign in with their password, see that you did "
        "this, and set up a new one."
    )
    button = "Reset the second factor"

    def form_options(self) -> dict[str, Any]:
        self.account = get_object_or_404(User, pk=self.kwargs["user"])
        self.title = f"Reset the second factor of {self.account.email}"
        return {}

    def submit(self, form: SchemaForm) -> HttpResponse:
        data = form.validated(schemas.FactorReset)
        services.reset_second_factor(self.account, data, by=signed_in(self.request))
        messages.success(self.request, f"{self.account.email} can now set up a new second factor.")
        return redirect("accounts")


class TokensPage(FormPage):
    template_name = "accounts/tokens.html"
    schema = schemas.NewToken

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        own = AuthToken.objects.filter(user=self.request.user).order_by("-created")
        return super().get_context_data(tokens=own, read_only=tokens.READ_ONLY, **kwargs)

    def submit(self, form: SchemaForm) -> HttpResponse:
        secret = services.create_token(form.validated(schemas.NewToken), by=signed_in(self.request))
        context = {
            "title": "Your new token",
            "intro": "Copy it now; it is not shown again. Send it as “Authorization: Token …”.",
            "secret": secret,
            "back": "tokens",
        }
        return render(self.request, "accounts/secret.html", context)


@require_POST
def revoke_token(request: HttpRequest) -> HttpResponse:
    services.revoke_token(request.POST.get("key", "").replace("\0", ""), by=signed_in(request))
    return redirect("tokens")
