"""What differs between installations; all of it comes from the environment."""

import os
import secrets
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import environ

from biomarker_science.refusal import Refusal


def _count(name: str, default: int, least: int = 1) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or int(text) < least:
        raise Refusal(f'"{text}" is not a whole number of {least} or more.', field=name)
    return int(text)


def _url(name: str, schemes: list[str], default: str = "") -> str:
    url = os.environ.get(name) or default
    try:
        parts = urlsplit(url)
        usable = not url or (parts.scheme in schemes and parts.port != 0)
    except ValueError:
        usable = False
    if not usable:
        # The value is not repeated, since it may hold a password.
        raise Refusal(
            f"give a URL that starts with {' or '.join(f'{s}://' for s in schemes)}, with any "
            "punctuation in its password percent-encoded.",
            field=name,
        )
    return url


def _broker_url(redis_url: str) -> str:
    """The same Redis database, in Celery's spelling."""
    parts = urlsplit(redis_url)
    query = dict(parse_qsl(parts.query))
    if parts.scheme == "unix":
        database = query.get("db", "0")
        return f"redis+socket://{parts.netloc}{parts.path}?virtual_host={database}"
    if parts.scheme == "rediss":
        # Left to itself, Celery would not check the server's certificate.
        return parts._replace(query=urlencode({"ssl_cert_reqs": "required", **query})).geturl()
    return redis_url


DEBUG = False
# `serve` and `manage` pass the data directory's key. Workers sign nothing, so any will do there.
SECRET_KEY = os.environ.get("SECRET_KEY") or secrets.token_urlsafe(50)

# The defaults lead nowhere, so that a stray command cannot reach some other server on this machine.
_database_url = _url(
    "DATABASE_URL", ["postgres", "postgresql"], "postgres:///portal?host=/DATABASE_URL-is-not-set"
)
_database = environ.Env.db_url_config(_database_url)
DATABASES = {
    "default": {
        "CONN_MAX_AGE": 600,
        "CONN_HEALTH_CHECKS": True,
        **_database,
        "OPTIONS": {
            "connect_timeout": 10,
            # Postgres otherwise plans for a spinning disk, and reads whole tables for one page.
            # Where its setting is unset, pgtrigger rolls back a subtransaction for each row, and
            # each rollback walks every deferred check, which makes a long import quadratic.
            "options": "-c random_page_cost=1.1 -c pgtrigger.ignore={}",
            **_database.get("OPTIONS", {}),
        },
    }
}
REDIS_URL = _url("REDIS_URL", ["redis", "rediss", "unix"], "unix:///REDIS_URL-is-not-set")
BROKER_URL = _broker_url(REDIS_URL)
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "KEY_PREFIX": "cache",
        "OPTIONS": {"socket_connect_timeout": 5, "socket_timeout": 5},
    }
}

# The address that people type. Without one, the portal answers only on this machine.
_public = urlsplit(_url("PUBLIC_URL", ["https", "http"]))
if _public.scheme and (
    not _public.hostname or _public.username or _public.path.strip("/") or _public.query
):
    raise Refusal("give a host and no path, as in https://portal.example.org.", field="PUBLIC_URL")
# Browsers leave the usual port out of an Origin header, which has to match exactly.
_authority = _public.netloc.lower().removesuffix(":443" if _public.scheme == "https" else ":80")
PUBLIC_URL = f"{_public.scheme}://{_authority}" if _public.scheme else ""
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = []
if PUBLIC_URL:
    ALLOWED_HOSTS.append(_authority.removesuffix(f":{_public.port}"))
    CSRF_TRUSTED_ORIGINS.append(PUBLIC_URL)

# The portal does not speak TLS itself, so an https address means a proxy in front.
_https = _public.scheme == "https"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _https
SECURE_SSL_HOST = _authority if _https else None
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
# Rate limits count by client address, which behind a proxy is in X-Forwarded-For.
ALLAUTH_TRUSTED_PROXY_COUNT = _count("PROXY_COUNT", int(_https), least=0)

_second_factor = os.environ.get("SECOND_FACTOR") or "required"
if _second_factor not in ("required", "optional"):
    raise Refusal(f'"{_second_factor}" is not required or optional.', field="SECOND_FACTOR")
SECOND_FACTOR_REQUIRED = _second_factor == "required"
# An open page reports typing once a minute, so a much shorter limit would cut it off.
SESSION_COOKIE_AGE = 60 * _count("IDLE_MINUTES", 30, least=5)

_email_url = _url("EMAIL_URL", ["smtp+tls", "smtp+ssl", "smtp"])
EMAIL_CONFIGURED = bool(_email_url)
if EMAIL_CONFIGURED:
    if not PUBLIC_URL:
        raise Refusal("set PUBLIC_URL too, for the links in the mail.", field="EMAIL_URL")
    _email = environ.Env.email_url_config(_email_url)
    EMAIL_HOST = _email["EMAIL_HOST"]
    EMAIL_USE_TLS = _email.get("EMAIL_USE_TLS", False)
    EMAIL_USE_SSL = _email.get("EMAIL_USE_SSL", False)
    EMAIL_PORT = _email["EMAIL_PORT"] or (587 if EMAIL_USE_TLS else 465 if EMAIL_USE_SSL else 25)
    EMAIL_HOST_USER = _email["EMAIL_HOST_USER"] or ""
    EMAIL_HOST_PASSWORD = _email["EMAIL_HOST_PASSWORD"] or ""
    EMAIL_TIMEOUT = 15
else:
    EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
DEFAULT_FROM_EMAIL = os.environ.get("EMAIL_FROM") or f"portal@{_public.hostname or 'localhost'}"

MAX_FILE_BYTES = _count("MAX_FILE_BYTES", 512 * 2**20)
MAX_UPLOAD_BYTES = _count("MAX_UPLOAD_BYTES", 4 * 2**30)
MAX_UPLOAD_FILES = _count("MAX_UPLOAD_FILES", 5000)
MAX_ANALYSIS_HOURS = _count("MAX_ANALYSIS_HOURS", 12)
DATA_UPLOAD_MAX_NUMBER_FILES = MAX_UPLOAD_FILES + 1  # With the sample sheet.
# The table reader takes this from the environment itself; a bad value is better refused at start.
_count("MAX_TABLE_ROWS", 1)

WEB_PROCESSES = _count("WEB_PROCESSES", 2)
UPLOAD_WORKERS = _count("UPLOAD_WORKERS", 2)
# Each holds a database connection and may take a gigabyte, so a large machine must ask for more.
ANALYSIS_WORKERS = _count("ANALYSIS_WORKERS", min(os.cpu_count() or 1, 8))

# With DEBUG off, Django would otherwise only mail its errors, to nobody.
LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"timed": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "filters": {
        "not_health": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: getattr(record, "status_code", None) != 503,
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "timed"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "WARNING"},
        "django.request": {"level": "ERROR", "filters": ["not_health"]},
    },
}
