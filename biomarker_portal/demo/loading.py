"""Loading the studies while the portal is already up, and keeping visitors out until then."""

import logging
from collections.abc import Callable, Iterator
from typing import Any

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from biomarker_portal.demo import cast
from biomarker_portal.demo.catalogue import EXHIBITS
from biomarker_portal.demo.models import Load
from biomarker_science.refusal import Refusal

log = logging.getLogger(__name__)


def loads() -> dict[str, Load]:
    """Of the studies that were asked for, and of any that an earlier start finished."""
    stored = Load.objects.in_bulk()
    found = {key: stored.get(key, Load(key)) for key in EXHIBITS}
    asked = settings.DEMO_STUDIES  # type: ignore[misc]  # mypy reads the real portal's settings
    return {key: load for key, load in found.items() if load.is_ready or key in asked}


def load_all() -> Iterator[Load]:
    """Each study that is not ready yet, once it is or has failed. One failure stops no other."""
    Load.objects.exclude(state=Load.State.READY).delete()
    cast.create_accounts()
    for key, load in loads().items():
        if load.is_ready:
            continue
        Load(key, Load.State.LOADING).save()
        try:
            EXHIBITS[key].load()
            load.state = Load.State.READY
        except Exception as error:
            if not isinstance(error, Refusal):
                log.exception("Loading %s", EXHIBITS[key].name)
            # The database itself may be what failed.
            if not connection.is_usable():
                connection.close()
            load.state, load.error = Load.State.FAILED, str(error) or type(error).__name__
        load.save()
        yield load


class ClosedUntilLoaded(MiddlewareMixin):
    """A half-loaded study would mislead, and a visitor's change to it could stop the loader."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], args: Any, kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        if "study" not in kwargs:
            return None
        ready = Load.objects.filter(state=Load.State.READY).in_bulk()
        for key in EXHIBITS.keys() - ready.keys():
            if (study := EXHIBITS[key].find()) and study.pk == kwargs["study"]:
                if request.path.startswith(reverse("api:studies")):
                    return JsonResponse({"detail": "This study is not loaded yet."}, status=409)
                return redirect(reverse("demo", query={"study": key}))
        return None
