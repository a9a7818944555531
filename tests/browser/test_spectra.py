from pathlib import Path

import pytest

from tests.browser.accessibility import barriers

pytestmark = pytest.mark.browser

# Other tests click through the set-up, so here a script takes a study as far as the lab's bench.
SET_UP = """
import sys; sys.path.insert(0, {project!r})
from django.conf import settings; settings.ALLOWED_HOSTS.append("testserver")
from tests.trace_world import SeldiWorld, zipped
files = SeldiWorld().enrol(5, 5).open_round().randomize(layout="chip_8").deliver().files()
files["cut.xml"] = files.pop(next(iter(files)))[:2000]
open({to!r}, "wb").write(zipped(files))
"""


def test_a_lab_drops_a_zip_with_one_bad_file_and_sees_a_spectrum(visitors, portal, tmp_path):
    project, chips = str(Path(__file__).parents[2]), tmp_path / "chips.zip"
    done = portal.manage(
        "shell", "--no-imports", "--command", SET_UP.format(project=project, to=str(chips))
    )
    assert done.returncode == 0, done.stderr

    lab = visitors.arrive("lab", portal.address).sign_in("lab@one.example")
    lab.click(lab.main.get_by_role("link").first)
    lab.open_round("First").upload(chips.name, chips.read_bytes())
    lab.sees("1 of 12 files could not be read", "cut.xml")
    lab.click("Confirm and make the calls").sees("Confirmed: 9 readings for 9 codes")
    lab.click("Spectra", "All spectra", lab.main.locator("tbody a").first).sees("Baseline")
    assert barriers(lab.page) == []
