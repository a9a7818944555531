"""Normalization of Cq values, against sums done by hand and planted truths."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

from biomarker_portal.cli import main
from biomarker_science.analyses import features, normalized
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.learning import frozen_file
from biomarker_science.qpcr import features as step
from biomarker_science.qpcr.step_settings import Normalization
from biomarker_science.refusal import Refusal
from biomarker_science.traces import Levels

LIMIT = 35.0
MIRNAS = [f"hsa-miR-{number}" for number in range(1, 31)]
BY_TWO = {"normalization": "references", "reference_mirnas": ["miR-1", "hsa-mir-2"]}


def true_cq(rows=40, seed=0):
    rng = np.random.default_rng(seed)
    cq = rng.normal(np.linspace(22, 28, 30), 0.5, (rows, 30)) + rng.uniform(-1, 1, (rows, 1))
    return pd.DataFrame(cq, columns=MIRNAS)


def levels(cq):
    return Levels(list(cq), np.minimum(cq.to_numpy(), LIMIT), cq.to_numpy() >= LIMIT)


def through(cq, **settings):
    state = step.fit(levels(cq), Normalization(**settings))
    made = step.apply(state, levels(cq))
    return state, pd.DataFrame(made.values, columns=state["features"]), made


def test_global_means_leave_out_non_detects_controls_and_red_cell_mirnas():
    cq = true_cq().assign(**{"cel-miR-39": 20.0, "RNU44": 25.0, "U6 snRNA": 21.0})
    cq.loc[:4, "hsa-miR-30"] = 40
    affected = {"haemolysis_affected": ["miR-29"]}
    state, common, _ = through(cq, normalization="global_mean", **affected)
    assert (state["members"], state["features"]) == (MIRNAS[:28], MIRNAS)
    assert np.allclose(common["hsa-miR-3"], cq[MIRNAS[:28]].mean(axis=1) - cq["hsa-miR-3"])
    _, own, _ = through(cq, normalization="global_mean_detected", **affected)
    mean = cq[cq < LIMIT][[*MIRNAS[:28], MIRNAS[29]]].mean(axis=1)
    assert np.allclose(own["hsa-miR-3"], mean - cq["hsa-miR-3"])
    with pytest.raises(Refusal, match=r"at least 20 miRNAs .* this panel has 10"):
        through(cq[MIRNAS[:10]], normalization="global_mean")


def test_a_later_sample_that_lacks_one_member_keeps_its_global_mean():
    cq = true_cq()
    state, before, _ = through(cq, normalization="global_mean")
    cq["hsa-miR-30"] = np.nan  # Three cycles above the mean, which would fall by 0.1.
    after = step.apply(state, levels(cq)).values
    assert np.mean(after[:, 0] - before["hsa-miR-1"]) == pytest.approx(0, abs=1e-9)


def test_references_are_no_features_and_a_sample_without_them_has_none():
    cq = true_cq()
    cq.loc[0, "hsa-miR-1"], cq.loc[1, "hsa-miR-2"], cq.loc[3:, "hsa-miR-30"] = 40, np.nan, 40
    state, values, made = through(cq, **BY_TWO)
    assert (state["features"], state["rare"]) == (MIRNAS[2:29], ["hsa-miR-30"])
    assert list(made.why[:3]) == [step.NO_REFERENCE, step.FAILED_REFERENCE, ""]
    assert values[:2].isna().all(axis=None)
    expected = cq[MIRNAS[:2]].mean(axis=1) - cq["hsa-miR-9"]
    assert np.allclose(values["hsa-miR-9"][2:], expected[2:])


def test_loading_cannot_pose_as_signal_but_a_mirna_that_is_off_shows():
    cq, case = true_cq(200), np.arange(200) < 100
    cq["hsa-miR-29"] += 6.5  # Near the limit, and the same in both groups.
    cq["hsa-miR-30"] = np.where(case, 45, cq["hsa-miR-30"])
    cq[case] += 1.5
    state, values, _ = through(cq, **BY_TWO)
    truth = cq[MIRNAS[:2]].mean(axis=1) - cq["hsa-miR-29"]
    assert np.allclose(values["hsa-miR-29"], np.maximum(truth, state["floor"][-2]))
    assert roc_auc_score(case, values["hsa-miR-29"]) == pytest.approx(0.5, abs=0.03)
    by_bound = cq[MIRNAS[:2]].mean(axis=1) - cq["hsa-miR-29"].clip(upper=LIMIT)
    assert roc_auc_score(case, by_bound) > 0.75
    assert roc_auc_score(~case, values["hsa-miR-30"]) == 1


def test_a_sample_with_hardly_any_rna_gets_no_features_and_sets_no_floor():
    cq = true_cq()
    cq.loc[0] += 11
    state, _, made = through(cq, **BY_TWO)
    assert list(made.why) == [step.LITTLE_RNA] + [""] * 39
    assert np.isneginf(state["floor"]).all()


def test_a_non_detect_is_not_averaged_with_a_replicate():
    cq = true_cq(12)
    cq.loc[[0, 2, 3], "hsa-miR-30"] = LIMIT
    table = cq.assign(**{"hsa-miR-30_qualifier": np.where(cq["hsa-miR-30"] == LIMIT, ">", "")})
    data = normalized.fitted(Dataset(table), MIRNAS, "qpcr", Normalization(**BY_TWO))
    rows = data.table[["hsa-miR-30"]].to_numpy()
    pairs = features.combined(data, ["hsa-miR-30"], rows, np.arange(12) // 2)
    assert pairs[:3, 0] == pytest.approx([rows[1, 0], rows.min(), rows[4:6].mean()])
    assert list(data.table["hsa-miR-30_qualifier"][:4]) == ["<", "", "<", "<"]


def written(path, seed, keep=MIRNAS):
    cq, case = true_cq(24, seed).round(3), np.arange(24) < 12
    cq.loc[case, "hsa-miR-5"] -= 1
    table = cq[keep].astype(object)
    table.loc[:1, keep[-1]] = "Undetermined"
    ids = [f"p{seed}-{number}" for number in range(24)]
    table.assign(participant=ids, outcome=np.where(case, "ill", "well")).to_csv(path, index=False)
    return cq, case


def analyze(name, path, *more, **settings):
    pairs = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
    ran = CliRunner().invoke(main, ["analyze", name, str(path), "--json", *pairs, *map(str, more)])
    assert ran.exit_code in (0, 2), ran.exception
    return json.loads(ran.stdout) if ran.exit_code == 0 else " ".join(ran.output.split())


def test_a_plain_table_is_normalized_only_on_request(tmp_path):
    cq, case = written(table := tmp_path / "cq.csv", 1)
    asked = {"case": "ill", "marker": "mir-5", "reference_mirnas": "miR-1,miR-2"}
    assert "Add --set normalization" in analyze("accuracy", table, **asked)
    bundle = tmp_path / "b.zip"
    report = analyze("accuracy", table, "--bundle", bundle, normalization="references", **asked)
    expected = roc_auc_score(case, cq[MIRNAS[:2]].mean(axis=1) - cq["hsa-miR-5"])
    assert report["summary"]["auc"] == pytest.approx(expected)
    assert "references hsa-miR-1, hsa-miR-2" in report["methods"]
    assert "Non-detects are a Cq of 35 or more, and: Undetermined." in report["notes"]
    assert "same as in the bundle" in analyze("accuracy", bundle)["notes"][0]


def test_labs_are_compared_on_a_plain_table(tmp_path):
    cq = true_cq(12).assign(sample=range(12))
    other = cq.assign(lab="B", **{name: cq[name] + 2 for name in MIRNAS})
    other["hsa-miR-5"] += np.tile([0.1, -0.1], 6)
    pd.concat([cq.assign(lab="A"), other]).to_csv(table := tmp_path / "cq.csv", index=False)
    report = analyze("agreement", table, normalization="global_mean", marker="miR-5")
    assert report["summary"]["mean_difference"] == pytest.approx(0, abs=1e-9)
    planted = np.tile([0.1, -0.1], 6).std(ddof=1) * 29 / 30  # It is a thirtieth of the mean too.
    assert report["summary"]["sd_difference"] == pytest.approx(planted)
    log_variance = (0.1 * 29 / 30 * np.log(2)) ** 2 / 2
    assert report["summary"]["between_lab_cv"] == pytest.approx(np.sqrt(np.expm1(log_variance)))


def test_a_frozen_model_scores_a_smaller_card_only_with_references(tmp_path):
    written(training := tmp_path / "training.csv", 1)
    small = ["hsa-miR-1", "hsa-miR-2", "hsa-miR-5", "hsa-miR-6", "hsa-miR-7"]
    cq, case = written(card := tmp_path / "card.csv", 2, small)
    model = tmp_path / "model.json"
    quick = {"case": "ill", "model": "pls_da", "splits": 2, "permutations": 0}
    named = {"features": "miR-5,miR-6", "reference_mirnas": "miR-1,miR-2"}
    analyze("classifier", training, "--freeze", model, normalization="references", **quick, **named)
    frozen = frozen_file.load(model.read_text())
    x = cq[small[:2]].mean(axis=1).to_numpy()[:, None] - cq[small[2:4]].to_numpy()
    report = analyze("validation", card, frozen=model, case="ill")
    assert report["summary"]["auc"] == pytest.approx(roc_auc_score(case, frozen.predict(x)))
    written(card, 2, small[1:])
    assert "needs hsa-miR-1 (a reference)" in analyze("validation", card, frozen=model, case="ill")

    swapped = frozen.steps[0].state | {"members": small[:1]}
    assert not frozen.steps[0].model_copy(update={"state": swapped}).holds(1e-9)

    red = {"normalization": "global_mean", "haemolysis_affected": "miR-9"}
    report = analyze("classifier", training, "--freeze", model, **red, **quick)
    assert report["artifacts"]["features"] == [name for name in MIRNAS if name != "hsa-miR-9"]
    assert "unless named as features: hsa-miR-9." in " ".join(report["notes"])
    assert "Run the whole panel" in analyze("validation", card, frozen=model, case="ill")
