"""Only `biomarker-portal demo` uses this. The sign-in buttons exist under no other settings."""

from biomarker_portal.settings import *  # noqa: F403
from biomarker_portal.settings import INSTALLED_APPS

DEMO = True
INSTALLED_APPS = [*INSTALLED_APPS, "biomarker_portal.demo"]
ROOT_URLCONF = "biomarker_portal.demo.urls"
LOGIN_URL = "demo"
ACCOUNT_LOGOUT_REDIRECT_URL = "demo"
# Cookies ignore ports, so the demo must not sign anyone out of a real portal on this machine.
SESSION_COOKIE_NAME = "demo_session"
CSRF_COOKIE_NAME = "demo_csrf"
