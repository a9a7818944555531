import datetime
import hashlib
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from biomarker_portal.cli import main
from biomarker_science.analyses.bundle import exact, wide_csv
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.formats.export import write_csv
from biomarker_science.report import Repeat

TABLE = "id,outcome,psa,age\n" + "".join(
    f"{n // 2},{'ill' if n < 12 else 'well'},{(n * 7 % 11 + 5 * (n < 12)) / 3},{40 + n}\n"
    for n in range(28)
)


def analyze(*arguments):
    return CliRunner().invoke(main, ["analyze", *map(str, arguments)])


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Two samples a person, so that the intervals depend on the seed."""
    folder = tmp_path_factory.mktemp("bundle")
    (folder / "psa.csv").write_text(TABLE)
    settings = ["marker=psa", "case=ill", "threshold=2", "seed=7", "resamples=200", "where=age>40"]
    options = [word for setting in settings for word in ("--set", setting)]
    run = analyze("accuracy", folder / "psa.csv", *options, "--json", "--bundle", folder / "a.zip")
    assert run.exit_code == 0, run.output
    return folder / "a.zip", json.loads(run.stdout)["summary"]


@pytest.fixture
def edited(made, tmp_path):
    def edit(name, change, *, hash_again=False):
        with zipfile.ZipFile(made[0]) as archive:
            files = {member: archive.read(member) for member in archive.namelist()}
        old, files[name] = files[name], change(files[name])
        assert old != files[name]
        if hash_again:
            hashes = (hashlib.sha256(text).hexdigest().encode() for text in (old, files[name]))
            files["SHA256SUMS"] = files["SHA256SUMS"].replace(*hashes)
        with zipfile.ZipFile(path := tmp_path / "edited.zip", "w") as archive:
            for member, content in files.items():
                if content is not None:
                    archive.writestr(f"folder/{member}", content)
        return path

    return edit


def test_every_type_bit_and_blank_survives():
    columns = {
        "float": [0.1 + 0.2, np.nan, -np.inf, 5e-324],
        "whole": [1, 2, 3, 2**62 + 1],
        "yes": [True, False, True, True],
        "nullable": pd.array([True, None, False, True]),
        "text": ["007", None, "=1+1", "NA"],
        "day": [datetime.date(1996, 2, 1), None, None, None],
        "time": pd.to_datetime(["2020-01-01 10:00:00.5", None, None, None], utc=True),
        "group": pd.Categorical(["b", None, "b", "b"], categories=["b", "a"]),
        "mixed": [1, 1.0, np.nan, pd.NA],
    }
    table = pd.DataFrame(columns).set_axis([2, 5, 3, 9])
    data = Dataset(table, ("a note",), {"z": 1, "a": 2}, False, {"float": "Float"})
    back = exact.load(b"".join(exact.dump(data)))
    pd.testing.assert_frame_equal(back.table, table, check_exact=True)
    assert list(map(type, back.table["mixed"])) == [int, float, float, type(pd.NA)]
    assert (back.notes, back.case_control, back.labels) == (data.notes, False, data.labels)
    assert list(back.excluded.items()) == [("z", 1), ("a", 2)]
    assert b"".join(wide_csv.lines(table)) == write_csv(list(table), table.itertuples(index=False))


def test_floats_of_every_size_are_written_to_the_last_bit():
    values = np.random.default_rng(0).integers(0, 2**64, (40, 50), np.uint64).view(float)
    values[0, :4] = np.nan, -0.0, 1e23, 5e-324
    table = pd.DataFrame(values).add_prefix("s_")
    table.insert(20, "note", "NaN, =1")
    text = io.BytesIO(b"".join(wide_csv.lines(table)))
    blank = {"keep_default_na": False, "na_values": [""]}
    for back in (
        pd.read_csv(text, dtype=str, **blank).astype(table.dtypes),
        exact.load(b"".join(exact.dump(Dataset(table)))).table,
    ):
        pd.testing.assert_frame_equal(back, table, check_exact=True)


def test_a_bundle_gives_its_numbers_again_as_a_zip_or_unpacked(made, tmp_path):
    path, summary = made
    zipfile.ZipFile(path).extractall(tmp_path)
    fingerprint = hashlib.sha256((tmp_path / "SHA256SUMS").read_bytes()).hexdigest()[:20]
    for source in (path, tmp_path):
        again = json.loads(analyze("accuracy", source, "--json").stdout)
        assert again["summary"] == summary
        assert again["notes"][0].startswith(f"Bundle {fingerprint}. The file psa.csv. Every number")


def test_a_filter_is_added_to_the_bundles_own_and_nothing_is_then_claimed(made):
    again = json.loads(analyze("accuracy", made[0], "--set", "where=age<66", "--json").stdout)
    assert (made[1]["left_out"], again["summary"]["left_out"]) == (1, 3)
    assert "not checked" in again["notes"][0]


def test_a_reports_offer_to_repeat_can_be_pasted_into_a_shell():
    offer = Repeat(label="", where=["age>=50", "site!=St Mary's, York"])
    assert offer.options() == (
        "--set 'where=age>=50' --set 'where=\"site!=St Mary'\"'\"'s, York\"'"
    )


@pytest.mark.parametrize("name", ["data.json", "data.csv", "analysis.json", "expected.json"])
def test_a_changed_file_is_named(edited, name):
    run = analyze("accuracy", edited(name, lambda text: text.replace(b"7", b"8", 1)))
    assert (run.exit_code, run.stdout) == (2, "")
    assert f"changed since it was made. Not as SHA256SUMS records: {name}." in run.stderr


def test_a_change_under_new_hashes_shows_in_the_numbers(edited):
    path = edited("data.json", lambda text: text.replace(b"4.0,", b"0.0,", 1), hash_again=True)
    run = analyze("accuracy", path)
    assert run.exit_code == 1
    assert "NOT the same as in the bundle: " in " ".join(run.stdout.split())


def test_what_is_no_bundle_is_refused(made, edited, tmp_path, monkeypatch):
    def refusal(path, name="accuracy"):
        run = analyze(name, path)
        assert run.exit_code == 2
        return run.stderr

    assert "a bundle of accuracy, not of agreement" in refusal(made[0], "agreement")
    assert "it has no data.json" in refusal(edited("data.json", lambda _: None))
    for content in (b"[]", b"{", b"[" * 100_000):
        assert "not in a form" in refusal(
            edited("data.json", lambda _, c=content: c, hash_again=True)
        )
    (cut := tmp_path / "cut.zip").write_bytes(made[0].read_bytes()[:900])
    assert "damaged" in refusal(cut)
    monkeypatch.setenv("MAX_TABLE_ROWS", "27")
    assert "MAX_TABLE_ROWS" in refusal(made[0])
    monkeypatch.setenv("MAX_FILE_BYTES", "100")
    assert "MAX_FILE_BYTES" in refusal(made[0])
