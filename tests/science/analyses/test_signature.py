"""The signature analysis, on simulated people unless it says otherwise."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pydantic import ValidationError
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from benchmarks.signature_noise import on_noise
from biomarker_portal.cli import main
from biomarker_science.analyses import normalized
from biomarker_science.analyses.classifier import gather
from biomarker_science.analyses.dataset import Dataset, Traced
from biomarker_science.analyses.frozen import kinds, scoring
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.analyses.settings import SignatureSettings
from biomarker_science.analyses.settings.verdict import SCORE
from biomarker_science.analyses.signature.findings import find
from biomarker_science.learning import frozen_file
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.refusal import Refusal

EXECUTOR = LocalExecutor(1, workers=1)
NAMES = [f"m{n}" for n in range(12)]


def people(prefix="T", size=80, seed=0):
    """m7 is higher in cases and m2 lower, on scales far apart."""
    case, rng = np.arange(size) % 2 == 0, np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(5, 1, (size, len(NAMES))), columns=NAMES)
    table["m7"] = 1000 * (table["m7"] + 1.8 * case)
    table["m2"] = (table["m2"] - 1.3 * case) / 1000
    return table.assign(
        age=rng.normal(60, 8, size),
        participant=[f"{prefix}{n:03d}" for n in range(size)],
        outcome=np.where(case, "cancer", "healthy"),
    )


def settings(**changes):
    usual = {"features": NAMES, "candidates": 4, "repeats": 2, "permutations": 0}
    return SignatureSettings(case=["cancer"], **usual | changes)


def run(table, **changes):
    return ANALYSES["signature"].run(Dataset(table), settings(**changes), EXECUTOR)


def table_of(report, title):
    return next(table for table in report.tables if table.title.startswith(title))


def by_formula(report, table):
    """From the printed sentence alone."""
    intercept, terms = re.match(r"L = (\S+)(.*?)\. The", table_of(report, "Formula").note).groups()
    parts = re.findall(r" ([+-]) (\S+) × (\w+)", terms)
    return expit(float(intercept) + sum(float(s + b) * table[name] for s, b, name in parts))


def analyze(*arguments):
    return CliRunner().invoke(main, ["analyze", *map(str, arguments)])


def test_on_noise_only_the_apparent_auc_finds_a_signal():
    found = pd.DataFrame([on_noise(seed, repeats=1, candidates=6) for seed in range(20)])
    # One data set's cross-validated AUC has an SD near 0.11, so a mean of 20 has 0.025.
    assert found["auc"].mean() == pytest.approx(0.5, abs=0.07)
    assert found["auc_apparent"].mean() > 0.85


def test_a_planted_pair_is_found_and_beats_chance():
    table = people()
    report = run(table, permutations=19)
    best = report.artifacts["signatures"][0]
    weights = dict(zip(best["features"], best["coefficients"], strict=True))
    assert weights["m7"] > 0 > weights["m2"]
    assert table_of(report, "How often").rows[:2] == [
        [name, 1, "In the signature"] for name in ("m2", "m7")
    ]
    assert report.summary["auc"] == pytest.approx(0.94, abs=0.05)  # Phi(|shift| / sqrt(2))
    assert report.summary["permutation_p"] == 0.05
    assert "beats chance" in report.answer
    apparent = roc_auc_score(table["outcome"] == "cancer", by_formula(report, table))
    assert report.summary["auc_apparent"] == pytest.approx(apparent)
    curve = report.figures[0].plotly["data"][1]
    assert np.trapezoid(curve["y"], curve["x"]) == pytest.approx(report.summary["auc"], abs=2e-3)


def test_probabilities_that_held_out_people_do_not_bear_out_are_warned_of():
    warning = "The probabilities cannot be taken at face value"
    noise = people().assign(outcome=np.where(np.arange(80) < 40, "cancer", "healthy"))
    assert run(noise, repeats=1).notes[0].startswith(warning)
    sound = run(people(size=400), search="fixed", features=["m2", "m7"], repeats=1)
    assert warning not in " ".join(sound.notes)


def test_each_repeat_tests_everyone_once_and_no_held_out_value_reaches_the_search():
    table = people()
    table.loc[::7, "m7"] = np.nan

    def scores(table):
        return find(
            gather(Dataset(table), settings()), settings(), EXECUTOR
        ).first.evaluation.scores

    before = scores(table)
    tested = ~np.isnan(before)
    assert (tested.reshape(2, 5, -1).sum(axis=1) == 1).all()
    assert (tested[:, ::2].sum(axis=1) == 8).all()
    assert (tested[0] != tested[5]).any()
    # Wild values in most of one fold would move a median or a screening that could see them.
    held = np.flatnonzero(tested[0])
    watched = held[table["m7"].isna().to_numpy()[held]][0]
    table.loc[held[held != watched], NAMES] = 1e6
    assert scores(table)[0, watched] == before[0, watched]


@pytest.mark.parametrize("search", ["r_square", "backward", "pairwise", "stepwise"])
def test_every_search_prints_the_formula_of_its_apparent_auc(search):
    table = people()
    report = run(table, search=search, repeats=1, covariates=["age"])
    assert {"m2", "m7", "age"} <= set(report.artifacts["signatures"][0]["features"])
    apparent = roc_auc_score(table["outcome"] == "cancer", by_formula(report, table))
    assert report.summary["auc_apparent"] == pytest.approx(apparent)
    assert report.summary["auc_spread_low"] is None


def test_the_bootstrap_is_for_fixed_predictors_only():
    with pytest.raises(ValidationError, match="After a search"):
        settings(bootstrap=200)
    summary = run(people(), search="fixed", bootstrap=60, features=NAMES[:8]).summary
    assert summary["auc_bootstrap"] < summary["auc_apparent"]
    assert summary["auc_bootstrap"] == pytest.approx(summary["auc"], abs=0.025)


def test_what_is_too_large_or_too_small_is_refused():
    assert settings(permutations=None, candidates=10).settled(61, 323).permutations == 99
    assert settings(permutations=None, candidates=18).settled(300, 323).permutations == 0
    with pytest.raises(Refusal, match="524,287 subsets"):
        settings(candidates=19).settled(61, 323)
    with pytest.raises(Refusal, match="Too few cases: 4"):
        run(people(size=8))


def test_a_frozen_row_is_its_formula_and_needs_only_its_own_features():
    table, new = people(), people("V", seed=1)
    report = run(table)
    for row in (1, 2):
        order = kinds.Order("Model 1", "signature", "A table", row=row)
        made, _ = kinds.freeze("signature", Dataset(table), settings(), report, order, EXECUTOR)
        model = frozen_file.load(frozen_file.dump(made))
        assert model.features == report.artifacts["signatures"][row - 1]["features"]
        scores = scoring.scored(model, Dataset(new[model.features])).table[SCORE]
        assert scores.to_numpy() == pytest.approx(by_formula(model.card, new), abs=1e-7)
        assert ("not to a hand-picked row" in model.card.answer) == (row == 2)
        assert model.card.summary["auc"] == (report.summary["auc"] if row == 1 else None)


def test_the_command_line_freezes_and_validates(tmp_path):
    first, second, model = (tmp_path / name for name in ("a.csv", "b.csv", "m.json"))
    people().to_csv(first, index=False)
    people("V", seed=1).to_csv(second, index=False)
    quick = [
        f"--set={pair}" for pair in ("case=cancer", "candidates=3", "repeats=1", "permutations=0")
    ]
    assert "goes with --freeze" in analyze("signature", first, *quick, "--row=2").stderr
    assert (
        "ends at row 7" in analyze("signature", first, *quick, "--freeze", model, "--row=8").stderr
    )
    assert analyze("signature", first, *quick, "--freeze", model).exit_code == 0
    validated = analyze("validation", second, quick[0], f"--set=frozen={model}", "--json")
    assert json.loads(validated.stdout)["summary"]["auc"] > 0.85


@pytest.mark.public_data
def test_asah_gives_the_coefficients_and_trace_of_rms(public_data):
    expected = json.loads((public_data / "reference/values.json").read_text())["pmle_asah"]
    pairs = ["case=Poor", "features=age,s100b,ndka,wfns", "search=fixed", "penalties=1,2,4,8"]
    pairs += ["repeats=1", "permutations=0"]
    table = next(public_data.rglob("asah.csv"))
    report = json.loads(
        analyze("signature", table, "--json", *(f"--set={p}" for p in pairs)).stdout
    )
    best = report["artifacts"]["signatures"][0]
    found = dict(zip(best["features"], best["coefficients"], strict=True))
    assert found | {"Intercept": best["intercept"]} == pytest.approx(
        expected["coefficients"], abs=1e-5
    )
    assert best["penalty"] == expected["best_penalty"]
    for row, known in zip(report["artifacts"]["trace"], expected["trace"], strict=True):
        assert row == pytest.approx({k.replace(".", "_"): v for k, v in known.items()}, abs=1e-5)


def test_a_formula_has_no_column_of_floors_if_its_own_features_have_none():
    state = {"features": ["a", "b"], "floor": np.array([-np.inf, -2]), "lowest": np.array([1.5, 0])}
    data = Dataset(pd.DataFrame(), traced=Traced("qpcr", state))
    assert normalized.floors(data, ["a", "age"]) == {"If undetected": [1.5, None]}
    assert normalized.floors(data, ["a", "b"]) == {"Floor": [None, -2], "If undetected": [1.5, -2]}


def test_the_formula_of_a_cq_table_scores_raw_cq_values_by_hand(tmp_path):
    table, rng = people(), np.random.default_rng(3)
    case, loading = (table["outcome"] == "cancer").to_numpy(), rng.normal(0, 1, len(table))
    cq = pd.DataFrame(
        {"miR-1": 24.0, "miR-2": 26.0, "miR-3": 34.5 - 2 * case, "miR-4": 28.0 + case}
    )
    cq = (cq + rng.normal(0, 0.7, cq.shape) + loading[:, None]).round(2).clip(upper=35)
    source, model = tmp_path / "cq.csv", tmp_path / "m.json"
    cq.join(table[["participant", "outcome"]]).to_csv(source, index=False)
    pairs = ["case=cancer", "normalization=references", "reference_mirnas=miR-1,miR-2"]
    pairs += ["detection_limit=35", "repeats=1", "permutations=0"]
    result = analyze(
        "signature", source, "--freeze", model, "--json", *(f"--set={p}" for p in pairs)
    )
    assert result.exit_code == 0, result.stderr
    card = frozen_file.load(model.read_text()).card
    assert ") (" not in card.answer
    formula = table_of(card, "Formula")
    # Means of two Cq values with two decimals, and medians of those.
    assert all(v is None or v == round(v, 4) for row in formula.rows for v in row[2:])
    assert "miR-1, miR-2" in formula.note
    (_, log_odds, *_), *terms = formula.rows
    assert [term[0] for term in terms] == ["miR-3", "miR-4"]
    for name, weight, floor, undetected, _ in terms:
        value = (cq[["miR-1", "miR-2"]].mean(axis=1) - cq[name]).clip(lower=floor)
        log_odds += weight * value.mask(cq[name] >= 35, undetected)
    apparent = json.loads(result.stdout)["summary"]["auc_apparent"]
    assert roc_auc_score(case, log_odds.round(9)) == pytest.approx(apparent)

    # So does its update, on a card that reads a cycle higher for one miRNA.
    cq["miR-4"] += 1
    cq.assign(participant=range(len(cq)), outcome=table["outcome"]).to_csv(source, index=False)
    pairs = ["case=cancer", f"frozen={model}", "method=intercept"]
    child = tmp_path / "child.json"
    result = analyze("update", source, "--freeze", child, "--json", *(f"--set={p}" for p in pairs))
    formula = table_of(frozen_file.load(child.read_text()).card, "Updated formula")
    (_, _, log_odds, *_), *terms = formula.rows
    for name, _, weight, floor, undetected in terms:
        value = (cq[["miR-1", "miR-2"]].mean(axis=1) - cq[name]).clip(lower=floor)
        log_odds += weight * value.mask(cq[name] >= 35, undetected)
    summary = json.loads(result.stdout)["summary"]
    assert ((expit(log_odds) - case) ** 2).mean() == pytest.approx(
        summary["updated_brier_apparent"]
    )
    printed = float(re.search(r"above (\S+)% is positive", formula.note)[1])
    assert printed / 100 == pytest.approx(summary["updated_threshold"], rel=1e-9)
