"""Until an account has a second factor, its owner can only set one up or sign out."""

from typing import Any

from allauth.mfa.models import Authenticator
from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from apps.core.models import User

OPEN_ROUTES = {
    *("mfa_activate_totp", "account_reauthenticate", "account_logout", "still-here", "healthz")
}
SET_UP_FIRST = "Set up a second factor first: open the portal in a browser."


def has_one(user: User) -> bool:
    return bool(is_mfa_enabled(user, [Authenticator.Type.TOTP]))


def is_owed(user: User) -> bool:
    return settings.SECOND_FACTOR_REQUIRED and not has_one(user)


class Required(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        route, user = request.resolver_match, request.user
        assert route
        if route.view_name in OPEN_ROUTES or not (isinstance(user, User) and is_owed(user)):
            return None
        if route.namespace == "api":
            return JsonResponse({"detail": SET_UP_FIRST}, status=403)
        # A page of a study, or an invitation, is where the person goes on to afterwards.
        if request.method == "GET" and route.kwargs:
            request.session["after_second_factor"] = request.get_full_path()
        return redirect("mfa_activate_totp")
