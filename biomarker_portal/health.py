"""Whether every part of the portal is up. Open to anyone, so it says nothing more."""

from contextlib import suppress

import redis
from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from apps.core.jobs import health as jobs


def parts() -> dict[str, bool]:
    up = {"postgres": False, "redis": False}
    with suppress(DatabaseError), connection.cursor() as cursor:
        cursor.execute("SELECT 1")
        up["postgres"] = True
    with (
        suppress(redis.RedisError),
        redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2) as client,
    ):
        up["redis"] = bool(client.ping())
    # Workers are seen through these two, so without them there is nothing to ask.
    return up | jobs.status() if all(up.values()) else up


@never_cache
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    up = parts()
    return JsonResponse(up, status=200 if all(up.values()) else 503)
