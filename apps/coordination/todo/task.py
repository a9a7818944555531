from collections.abc import Iterator
from dataclasses import dataclass

from django.urls import reverse

from apps.studies.models import Member
from apps.studies.roles import Permission


@dataclass(frozen=True)
class Task:
    """With no link, it is somebody else's turn."""

    text: str
    button: str = ""
    link: str = ""


def task(by: Member, text: str, button: str, route: str, *ids: object, query: str = "") -> Task:
    return Task(text, button, reverse(route, args=[by.study_id, *ids]) + query)


def task_of(
    by: Member, permission: Permission, text: str, button: str, route: str, *ids: object
) -> Task:
    """Shown to everyone, with its link for those who may do it."""
    return task(by, text, button, route, *ids) if by.can(permission) else Task(text)


def counted(
    by: Member, count: int, what: str, button: str, route: str, *ids: object, query: str = ""
) -> Iterator[Task]:
    if count:
        yield task(by, f"{what}: {count:,}.", button, route, *ids, query=query)
