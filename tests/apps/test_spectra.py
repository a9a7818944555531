"""SELDI-TOF at the bench: ratings, the quality model, the viewer and reference spots."""

import io
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from apps.assays import reading, tasks, traces
from apps.assays.models import Decision, Run
from apps.assays.selectors import current_results
from apps.assays.spectra.models import QualityModel
from apps.core.models import AuditEntry
from apps.randomization.models import Round
from apps.validation import hashes
from tests.core.drain import drain
from tests.trace_world import SeldiWorld
from tests.world import file

pytestmark = pytest.mark.django_db


def spectra(world, by=None):
    return {row["code"]: row for row in (by or world.lab).rows("spectra", world.round)}


def having(world, name, value=None):
    rows = spectra(world).items()
    return {code for code, row in rows if (row[name] == value if value else row[name])}


def recall(world, **changes):
    world.coordinator.patch("assay", world.assay, body=changes)
    world.coordinator.post("recalls", world.round, body={"version": 2, "reason": "New settings"})
    drain()


def test_ratings_become_a_model_that_excludes_within_one_lab_and_is_locked():
    world = SeldiWorld().enrol(12, 12).open_round().randomize(qc_percent=10).deliver()
    lab, round = world.lab, world.round
    codes = [row["code"] for row in world.sheet()]
    spoiled, sound = set(codes[:6]), codes[6:]
    world.run_labs(degraded=spoiled, references=False)
    ids = {code: row["aliquot"] for code, row in spectra(world).items()}

    # With no model they are flagged, and a person's word outlasts the flags.
    assert {row["code"] for row in lab.rows("review-queue", round)} == spoiled
    assert not having(world, "status", "failed")
    settling = {"analyte": "spectrum", "status": "failed", "reason": "Scratched"}
    lab.post("settle-call", ids[sound[-1]], body=settling)
    assert "There are 0 and 0" in lab.refusal("fit-quality-model", round)

    world.other_lab.post("rate-spectrum", ids[codes[0]], body={"degraded": False}, status=404)
    world.coordinator.post("rate-spectrum", ids[codes[0]], body={"degraded": False}, status=404)
    stale = {"degraded": True, "seen": "another"}
    assert "rerun" in lab.refusal("rate-spectrum", ids[codes[0]], body=stale)
    assert "0 good, 0 degraded, 23 more" in lab.page("rate-spectrum", ids[sound[0]]).text
    assert lab.submit("rate-spectrum", ids[sound[0]], degraded="true").status_code == 302
    assert lab.submit("rate-spectrum", ids[sound[0]], degraded="false").status_code == 302
    for code in [*codes[:5], *sound[1:15]]:
        lab.post("rate-spectrum", ids[code], body={"degraded": code in spoiled})
    assert "Choose" in world.other_lab.refusal("fit-quality-model", round, body={"lab": "Main"})
    fitted = lab.post("fit-quality-model", round)["fitted"]
    drain()
    assert (fitted["good"], fitted["degraded"]) == (15, 5)
    assert having(world, "status", "failed") == {*spoiled, sound[-1]}
    assert spectra(world)[codes[5]]["reason"] == "Probably degraded: probability above 0.1"
    assert not having(world, "flags")
    main, check = world.qc_reviewer.get("spectrum-quality", round)["labs"]
    assert (main["excluded"], main["excluded_by_model"], check["model"]) == (7, 6, None)
    assert [one["lab"] for one in world.other_lab.get("spectrum-quality", round)["labs"]] == [
        "Check"
    ]
    assert "logit(P)" in lab.page("spectrum-quality", round).text
    world.coordinator.get("spectrum-quality", round, status=403)
    entries = AuditEntry.objects.filter(action__in=["spectrum.rated", "quality_model.fitted"])
    assert [str(entry.sealed_by) for entry in entries] == [round] * 22

    # Other measures need another model, which the same ratings give.
    recall(world, mz_from=2500)
    [main] = lab.get("spectrum-quality", round)["labs"]
    assert main["model"]["number"] == 2
    assert main["model"]["fitted"]["intercept"] != fitted["intercept"]
    assert having(world, "status", "failed") == spoiled

    world.lock()
    assert "locked" in lab.refusal("rate-spectrum", ids[codes[0]], body={"degraded": False})
    assert "locked" in lab.refusal("fit-quality-model", round)
    locked = Round.objects.get(pk=round)
    revision = locked.revisions.get()
    assert hashes.parts(locked, revision.clinical, []) == revision.hashes
    model = QualityModel.objects.get(number=2)
    model.pk, model.number, model._state.adding = None, 3, True
    model.save()
    assert hashes.parts(locked, revision.clinical, []) != revision.hashes


def test_review_restores_what_a_model_excludes_and_the_model_can_be_removed():
    world = SeldiWorld().enrol(11, 10).open_round().randomize().deliver()
    lab, round = world.lab, world.round
    flat, *codes = [row["code"] for row in world.sheet()]
    spoiled = set(codes[:5])
    files = world.files(xml=False, references=False, degraded=spoiled)
    [name] = [name for name in files if flat in name]
    files[name] = "M/Z,Intensity\n" + "".join(f"{mz},3\n" for mz in range(1000, 21_000, 10))
    world.confirm(world.send(files))
    ids = {code: row["aliquot"] for code, row in spectra(world).items()}

    def usable():
        held = Round.objects.get(pk=round)
        hashes = dict(traces.current(held).values_list("aliquot__code", "file"))
        values = current_results(held).exclude(value=None).values_list("aliquot__code", "value")
        assert set(hashes) == set(dict(values)) == having(world, "status", "usable")
        return {code: (value, hashes[code]) for code, value in values}

    before, why = usable(), {"reason": "Rated in haste"}
    assert "no quality model" in lab.refusal("remove-quality-model", round, body=why)
    for code in codes:
        lab.post("rate-spectrum", ids[code], body={"degraded": code in spoiled})
    lab.post("fit-quality-model", round)
    drain()
    assert set(usable()) == set(codes[5:])

    restoring = {"analyte": "spectrum", "status": "usable", **why}
    assert "cannot be given" in lab.refusal("settle-call", ids[flat], body=restoring)
    assert not Decision.objects.exists()
    assert "Restore it" in lab.page("spectrum", ids[codes[0]]).text
    lab.post("settle-call", ids[codes[0]], body=restoring)
    assert usable() == {code: before[code] for code in [codes[0], *codes[5:]]}

    assert "Remove the model" in lab.page("spectrum-quality", round).text
    world.other_lab.post("remove-quality-model", round, body={"lab": "Main", **why}, status=404)
    lab.post("remove-quality-model", round, body=why)
    drain()
    assert usable() == before
    assert having(world, "flags") == spoiled
    assert AuditEntry.objects.get(action="quality_model.removed").reason == why["reason"]
    # Each file is read once more, and before the round is held, so that no lab waits for that.
    steps = mock.Mock(read=mock.Mock(wraps=reading.read), hold=mock.Mock(wraps=tasks.hold_round))
    with (
        mock.patch.object(reading, "read", steps.read),
        mock.patch.object(tasks, "hold_round", steps.hold),
    ):
        recall(world, mz_from=2500)
    assert [name for name, *_ in steps.mock_calls] == ["read"] * Run.objects.count() + ["hold"]
    assert set(usable()) == set(codes)


def test_a_sheet_gives_each_code_its_own_spectrum_and_no_other():
    world = SeldiWorld().enrol().open_round().randomize().deliver()
    a, b, c, d, e = (row["code"] for row in world.sheet()[:5])

    def send(rows, sheet):
        table = "Sample,Spectrum,M/Z,Intensity\n" + "".join(
            f"{sample},{number},{mz},{height}\n"
            for sample, number, height in rows
            for mz in (4000, 5000)
        )
        upload = world.send({"peaks.csv": table}, sheet=file("sheet.csv", f"sample,code\n{sheet}"))
        return upload, world.lab.get("upload", upload)["review"]["unmatched"]

    # Each spectrum's number is the other's sample, and the sheet gives a third to two codes.
    upload, [twice] = send([(1, 2, 10), (2, 1, 20), (3, 3, 30)], f"1,{a}\n2,{b}\n3,{c}\n3,{d}\n")
    assert " and ".join(sorted([c, d])) in twice["note"]
    world.confirm(upload, leave_out_unmatched=True)
    values = current_results(Round.objects.get()).values_list("aliquot__code", "value")
    assert dict(values) == {a: 10, b: 20}

    _, [copy] = send([(5, 5, 10)], f"5,{e}\n")
    assert " and ".join(sorted([a, e])) in copy["note"]


def test_the_bench_sees_reruns_and_the_center_references_then_replicates():
    world = SeldiWorld().enrol().open_round().randomize(layout="chip_8", replicates=2).deliver()
    lab, center, round = world.lab, world.statistician, world.round
    files = world.files(xml=False)
    world.confirm(world.send(files))
    first, twin = (row["code"] for row in world.sheet()[:2])
    aliquot = spectra(world)[first]["aliquot"]
    rerun = {name: data for name, data in world.files(seed=5, xml=False).items() if first in name}
    world.confirm(world.send(rerun), other_reruns="last")

    new, old = lab.get("spectrum", aliquot)["spectra"]
    assert (new["in_use"], old["in_use"]) == (True, False)
    table = pd.read_csv(io.BytesIO(*rerun.values()))
    raw = table["Intensity"][table["M/Z"].between(1500, 20_000)]
    assert new["spectrum"]["raw"] == pytest.approx(raw.tolist(), rel=1e-4)
    assert min(abs(peak["mz"] - 7773) for peak in new["spectrum"]["peaks"]) < 10
    page = lab.page("spectrum", aliquot).text
    assert "reruns" in page
    assert twin not in page
    lab.get("replicate-spectra", aliquot, status=403)
    center.get("replicate-spectra", aliquot, status=404)

    count = sum("pooled_ref" in name for name in files)
    [own], [totals] = (by.get("reference-spots", round)["labs"] for by in (lab, center))
    assert [peak["found"] for peak in totals["peaks"]] == [count] * 3
    assert totals["peaks"] == own["peaks"]
    assert own["spots"][0]["name"].startswith("pooled_ref")
    assert {(spot["name"], spot["upload"]) for spot in totals["spots"]} == {("", None)}
    assert "pooled_ref" not in center.page("reference-spots", round).text
    heights = [spot["peaks"]["m/z 7773"]["Normalized height"] for spot in own["spots"]]
    cv = 100 * np.std(heights, ddof=1) / np.mean(heights)
    assert own["peaks"][1]["intensity_cv"] == pytest.approx(cv)
    exported = next(data for name, data in files.items() if "pooled_ref" in name)
    world.confirm(world.send({"pooled_ref_again.csv": exported + b"\n"}))
    assert lab.get("reference-spots", round)["labs"] == [own]

    lenient = {"mz": 7773, "least_signal_to_noise": 5, "least_resolution": 100}
    recall(world, reference_peaks=[lenient])
    [[peak]] = [one["peaks"] for one in center.get("reference-spots", round)["labs"]]
    assert peak["within_limits"] == count
    charts = center.get("control-charts", round)["series"]
    assert [(one["analyte"], len(one["values"])) for one in charts] == [("m/z 7773", count)] * 4

    world.lock().unblind()
    labels = [one["label"] for one in center.get("replicate-spectra", aliquot)["spectra"]]
    assert labels == [f"Main, {first}", f"Main, {twin}"]
    assert twin in center.page("replicate-spectra", aliquot).text
    lab.get("replicate-spectra", aliquot, status=403)
