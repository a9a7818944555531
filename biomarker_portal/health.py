"""Whether every part of the portal is up. Open to anyone, so it says nothing more.

`python -m biomarker_portal.health PART...` is the same check for a container with no web server.
"""

import os
import sys
from contextlib import suppress

import django
import redis
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe


def parts() -> dict[str, bool]:
    from apps.core.jobs import health as jobs  # needs Django set up, which __main__ does late

    up = {"postgres": False, "redis": False}
    with suppress(DatabaseError), connection.cursor() as cursor:
        cursor.execute("SELECT 1")
        up["postgres"] = True
    with (
        suppress(redis.RedisError),
        redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2) as client,
    ):
        up["redis"] = bool(client.ping())
    return up | jobs.status()


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    up = parts()
    return JsonResponse(up, status=200 if all(up.values()) else 503)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "biomarker_portal.settings"
    django.setup()
    found = parts()
    down = [name for name in sys.argv[1:] or found if not found[name]]
    sys.exit(f"Down: {', '.join(down)}" if down else 0)
