"""How a request becomes a member and the object that it is about."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from apps.core.models import User
from apps.studies.models import Member, Study
from apps.studies.roles import Permission

P = ParamSpec("P")
R = TypeVar("R")
Selector = Callable[[Member], QuerySet[Any]]
F = TypeVar("F", bound=Selector)

_selectors: dict[str, Selector] = {}


def looks_up(argument: str) -> Callable[[F], F]:
    """Make a selector the only way in which a URL's `<uuid:argument>` becomes an object."""

    def register(selector: F) -> F:
        _selectors[argument] = selector
        return selector

    return register


def service(permission: Permission) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """A write: one transaction, by a member (the keyword `by`) who holds `permission`."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @wraps(function)
        def checked(*args: P.args, **kwargs: P.kwargs) -> R:
            cast(Member, kwargs["by"]).require(permission)
            with transaction.atomic():
                return function(*args, **kwargs)

        checked.permission = permission  # type: ignore[attr-defined]
        return checked

    return decorate


def hold(study: Study) -> None:
    """Queue behind other writes to the study's people, set-up and clinical records."""
    Study.objects.select_for_update(no_key=True).get(pk=study.pk)


def memberships(user: User) -> QuerySet[Member]:
    return user.memberships.exclude(roles=[]).select_related("study", "site", "lab")


def enter(user: User, permission: Permission, arguments: Mapping[str, Any]) -> tuple[Member, Any]:
    """The acting member and the URL's object. What a member may not see does not exist."""
    member = get_object_or_404(memberships(user), study=arguments["study"])
    member.require(permission)
    for argument, value in arguments.items():
        if argument != "study":
            return member, get_object_or_404(_selectors[argument](member), pk=value)
    return member, member.study
