import gc
import os
from collections.abc import Iterable
from importlib import import_module
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.wsgi import get_wsgi_application

# Room for the name and boundary that a form puts before each file.
BYTES_AROUND_A_FILE = 1024

if not os.environ.get("SECRET_KEY"):
    # Each process would make up its own, and sign the others' users out.
    raise ImproperlyConfigured("Set SECRET_KEY, or start with `biomarker-portal serve`.")

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "biomarker_portal.settings")
portal = get_wsgi_application()
# Once, before gunicorn forks, and not in each process at its first request.
import_module(settings.ROOT_URLCONF)
# What is loaded by now stays for good, so no request should pay for collecting garbage in it.
gc.freeze()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Refuse an oversized request unread; Django would first copy all of it to disk."""
    most = settings.MAX_UPLOAD_BYTES + settings.MAX_UPLOAD_FILES * BYTES_AROUND_A_FILE
    if int(environ.get("CONTENT_LENGTH") or 0) <= most:
        return portal(environ, start_response)
    start_response("413 Content Too Large", [("Content-Type", "text/plain; charset=utf-8")])
    limit = f"{settings.MAX_UPLOAD_BYTES / 2**20:,g} MB (MAX_UPLOAD_BYTES)"
    return [f"An upload may hold {limit} at most. Send the files in smaller groups.\n".encode()]
