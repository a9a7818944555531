"""Point this process and its children at the right settings, key, Postgres and Redis."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings

from biomarker_portal.services.data_directory import DataDirectory, InUse
from biomarker_portal.services.private import URL_VARIABLES, PrivateServices, private_urls

SETTINGS = {"serve": "biomarker_portal.settings", "demo": "biomarker_portal.settings.demo"}
# Anyone may sign in to the demo, so it takes nothing that belongs to a real portal.
NOT_FOR_DEMO = (*URL_VARIABLES, "SECRET_KEY", "PUBLIC_URL", "PROXY_COUNT", "EMAIL_URL")


def choose_settings(data: DataDirectory) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS[data.kind]
    if data.kind == "demo":
        for name in NOT_FOR_DEMO:
            os.environ.pop(name, None)


def unset_urls() -> list[str]:
    return [name for name in URL_VARIABLES if not os.environ.get(name)]


@contextmanager
def own(data: DataDirectory) -> Iterator[PrivateServices]:
    """Hold the data directory and fill in what is unset. Its services are yet to be started."""
    if unset := unset_urls():
        data.require_reachable()
    with data.held(), PrivateServices(data, variables=unset) as services:
        os.environ.update(services.environment)
        os.environ["SECRET_KEY"] = os.environ.get("SECRET_KEY") or data.secret_key()
        settings.DATABASES  # noqa: B018 - a bad variable is refused here, before anything starts
        yield services


@contextmanager
def borrow(data: DataDirectory) -> Iterator[None]:
    """Services for one command: those named, else a running server's, else started for it."""
    with ExitStack() as stack:
        if unset := unset_urls():
            try:
                stack.enter_context(own(data)).start()
            except InUse:
                if not data.sockets.exists():
                    raise
                os.environ.update({name: private_urls(data)[name] for name in unset})
        if not os.environ.get("SECRET_KEY") and os.access(data.key_file, os.R_OK):
            os.environ["SECRET_KEY"] = data.secret_key()
        yield
