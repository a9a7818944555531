"""What follows the steps that allauth carries out, which has signals in place of services."""

from typing import Any

from allauth.account import signals as account
from allauth.account.internal.flows.reauthentication import reauthenticate_by_password
from allauth.mfa import signals as mfa
from allauth.mfa.models import Authenticator
from django.dispatch import Signal, receiver
from django.http import HttpRequest

from apps.core import audit
from apps.core.accounts import second_factor, sessions
from apps.core.models import User

FACTOR_ACTIONS = {
    (mfa.authenticator_added, Authenticator.Type.TOTP): "second_factor.added",
    (mfa.authenticator_removed, Authenticator.Type.TOTP): "second_factor.removed",
    (mfa.authenticator_reset, Authenticator.Type.RECOVERY_CODES): "recovery_codes.replaced",
    (mfa.authenticator_used, Authenticator.Type.RECOVERY_CODES): "recovery_codes.used",
}


@receiver(account.user_logged_in)
def signed_in(request: HttpRequest, user: User, **_: Any) -> None:
    request.session.clear_expired()
    if second_factor.is_owed(user):
        # The set-up comes next, and would ask for the password that has just been typed.
        reauthenticate_by_password(request)


@receiver([account.password_changed, account.password_reset])
def password_set(user: User, **_: Any) -> None:
    audit.record("account.password_set", user, by=user, label=user.email)


@receiver(list({signal for signal, _ in FACTOR_ACTIONS}))
def factor_changed(
    signal: Signal, request: HttpRequest, user: User, authenticator: Authenticator, **_: Any
) -> None:
    if action := FACTOR_ACTIONS.get((signal, authenticator.type)):
        audit.record(action, user, by=user, label=user.email)
    if action == "second_factor.added":
        # Whoever else signed in with the password alone must not come in with it.
        sessions.end_all(user, but=request.session.session_key)
