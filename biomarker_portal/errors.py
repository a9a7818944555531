"""What a request gets when it fails on the server's side."""

import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from redis import RedisError

from apps.core.api import Errors

UNAVAILABLE = (
    "The portal cannot reach its data just now. Try again in a minute. "
    "If you were saving something, look first whether it was saved."
)
FAILED = (
    "The step was not completed, and the fault is in the server’s log. "
    "Try again, or tell the administrator."
)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception. Nothing here may ask the database."""
    passing = isinstance(sys.exception(), OperationalError | InterfaceError | RedisError)
    status, message = (503, UNAVAILABLE) if passing else (500, FAILED)
    headers = {"Retry-After": "30"} if passing else {}
    if request.path.startswith("/api/"):
        return JsonResponse(Errors(detail=message).model_dump(), status=status, headers=headers)
    heading = "Not available just now" if passing else "Something went wrong"
    page = render_to_string("500.html", {"heading": heading, "message": message})
    return HttpResponse(page, status=status, headers=headers)
