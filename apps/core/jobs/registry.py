"""Handlers by name, so that whoever queues a job need not import the code that does it."""

from collections.abc import Callable
from functools import cache
from typing import TypeVar

from django.utils.module_loading import autodiscover_modules

Handler = Callable[..., None]
H = TypeVar("H", bound=Handler)

_handlers: dict[str, Handler] = {}


def register(name: str) -> Callable[[H], H]:
    """Name a `handler(attempt, **arguments)` in an app's `tasks.py`."""

    def add(handler: H) -> H:
        if _handlers.setdefault(name, handler) is not handler:
            raise ValueError(f"Two handlers are registered as {name!r}.")
        return handler

    return add


@cache
def load_handlers() -> None:
    autodiscover_modules("tasks")


def handler_for(name: str) -> Handler:
    load_handlers()
    return _handlers[name]
