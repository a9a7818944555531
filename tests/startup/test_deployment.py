import io
import os
import runpy
import ssl
import subprocess
import sys
from unittest import mock

import pytest
from django.core.management import call_command
from kombu import Connection

from biomarker_portal.settings import deployment
from biomarker_science.refusal import Refusal


def read(**variables):
    with mock.patch.dict(os.environ, variables, clear=True):
        return runpy.run_path(deployment.__file__)


def test_by_default_only_this_machine_is_answered_and_no_header_is_trusted():
    found = read()
    assert found["ALLOWED_HOSTS"] == ["localhost", "127.0.0.1", "[::1]"]
    assert found["SECURE_PROXY_SSL_HEADER"] is None
    assert found["ALLAUTH_TRUSTED_PROXY_COUNT"] == 0
    assert not found["DEBUG"]
    assert found["SECOND_FACTOR_REQUIRED"]
    assert not found["EMAIL_CONFIGURED"]


@pytest.mark.parametrize(
    ("url", "origin", "host"),
    [
        ("https://Portal.example.org:443/", "https://portal.example.org", "portal.example.org"),
        (
            "https://portal.example.org:8443",
            "https://portal.example.org:8443",
            "portal.example.org",
        ),
        ("http://[2001:db8::1]:8000", "http://[2001:db8::1]:8000", "[2001:db8::1]"),
    ],
)
def test_the_public_address_is_spelt_as_a_browser_sends_it(url, origin, host):
    found = read(PUBLIC_URL=url)
    assert (found["CSRF_TRUSTED_ORIGINS"], found["ALLOWED_HOSTS"][-1]) == ([origin], host)
    assert found["SESSION_COOKIE_SECURE"] == found["CSRF_COOKIE_SECURE"] == ("https" in url)


def test_behind_a_tls_proxy(settings, client, services, db):
    from allauth.account.adapter import get_adapter

    for name, value in read(PUBLIC_URL="https://portal.example.org").items():
        if name.startswith(("SECURE_", "ALLOWED_", "ALLAUTH_")):
            setattr(settings, name, value)
    plain = {"Host": "portal.example.org"}
    proxied = plain | {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1, 192.0.2.2"}

    assert client.get("/", headers=plain)["Location"] == "https://portal.example.org/"
    assert "postgres" in client.get("/healthz", headers={"Host": "localhost"}).json()
    response = client.get("/healthz", headers=proxied)
    assert response["Strict-Transport-Security"] == "max-age=31536000; includeSubDomains; preload"
    # The first address is only the client's own claim.
    assert get_adapter().get_client_ip(response.wsgi_request) == "192.0.2.2"


def test_djangos_deployment_checks_find_nothing_with_an_https_address(settings):
    for name, value in read(PUBLIC_URL="https://portal.example.org").items():
        if name.startswith(("SECURE_", "SECRET_", "ALLOWED_", "SESSION_", "CSRF_")):
            setattr(settings, name, value)
    call_command("check", deploy=True, fail_level="DEBUG", stdout=(printed := io.StringIO()))
    assert "no issues (0 silenced)" in printed.getvalue()


def test_celery_is_given_the_same_redis():
    found = read(REDIS_URL="unix:///run/redis.sock?db=3")
    assert found["BROKER_URL"] == "redis+socket:///run/redis.sock?virtual_host=3"
    assert found["CACHES"]["default"]["LOCATION"] == "unix:///run/redis.sock?db=3"


def test_celery_checks_the_certificate_of_redis():
    broker = Connection(read(REDIS_URL="rediss://:secret@redis.example.org/2")["BROKER_URL"])
    assert (broker.ssl["ssl_cert_reqs"], broker.virtual_host) == (ssl.CERT_REQUIRED, "2")


def test_email():
    found = read(
        EMAIL_URL="smtp+tls://portal:p%40ss@mail.example.org",
        PUBLIC_URL="https://portal.example.org",
    )
    assert found["EMAIL_CONFIGURED"]
    assert found["EMAIL_USE_TLS"]
    assert (found["EMAIL_PORT"], found["EMAIL_HOST_PASSWORD"]) == (587, "p@ss")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PUBLIC_URL", "portal.example.org"),
        ("PUBLIC_URL", "https://example.org/portal"),
        ("DATABASE_URL", "sqlite:///portal.db"),
        ("REDIS_URL", "localhost:6379"),
        ("MAX_FILE_BYTES", "1GB"),
        ("UPLOAD_WORKERS", "0"),
        ("SECOND_FACTOR", "no"),
        ("IDLE_MINUTES", "0"),
        ("EMAIL_URL", "smtp://mail.example.org"),  # Without PUBLIC_URL.
    ],
)
def test_a_bad_variable_is_refused_by_name(name, value):
    with pytest.raises(Refusal, match=f"^{name}: "):
        read(**{name: value})


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "biomarker_portal.cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"django", "numpy", "pandas", "pydantic"}
