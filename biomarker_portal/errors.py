"""What a request gets when it fails on the server's side."""

import errno
import logging
import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from redis import RedisError

from apps.core.api import Errors

logger = logging.getLogger(__name__)

POSTGRES_DISK_FULL = "53100"
UNAVAILABLE = (
    "The portal cannot reach its data just now. Try again in a minute. "
    "If you were saving something, look first whether it was saved."
)
FULL = "The server’s disk is full, so this was not saved. Tell the administrator."
FAILED = (
    "The step was not completed, and the fault is in the server’s log. "
    "Try again, or tell the administrator."
)


def _is_disk_full(error: BaseException | None) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return getattr(error and error.__cause__, "pgcode", None) == POSTGRES_DISK_FULL


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception. Nothing here may ask the database."""
    error = sys.exception()
    full = _is_disk_full(error)
    passing = full or isinstance(error, OperationalError | InterfaceError | RedisError)
    status, message = (503, FULL if full else UNAVAILABLE) if passing else (500, FAILED)
    if passing:
        # The log leaves out Django's own report of a 503. Further lines may quote a row.
        logger.error("A request got 503: %s", str(error).strip().partition("\n")[0])
    headers = {"Retry-After": "30"} if passing else {}
    if request.path.startswith("/api/"):
        return JsonResponse(Errors(detail=message).model_dump(), status=status, headers=headers)
    heading = "Not available just now" if passing else "Something went wrong"
    page = render_to_string("500.html", {"heading": heading, "message": message})
    return HttpResponse(page, status=status, headers=headers)
