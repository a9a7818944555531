from datetime import timedelta

from allauth.mfa.models import Authenticator
from django.contrib.auth import password_validation
from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.core.cache import cache
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection, transaction
from django.urls import reverse
from knox.models import AuthToken
from pydantic import SecretStr

from apps.core import audit
from apps.core.accounts import second_factor, sessions, tokens
from apps.core.accounts.schemas import (
    AccountChange,
    FactorReset,
    FirstAdministrator,
    Joining,
    NewAccount,
    NewPassword,
    NewToken,
)
from apps.core.models import AuditEntry, User
from biomarker_science.refusal import Problem, Refusal

PASSWORD_TRIES = 5
PASSWORD_PAUSE = timedelta(minutes=5)
_setup_signer = signing.Signer(salt="first-administrator")


def first_administrator_path() -> str | None:
    """The set-up link, which stops working once it has been used."""
    if User.objects.filter(is_administrator=True).exists():
        return None
    return reverse("first-administrator", args=[_setup_signer.signature("")])


def _set_password(user: User, data: NewPassword) -> None:
    password = data.password.get_secret_value()
    if password != data.password_again.get_secret_value():
        raise Refusal("The two passwords differ.", field="password_again")
    try:
        password_validation.validate_password(password, user)
    except ValidationError as weak:
        raise Refusal(Problem(message, field="password") for message in weak.messages) from None
    user.set_password(password)


def _create(user: User, *, by: User) -> User:
    if User.objects.filter(email=user.email).exists():
        raise Refusal("This address already has an account.", field="email")
    user.save()
    rights = {"administrator": user.is_administrator, "creates_studies": user.can_create_studies}
    audit.record("account.created", user, by=by, label=user.email, new=rights)
    return user


@transaction.atomic
def create_own_account(email: str, data: Joining, *, administrator: bool = False) -> User:
    user = User(
        email=email,
        name=data.name,
        is_administrator=administrator,
        can_create_studies=administrator,
    )
    _set_password(user, data)
    return _create(user, by=user)


@transaction.atomic
def create_first_administrator(data: FirstAdministrator) -> User:
    with connection.cursor() as cursor:
        cursor.execute(f"LOCK TABLE {User._meta.db_table} IN SHARE ROW EXCLUSIVE MODE")
    if first_administrator_path() is None:
        raise Refusal("This link has been used.")
    return create_own_account(data.email, data, administrator=True)


def require_administrator(user: User) -> None:
    if not user.is_administrator:
        raise PermissionDenied("Only an administrator manages accounts.")


@transaction.atomic
def create_account(data: NewAccount, *, by: User) -> User:
    require_administrator(by)
    user = User(**data.model_dump())
    user.set_unusable_password()
    return _create(user, by=by)


@transaction.atomic
def change_account(user: User, data: AccountChange, *, by: User) -> None:
    require_administrator(by)
    if user == by and not (data.is_active and data.is_administrator):
        raise Refusal("Ask another administrator to take away your own rights.")
    new = data.model_dump()
    old = {name: getattr(user, name) for name in new}
    User.objects.filter(pk=user.pk).update(**new)
    audit.record("account.changed", user, by=by, label=user.email, old=old, new=new)
    if not data.is_active:
        _shut_out(user)


def _shut_out(user: User) -> None:
    sessions.end_all(user)
    AuthToken.objects.filter(user=user).delete()


@transaction.atomic
def remove_second_factor(user: User, *, by: User, reason: str) -> None:
    """The password stays, so only someone who knows it can set up the next factor."""
    if not Authenticator.objects.filter(user=user).delete()[0]:
        raise Refusal("This account has no second factor.")
    _shut_out(user)
    audit.record("second_factor.reset", user, by=by, label=user.email, reason=reason)


def reset_second_factor(user: User, data: FactorReset, *, by: User) -> None:
    require_administrator(by)
    if user == by:
        raise Refusal("Change your own under Second factor, in your menu.")
    confirm_password(by, data.password)
    remove_second_factor(user, by=by, reason=data.reason)


def last_reset(user: User) -> AuditEntry | None:
    resets = AuditEntry.objects.filter(study_id=None, action="second_factor.reset")
    return resets.filter(subject_id=str(user.pk)).order_by("at").last()


def first_password_path(user: User, *, by: User) -> str:
    """Only for an account never used: otherwise an administrator could take over its roles."""
    require_administrator(by)
    if user.has_usable_password():
        raise Refusal("This account already has a password, which only its owner can change.")
    audit.record("account.link_issued", user, by=by, label=user.email)
    return password_path(user)


def password_path(user: User) -> str:
    return reverse("choose-password", args=[user.pk, default_token_generator.make_token(user)])


@transaction.atomic
def choose_password(user: User, data: NewPassword) -> None:
    _set_password(user, data)
    user.save(update_fields=["password"])
    audit.record("account.password_set", user, by=user, label=user.email)


def confirm_password(user: User, password: SecretStr) -> None:
    """A signature on a step that cannot be undone."""
    key = f"password-tries:{user.pk}"
    cache.add(key, 0, PASSWORD_PAUSE.total_seconds())
    if cache.incr(key) > PASSWORD_TRIES:
        raise Refusal("Too many wrong passwords. Try again in five minutes.", field="password")
    if not user.check_password(password.get_secret_value()):
        raise Refusal("This is not your password.", field="password")
    cache.delete(key)


@transaction.atomic
def create_token(data: NewToken, *, by: User) -> str:
    if second_factor.is_owed(by):
        raise PermissionDenied(second_factor.SET_UP_FIRST)
    prefix = tokens.READ_ONLY if data.read_only else ""
    token, secret = AuthToken.objects.create(by, timedelta(days=data.days), prefix)
    terms = {"expires": token.expiry, "read_only": data.read_only}
    audit.record("token.created", by, by=by, label=token.token_key, new=terms)
    return secret


@transaction.atomic
def revoke_token(key: str, *, by: User) -> None:
    if AuthToken.objects.filter(user=by, token_key=key).delete()[0]:
        audit.record("token.revoked", by, by=by, label=key)
