"""When a session ends: after a time without activity, or at once."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from apps.core.middleware import View
from apps.core.models import User

# A page sends this header with what it fetches by itself.
UNATTENDED = "X-Unattended"
# So that a burst of requests costs one write.
SLACK = timedelta(seconds=10)


def prolonged_by_activity(get_response: View) -> View:
    """Only the date moves: saving the whole session could undo a request that runs beside this."""

    def respond(request: HttpRequest) -> HttpResponse:
        if UNATTENDED not in request.headers and (key := request.session.session_key):
            now = timezone.now()
            end = now + timedelta(seconds=settings.SESSION_COOKIE_AGE)
            alive = Session.objects.filter(pk=key, expire_date__range=(now, end - SLACK))
            alive.update(expire_date=end)
        return get_response(request)

    return respond


def idle_limit(request: HttpRequest) -> dict[str, Any]:
    return {"idle_minutes": settings.SESSION_COOKIE_AGE // 60}


def end_all(user: User, *, but: str | None = None) -> None:
    alive = Session.objects.filter(expire_date__gt=timezone.now()).exclude(pk=but)
    held = {one.pk: one.get_decoded() for one in alive}
    # One that this secret key cannot read may be theirs too.
    theirs = [
        key for key, data in held.items() if not data or data.get(SESSION_KEY) == str(user.pk)
    ]
    Session.objects.filter(pk__in=theirs).delete()
