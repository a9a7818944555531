import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from django.db import OperationalError

from apps.assays import measurements, reading, tasks, traces
from apps.assays.models import StoredTrace
from apps.randomization.models import Round
from apps.validation import hashes
from biomarker_science.formats import andi
from tests.core.drain import drain, run_next
from tests.tampering import triggers_off
from tests.trace_world import GcmsWorld, SeldiWorld, zipped
from tests.world import file


@pytest.fixture
def bench(db):
    return GcmsWorld().enrol().open_round().randomize(layout="sequence")


def samples(bench):
    """One run's name and bytes for each code."""
    files = bench.files()
    return {code: next((n, files[n]) for n in files if code in n) for code, _ in bench.tubes()}


def kept(bench):
    return dict(traces.current(Round.objects.get()).values_list("aliquot__code", "file"))


def test_a_zip_with_litter_and_bad_files_gives_the_good_ones(bench, monkeypatch):
    (first, (_, one)), (second, (_, two)), (third, (_, three)) = list(samples(bench).items())[:3]
    inside = {
        f"May/{first}.D/data.cdf": one,
        "May/0002.cdf": two,
        f"May/{third}.cdf": three[:500],
        "May/sample sheet.csv": f"file,code\n0002.cdf,{second}\n",
        "May/README.txt": "Run in May",
        "May/old.zip": zipped({"x.cdf": one}),
        "__MACOSX/May/._0002.cdf": b"\0",
    }
    monkeypatch.setattr(tasks, "TURN_SECONDS", 0)
    upload = bench.send({"may.zip": zipped(inside), "cut.zip": zipped(inside)[:900]})
    found = bench.lab.get("upload", upload)
    assert {item["note"] for item in found["review"]["matched"]} == {first, second}
    (bad,) = [run for run in found["runs"] if run["state"] == "unreadable"]
    assert bad["reason"].startswith(f"May/{third}.cdf: ")
    others = {"cut.zip", "May/old.zip", "May/README.txt", "May/sample sheet.csv"}
    assert {item["name"] for item in found["upload"]["passed_over"]} == others
    assert "1 of 3 files could not be read" in bench.lab.page("upload", upload).text
    assert bench.send({f"{first}.cdf": one}) == upload


def test_limits_count_what_a_zip_unpacks_to(bench, settings):
    body = lambda: {"files": [file("a.zip", zipped({f"{n}.cdf": b"x" * 999 for n in range(3)}))]}  # noqa: E731
    settings.MAX_UPLOAD_BYTES = 2000
    assert "MAX_UPLOAD_BYTES" in bench.lab.refusal("uploads", bench.round, body=body())
    settings.MAX_UPLOAD_FILES = 2
    assert "MAX_UPLOAD_FILES" in bench.lab.refusal("uploads", bench.round, body=body())


def test_reading_goes_on_from_where_a_worker_was_lost(bench, monkeypatch):
    a, b, c = (content for _, content in list(samples(bench).values())[:3])
    read, begun = reading.read, []

    def dies_at_b(run, method):
        begun.append(run.name)
        if run.name == "b.cdf":
            raise OperationalError
        read(run, method)

    monkeypatch.setattr(reading, "read", dies_at_b)
    upload = bench.send({"a.cdf": a, "b.cdf": b, "c.cdf": c})
    assert begun == ["a.cdf", "b.cdf", "b.cdf", "b.cdf", "c.cdf"]
    runs = bench.lab.get("upload", upload)["runs"]
    assert [run["state"] for run in runs] == ["pending", "unreadable", "pending"]


def test_a_discarded_upload_is_read_no_further(bench, monkeypatch):
    monkeypatch.setattr(tasks, "TURN_SECONDS", 0)
    body = {"files": [file(*run) for run in list(samples(bench).values())[:3]]}
    upload = bench.lab.post("uploads", bench.round, body=body)["id"]
    run_next()
    assert "1 of 3" in bench.lab.page("upload", upload).text
    bench.lab.post("discard-upload", upload)
    assert not run_next()


def test_blanks_alone_are_confirmed_and_a_file_left_out_can_come_again(bench):
    blank = next((n, content) for n, content in bench.files().items() if "blank" in n.lower())
    code, (name, content) = next(iter(samples(bench).items()))
    bench.confirm(bench.send(dict([blank, ("7.cdf", content)])), leave_out_unmatched=True)
    assert kept(bench) == {}
    bench.confirm(bench.send({name: content}))
    assert list(kept(bench)) == [code]


def test_traces_follow_the_results_into_the_lock_and_the_export(bench, monkeypatch):
    monkeypatch.setattr(measurements, "PORTION_BYTES", 30_000)
    runs = samples(bench)
    bench.run_labs()
    before, (gone, code, *_) = kept(bench), runs
    assert before.keys() == runs.keys()
    listed = bench.lab.get("upload", bench.uploads["Main"])["runs"]
    run = next(run["id"] for run in listed if gone in run["name"])
    bench.lab.post("withdraw-run", run, body={"reason": "The vial had cracked"})
    drain()
    del before[gone]
    assert kept(bench) == before

    bench.lock().unblind()
    export = zipfile.ZipFile(io.BytesIO(bench.coordinator.get("export")))
    places = pd.read_csv(export.open("Round 1 traces.csv"), index_col="code")
    assert places["sha256"].to_dict() == before
    trace = pd.read_csv(
        io.BytesIO(bench.coordinator.client.get(places["address"][code]).getvalue())
    )
    total = andi.read(runs[code][1], "run").arrays.groupby("time")["intensity"].sum()
    assert np.corrcoef(trace["intensity"], total)[0, 1] == pytest.approx(1)

    round = Round.objects.get()
    revision = round.revisions.get()
    assert hashes.parts(round, revision.clinical, []) == revision.hashes
    with triggers_off():
        StoredTrace.objects.filter(aliquot__code=code).update(file=revision.clinical)
    assert hashes.parts(round, revision.clinical, [])["results"] != revision.hashes["results"]


def test_a_recall_reads_the_files_again_for_another_standard(db):
    bench = GcmsWorld().enrol().open_round(open=True).randomize(layout="sequence")
    bench.confirm(bench.send(dict([next(iter(samples(bench).values()))])))
    assert len(kept(bench)) == 1
    bench.coordinator.patch("assay", bench.assay, body={"mz": 777})
    bench.coordinator.post("recalls", bench.round, body={"version": 3, "reason": "Another ion"})
    drain()
    assert [row["status"] for row in bench.lab.rows("results", bench.round)] == ["failed"]
    assert kept(bench) == {}


def test_a_spectrum_on_the_wrong_spot_needs_a_reason(db):
    bench = SeldiWorld().enrol().open_round().randomize(layout="chip_8")
    files, tube = bench.files(), bench.sheet()[0]
    name = next(name for name, xml in files.items() if tube["code"].encode() in xml)
    other = "A" if tube["place"] != "A" else "B"
    files[name] = files[name].replace(
        f"<spotName>{tube['place']}".encode(), f"<spotName>{other}".encode()
    )
    upload = bench.send(files)
    cause = f"{tube['code']} is on spot {other}, and the layout has it on {tube['place']}."
    assert [item["note"] for item in bench.lab.get("upload", upload)["review"]["misplaced"]] == [
        cause
    ]
    assert cause in bench.lab.page("upload", upload).text
    assert cause in bench.lab.refusal("confirm-upload", upload)
    bench.confirm(upload, controls_reason="Spotted one down by mistake")
    (run,) = bench.qc_reviewer.rows("runs", bench.round, controls="unproven")
    assert (run["name"], run["faults"]) == (name, cause)


def test_one_file_of_many_spectra_gives_each_code_its_own(db, monkeypatch):
    monkeypatch.setattr(measurements, "PORTION_BYTES", 100_000)
    monkeypatch.setattr("apps.core.files.BATCH_ROWS", 700)
    monkeypatch.setattr("apps.core.files.CHUNK_BYTES", 50_000)
    bench = SeldiWorld().enrol().open_round().randomize(layout="chip_8")
    mz, rng = np.linspace(1000, 21_000, 2001), np.random.default_rng(1)
    peak_at = {code: 3000 + 500 * n for n, (code, _) in enumerate(bench.tubes())}
    table = {
        code: 2 + 50 * np.exp(-(((mz - at) / 15) ** 2)) + rng.normal(0, 0.1, len(mz))
        for code, at in peak_at.items()
    }
    bench.confirm(bench.send({"all.csv": pd.DataFrame({"M/Z": mz, **table}).to_csv(index=False)}))
    round = Round.objects.get()
    ids = dict(round.aliquots.values_list("code", "pk"))
    _, found = traces.of(round, [ids[code] for code in peak_at])
    assert [trace.x[trace.y.argmax()] for trace in found] == list(peak_at.values())

    spoiled = next(iter(peak_at))
    verdict = {"analyte": "spectrum", "status": "failed", "reason": "The spot had dried"}
    bench.lab.post("settle-call", ids[spoiled], body=verdict)
    assert kept(bench).keys() == peak_at.keys() - {spoiled}
