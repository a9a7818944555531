from dataclasses import dataclass, field
from typing import Any

from django.urls import URLPattern, path

from apps.studies.endpoints.api import endpoint
from apps.studies.endpoints.declarations import Action
from apps.studies.endpoints.pages import page


@dataclass
class Routes:
    """An app's routes below a study. A page and its API twin have the same path and name."""

    pages: list[URLPattern] = field(default_factory=list)
    api: list[URLPattern] = field(default_factory=list)

    def page(self, route: str, name: str, shown: Any) -> None:
        """`shown` is a declaration or a view."""
        self.pages.append(path(route, shown if callable(shown) else page(shown), name=name))

    def endpoint(self, route: str, name: str, **methods: Any) -> None:
        self.api.append(path(route, endpoint(**methods), name=name))

    def both(self, route: str, name: str, declared: Any, **more_methods: Any) -> None:
        self.page(route, name, declared)
        method = "post" if isinstance(declared, Action) else "get"
        self.endpoint(route, name, **{method: declared}, **more_methods)
