"""Every run has a Postgres and a Redis of its own, started when a test first needs them."""

import os
from pathlib import Path

import hypothesis
import pytest
from _pytest import runner

from biomarker_portal.services.interrupts import interrupt_on_stop_signals
from biomarker_portal.services.private import PrivateServices, temporary_services

SCIENCE = Path(__file__).parent / "science"
SHARED = {"access": "study", "browser": "portal"}
SERVICES = pytest.StashKey[PrivateServices]()
DEVELOPER_SETTINGS = [
    *("PUBLIC_URL", "PROXY_COUNT", "EMAIL_URL", "EMAIL_FROM", "WEB_PROCESSES"),
    *("UPLOAD_WORKERS", "ANALYSIS_WORKERS", "MAX_FILE_BYTES", "MAX_UPLOAD_BYTES"),
    *("MAX_UPLOAD_FILES", "MAX_TABLE_ROWS", "MAX_ANALYSIS_HOURS", "SECOND_FACTOR", "IDLE_MINUTES"),
]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_configure(config):
    chosen = [(config.invocation_params.dir / arg.split("::")[0]).resolve() for arg in config.args]
    # With several processes each has services of its own, and the one that starts them needs none.
    only_starts_others = config.getoption("numprocesses") and not hasattr(config, "workerinput")
    if only_starts_others or all(path.is_relative_to(SCIENCE) for path in chosen):
        return

    interrupt_on_stop_signals()
    temporary = temporary_services(durable=False, start=False)
    config.stash[SERVICES] = temporary.__enter__()
    config.add_cleanup(lambda: temporary.__exit__(None, None, None))

    for name in DEVELOPER_SETTINGS:
        os.environ.pop(name, None)
    os.environ.update(
        config.stash[SERVICES].environment,
        DJANGO_SETTINGS_MODULE="biomarker_portal.settings",
        SECRET_KEY="for tests only",
    )

    from django.conf import settings

    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    # Otherwise each person's client would first list every static file.
    settings.WHITENOISE_AUTOREFRESH = True


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """A file's tests stay in one process, and so do all that share a costly fixture."""
    for item in items:
        shared = SHARED.get(item.path.parent.name)
        group = shared if shared in getattr(item, "fixturenames", ()) else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
    yield
    # The longest first, so that no process is left with one of them at the end.
    items.sort(key=lambda item: item.path.parent.name not in ("access", "browser", "startup"))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item, nextitem):
    return runner.pytest_runtest_protocol(item, nextitem)


# CPython keeps call frames in 16 kB chunks, and maps and unmaps one whenever a call crosses a
# chunk's end: a sixth of the time of a test of pages. One wide frame brings a chunk that holds all.
pytest_runtest_protocol.__code__ = pytest_runtest_protocol.__code__.replace(co_stacksize=2**15)


@pytest.fixture(scope="session")
def services(pytestconfig):
    """Postgres and Redis, running. Tests that use the database get them without asking."""
    pytestconfig.stash[SERVICES].start()
    return pytestconfig.stash[SERVICES]


@pytest.fixture(scope="session")
def django_db_modify_db_settings(services):
    """pytest-django asks for this before it creates the test database."""


@pytest.fixture(autouse=True)
def _empty_cache(request):
    """Rate limits live in the cache, and must not carry from one test to the next."""
    if "services" in request.fixturenames or request.node.get_closest_marker("django_db"):
        import redis
        from django.conf import settings

        request.getfixturevalue("services")
        with redis.Redis.from_url(settings.REDIS_URL) as client:
            for key in client.scan_iter(f"{settings.CACHES['default']['KEY_PREFIX']}:*"):
                client.delete(key)


@pytest.fixture(scope="session")
def public_data():
    if not os.environ.get("PUBLIC_DATA_DIR"):
        pytest.skip("PUBLIC_DATA_DIR is not set")
    return Path(os.environ["PUBLIC_DATA_DIR"]).resolve()


def _fail_if_skipped_in_ci(report):
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))
