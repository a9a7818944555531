"""The examples in docs/api.md, run as written against a live server."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "api.md"


@pytest.fixture
def run(committing, live_server):
    """Runs a language's example in a study that already has more participants than fit a page."""
    from apps.core.accounts.schemas import NewToken
    from apps.core.accounts.services import create_token
    from tests.world import World

    world = World()
    world.coordinator.post("sites", body={"name": "North"})
    by = world.data_manager
    by.post("participants", body=[{"participant": f"E{n}", "site": "North"} for n in range(150)])
    environment = {
        "PATH": os.environ["PATH"],
        "STUDY": f"{live_server.url}/api/v1/studies/{world.study}",
        "TOKEN": create_token(NewToken(), by=by.user),
    }

    def example(language, *program):
        [code] = re.findall(rf"```{language}\n(.*?)```", PAGE.read_text(), re.DOTALL)
        done = subprocess.run(
            [*program, "-c", code], env=environment, capture_output=True, text=True, timeout=60
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()

    return example


def test_the_curl_example(run):
    saved, *listed = run("bash", "bash", "-e")
    assert '"created":2' in saved
    assert [line.split("\t")[0] for line in listed] == [*(f"E{n}" for n in range(150)), "P1", "P2"]


def test_the_python_example(run):
    assert run("python", sys.executable) == ["151 participants", "P1 is now 62.0"]
