import json
import os
import signal
import subprocess
from unittest import mock

import psutil
import pytest

from biomarker_portal.services.data_directory import DataDirectory
from biomarker_portal.services.environment import choose_settings
from biomarker_portal.services.supervisor import Program, Supervisor
from biomarker_science.refusal import Refusal


def use(path, kind="serve"):
    with DataDirectory(path, kind).held():
        pass


@pytest.mark.parametrize(("maker", "other"), [("serve", "demo"), ("demo", "serve")])
def test_the_demo_and_a_real_portal_never_share_data(tmp_path, maker, other):
    use(tmp_path, maker)
    use(tmp_path, maker)
    with pytest.raises(Refusal, match=f"made by `biomarker-portal {maker}`"):
        use(tmp_path, other)


def test_the_demo_takes_nothing_of_a_real_portal_from_the_environment(tmp_path):
    real = dict.fromkeys(["DATABASE_URL", "REDIS_URL", "SECRET_KEY", "PUBLIC_URL"], "real")
    with mock.patch.dict(os.environ, real):
        choose_settings(DataDirectory(tmp_path, "demo"))
        assert "real" not in os.environ.values()


def test_a_directory_of_other_files_is_left_as_it_is(tmp_path):
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(Refusal, match="new or empty directory"):
        use(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.txt"]


@pytest.mark.parametrize(
    ("seconds_older", "orphan", "stopped"),
    [(0, True, True), (60, True, False), (0, False, False)],
    ids=["left by a killed run", "another with the same ID", "still supervised"],
)
def test_only_a_true_leftover_is_stopped(tmp_path, seconds_older, orphan, stopped):
    use(tmp_path)
    (tmp_path / "processes").mkdir()
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as process:
        created = psutil.Process(process.pid).create_time() - seconds_older
        entry = [-1 if orphan else os.getpid(), created, signal.SIGTERM, 5]
        (tmp_path / f"processes/{process.pid}.json").write_text(json.dumps(entry))
        use(tmp_path)
        assert (process.poll() is not None) == stopped
        process.kill()


def test_a_program_that_dies_while_starting_is_reported_with_its_log(tmp_path):
    with Supervisor() as supervisor:
        supervisor.start(Program("Postgres", ["sh", "-c", "echo disk full"], log=tmp_path / "log"))
        with pytest.raises(Refusal, match=r"Postgres stopped while starting.*\ndisk full"):
            supervisor.wait_until(lambda: False)


def test_a_program_that_will_not_stop_is_killed(tmp_path):
    log = tmp_path / "log"
    stubborn = ["sh", "-c", "trap '' TERM; echo $$; exec sleep 60"]
    with Supervisor() as supervisor:
        supervisor.start(Program("sleep", stubborn, grace_seconds=0.1, log=log))
        supervisor.wait_until(log.read_text)
    assert not psutil.pid_exists(int(log.read_text()))
