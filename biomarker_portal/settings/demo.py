"""Only `biomarker-portal demo` uses this. The sign-in buttons exist under no other settings."""

import os

from biomarker_portal.settings import *  # noqa: F403
from biomarker_portal.settings import INSTALLED_APPS, MIDDLEWARE
from biomarker_science.refusal import Refusal

DEMO = True
SECOND_FACTOR_REQUIRED = False
_KEYS = ["msa", "point-of-care", "wisconsin", "gcms", "qpcr", "seldi"]
DEMO_STUDIES = os.environ.get("DEMO_STUDIES", "").replace(",", " ").split() or _KEYS
if _unknown := set(DEMO_STUDIES) - set(_KEYS):
    raise Refusal(f'"{min(_unknown)}" is not one of {", ".join(_KEYS)}.', field="DEMO_STUDIES")
MIDDLEWARE = [*MIDDLEWARE, "biomarker_portal.demo.loading.ClosedUntilLoaded"]
INSTALLED_APPS = [*INSTALLED_APPS, "biomarker_portal.demo"]
ROOT_URLCONF = "biomarker_portal.demo.urls"
LOGIN_URL = "demo"
ACCOUNT_LOGOUT_REDIRECT_URL = "demo"
# Cookies ignore ports, so the demo must not sign anyone out of a real portal on this machine.
SESSION_COOKIE_NAME = "demo_session"
CSRF_COOKIE_NAME = "demo_csrf"
