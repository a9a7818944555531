"""Simulated Cq tables in which cases differ only by how much RNA was loaded."""

import json

import numpy as np
import pandas as pd
from click.testing import CliRunner

from biomarker_portal.cli import main
from biomarker_science.analyses import loading

QUICK = ("candidates=2", "repeats=1", "permutations=0")


def written(tmp_path, thinner, first=0):
    rng, case = np.random.default_rng(0), np.arange(60) < 30
    cq = np.r_[rng.uniform(22, 27, 25), rng.uniform(29, 36, 25)] + rng.normal(0, 0.8, (60, 50))
    cq += (rng.normal(0, 0.7, 60) + thinner * case)[:, None]
    table = pd.DataFrame(cq.round(2).clip(max=35)).add_prefix("miR-10")
    table = table.assign(participant=range(first, first + 60), outcome=case * 1)
    table.to_csv(tmp_path / "cq.csv", index=False)
    return tmp_path / "cq.csv"


def analyze(name, path, *pairs):
    pairs = [f"--set={pair}" for pair in ("case=1", *pairs)]
    return CliRunner().invoke(main, ["analyze", name, str(path), "--json", *pairs])


def notes(*arguments):
    return json.loads(analyze(*arguments).stdout)["notes"]


def test_a_mean_that_drifts_with_loading_trains_no_model(tmp_path):
    own, thin = "normalization=global_mean_detected", written(tmp_path, 2)
    assert "has drifted" in analyze("signature", thin, own, *QUICK).stderr
    assert loading.DRIFTS in notes("screening", thin, own)
    fixed = json.loads(analyze("screening", thin, "normalization=global_mean").stdout)
    assert not fixed["artifacts"]["hits"]
    assert "floor counts as not detected" in fixed["tables"][0]["note"]
    assert not {loading.DRIFTS, loading.RAW} & {*fixed["notes"]}
    assert loading.DRIFTS not in notes("signature", written(tmp_path, 0), own, *QUICK)


def test_a_frozen_model_warns_of_drift_in_a_later_round(tmp_path):
    model, pairs = tmp_path / "m.json", ("case=1", "normalization=global_mean_detected", *QUICK)
    train = ["analyze", "signature", str(written(tmp_path, 0)), f"--freeze={model}"]
    CliRunner().invoke(main, [*train, *(f"--set={pair}" for pair in pairs)])
    for thinner in (0, 2):
        later = written(tmp_path, thinner, first=100)
        for name in ("validation", "update"):
            assert (loading.DRIFTED in notes(name, later, f"frozen={model}")) == bool(thinner)


def test_raw_cq_values_are_pointed_out(tmp_path):
    path = written(tmp_path, 0)
    assert loading.RAW in notes("screening", path)
    assert loading.RAW in notes("signature", path, *QUICK)
    table = pd.read_csv(path)
    table.iloc[:, :50] -= 22
    table.to_csv(path, index=False)
    assert loading.RAW not in notes("screening", path)
