import subprocess
import sys
from pathlib import Path

import pytest

from tests.portal import environment


@pytest.mark.parametrize(
    ("ci", "status", "summary"), [("", 0, "1 skipped"), ("true", 1, "1 error")]
)
def test_missing_public_data_is_a_failure_only_in_ci(tmp_path, ci, status, summary):
    (tmp_path / "conftest.py").write_text((Path(__file__).parents[1] / "conftest.py").read_text())
    (tmp_path / "science").mkdir()
    (tmp_path / "science/test_it.py").write_text("def test_it(public_data): pass")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "science"],
        cwd=tmp_path,
        env=environment(CI=ci, PUBLIC_DATA_DIR=""),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, summary in done.stdout) == (status, True)
