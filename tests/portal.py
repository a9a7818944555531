"""The real `biomarker-portal`, run as a person would run it.

with running_portal("serve") as portal:
    page.goto(portal.first_administrator_link)
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

COMMAND = [sys.executable, "-P", "-m", "biomarker_portal.cli"]
# tests/conftest.py sets these for the test process itself.
NOT_INHERITED = {"DATABASE_URL", "REDIS_URL", "SECRET_KEY", "DJANGO_SETTINGS_MODULE"}
# Without saved bytecode, each of a portal's processes would compile the project anew.
NOT_INHERITED.add("PYTHONDONTWRITEBYTECODE")
# Every further process loads the libraries again, and a browser test does one thing at a time.
ONE_OF_EACH = {"WEB_PROCESSES": "1", "UPLOAD_WORKERS": "1", "ANALYSIS_WORKERS": "1"}


def environment(**variables):
    return {name: os.environ[name] for name in os.environ.keys() - NOT_INHERITED} | variables


def run(*arguments, **variables):
    """Run a command to its end."""
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=environment(**variables),
        capture_output=True,
        text=True,
        timeout=120,
    )


def unpack_wheel(folder):
    """Build the project, and lay it out in `folder` as an installation would, for PYTHONPATH."""
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", f"--outdir={folder}"]
    subprocess.run([*build, Path(__file__).parents[1]], check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.1)
    return result


@contextmanager
def data_directory():
    """A new path for --data. pytest's tmp_path is closed to the account of root's Postgres."""
    with tempfile.TemporaryDirectory(prefix="biomarker-portal-test-", dir="/tmp") as folder:
        os.chmod(folder, 0o711)
        yield Path(folder).resolve() / "data"


class Portal:
    def __init__(self, command, data, options, variables):
        self.data = data
        descriptor, name = tempfile.mkstemp(suffix=".log", dir=data.parent)
        self._log = Path(name)
        with open(descriptor, "w") as output:
            self.process = subprocess.Popen(
                [*COMMAND, command, "--port=0", f"--data={data}", *options],
                env=environment(**variables),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    @property
    def log(self):
        """Everything printed so far, by every process."""
        return self._log.read_text()

    @property
    def address(self):
        """Such as http://127.0.0.1:41234, with no slash at the end."""
        return re.search(r"is running at (\S+)/\n", self.log)[1]

    @property
    def first_administrator_link(self):
        found = re.search(r"first administrator.*: (http\S+)", self.log)
        return found and found[1]

    def wait_until_ready(self, seconds=300):
        deadline = time.monotonic() + seconds
        while "Press Ctrl-C to stop." not in self.log:
            assert self.process.poll() is None, f"The portal did not start:\n{self.log}"
            assert time.monotonic() < deadline, f"The portal is still not ready:\n{self.log}"
            time.sleep(0.1)

    def manage(self, *arguments):
        """Run a Django command against a portal started with `serve`."""
        return run("manage", f"--data={self.data}", *arguments)

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        return self.process.wait(timeout=120)


@contextmanager
def running_portal(command="serve", *options, data=None, **variables):
    """`serve` or `demo` on a free loopback port; on new data, unless given a `data_directory()`."""
    with data_directory() as new:
        portal = Portal(command, data or new, options, variables)
        try:
            portal.wait_until_ready()
            yield portal
        finally:
            portal.stop()
