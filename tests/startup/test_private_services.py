import os

import psutil
import pytest
import redis
from django.core.cache import cache
from django.db import connection

from biomarker_portal.services.data_directory import DataDirectory
from biomarker_portal.services.private import PrivateServices


@pytest.mark.django_db
def test_the_database_is_utf8_and_folds_case_beyond_ascii():
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('server_encoding'), lower('ÅSE')")
        assert cursor.fetchone() == ("UTF8", "åse")


def test_the_cache_works(services):
    cache.set("answer", 42)
    assert cache.get("answer") == 42


def test_the_servers_open_no_port(db, settings):
    with connection.cursor() as cursor, redis.Redis.from_url(settings.REDIS_URL) as client:
        cursor.execute("SHOW listen_addresses")
        assert cursor.fetchone() == ("",)
        assert client.config_get("port") == {"port": "0"}


def test_the_servers_are_unprivileged_and_their_sockets_closed_to_others(services):
    servers = [psutil.Process(int(file.stem)) for file in services.data.processes.iterdir()]
    assert sorted(server.name() for server in servers) == ["postgres", "redis-server"]
    assert all(server.uids().effective != 0 for server in servers)
    assert services.sockets.stat().st_mode & 0o777 == 0o700


def test_only_a_running_postgres_holds_the_lock_file(services, tmp_path):
    """A killed server's ID stays in use until it is reaped, and may be another's after a reboot."""
    assert services._dead_postmaster() is None
    (tmp_path / "postgres").mkdir()
    (tmp_path / "postgres/postmaster.pid").write_text(f"{os.getpid()}\n{tmp_path}/postgres\n")
    assert PrivateServices(DataDirectory(tmp_path, "serve"))._dead_postmaster() == os.getpid()
