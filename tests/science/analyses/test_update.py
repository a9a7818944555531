"""Updating a frozen model, against a plain GLM, R and planted truths. All people are simulated."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.frozen import kinds
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.analyses.settings import ValidationSettings
from biomarker_science.analyses.settings.update import UpdateSettings
from biomarker_science.learning import frozen_file
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.refusal import Refusal
from biomarker_science.stats.added_value import added_value
from biomarker_science.stats.updating import closed_test
from tests.science.analyses.test_frozen import FEATURES, analyze, frozen, people

EXECUTOR = LocalExecutor(1, workers=1)
WEIGHTS = np.array([1.0, -0.7, 0.5])
FIXED = ["--set=search=fixed", "--set=penalties=0", "--set=repeats=1", "--set=permutations=0"]


def glm(case, *x, offset=None):
    """By reweighted least squares, as in a textbook."""
    y, design = np.asarray(case, float), np.column_stack([np.ones(len(case)), *x])
    odds, offset = np.zeros(len(y)), 0 if offset is None else offset
    for _ in range(25):
        root = np.sqrt(expit(odds) * expit(-odds))
        working = (odds - offset) * root + (y - expit(odds)) / root
        odds = design @ np.linalg.lstsq(design * root[:, None], working)[0] + offset
    return SimpleNamespace(risks=expit(odds), llf=np.log(expit(odds * (2 * y - 1))).sum())


def drawn(size, truth=lambda x: x @ WEIGHTS, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(size, 3))
    return x, rng.random(size) < expit(truth(x))


def later(prefix="zzN", size=240, seed=1):
    """With a quarter of its cases left, so that a model's risks are too high."""
    table = people(prefix, size, seed)
    return table[(table.index % 2 == 1) | (table.index % 8 == 0)].reset_index(drop=True)


def asked(model, table, kind=UpdateSettings, case_control=None, **more):
    text = frozen_file.dump(model)
    settings = kind(case=["cancer"], frozen=frozen_file.sha256(text), **more)
    return Dataset(table, model=text, case_control=case_control), settings


def update(model, table, **more):
    return ANALYSES["update"].run(*asked(model, table, resamples=200, **more), EXECUTOR)


def child_of(model, table, **more):
    data, settings = asked(model, table, **more)
    report = ANALYSES["update"].run(data, settings, EXECUTOR)
    order = kinds.Order("Child", "", "A table")
    made, _ = kinds.freeze("update", data, settings, report, order, EXECUTOR)
    return frozen_file.load(frozen_file.dump(made)), report


def table_of(report, title):
    return next(table for table in report.tables if table.title == title)


@pytest.fixture(scope="module")
def pls():
    return frozen(people("zzT"))


@pytest.fixture(scope="module")
def net():
    return frozen(people("zzT"), "elastic_net")


@pytest.mark.parametrize(
    ("truth", "chosen"),
    [
        (lambda x: x @ WEIGHTS, "keep"),
        (lambda x: x @ WEIGHTS - 1, "intercept"),
        (lambda x: x @ WEIGHTS / 2, "recalibrate"),
        (lambda x: x @ [1, 0.5, 0], "refit"),
    ],
)
def test_the_closed_test_finds_the_planted_change_with_glms_deviances(truth, chosen):
    x, case = drawn(1500, truth)
    odds = x @ WEIGHTS
    found, full = closed_test(odds, x, case, 0.05), glm(case, x).llf
    kept = np.log(np.where(case, expit(odds), expit(-odds))).sum()
    simpler = [kept, glm(case, offset=odds).llf, glm(case, odds).llf]
    assert found.chosen == chosen
    assert [t.df for t in found.tests.values()] == [4, 3, 2]
    assert [t.chi2 for t in found.tests.values()] == pytest.approx(2 * (full - np.array(simpler)))


def test_what_cannot_be_fitted_says_why_and_the_test_falls_back():
    x, case = drawn(200)
    one = closed_test(2 * x[:, 0], x[:, :1], case, 0.05)
    assert ([t.df for t in one.tests.values()], "one predictor" in one.gaps["refit"]) == ([2, 1], 1)
    # Quasi-complete: whoever has the flag is a case.
    flagged = np.column_stack([x, case & (x[:, 0] > 1)])
    assert "separation" in closed_test(x @ WEIGHTS, flagged, case, 0.05).gaps["refit"]
    assert "Too few events" in closed_test(x[:16, 0], x[:16], case[:16], 0.05).gaps["refit"]
    assert "the same in" in closed_test(x[:, 0], x * [1, 1, 0], case, 0.05).gaps["refit"]
    apart = closed_test(x[:, 0], x, x[:, 0] > 1, 0.05)
    assert (list(apart.fits), apart.tests["keep"].df) == (["keep", "intercept"], 1)


def test_noise_adds_only_apparently():
    changes = []
    for seed in range(5):
        x, case = drawn(60, lambda x: x[:, 0] / 2, seed)
        more = {"prevalence": 0.1, "confidence": 0.95, "resamples": 50, "executor": EXECUTOR}
        auc = added_value(x[:, :1], x[:, 1], case, risks=np.empty(0), **more).auc
        changes.append(auc.apparent[1] - auc.apparent[0] - auc.change.value)
    assert np.mean(changes) > 0.01


def test_net_benefit_is_that_of_the_population_behind_a_case_control_sample():
    """Markers 1 SD apart in a population with 10% cases, whose best policy has a known benefit."""
    case = np.arange(6000) % 2 == 0
    x = np.random.default_rng(0).normal(size=(6000, 2)) + case[:, None]
    more = {"prevalence": 0.1, "confidence": 0.95, "resamples": 10, "executor": EXECUTOR}
    found = added_value(x[:, :1], x[:, 1], case, risks=np.array([0.2]), **more)
    gap = np.sqrt([1, 2])
    cut = (logit(0.2) - logit(0.1)) / gap + gap / 2
    truth = 0.1 * norm.sf(cut - gap) - 0.9 * norm.sf(cut) / 4
    assert [found.benefit[0].without, found.benefit[0].both] == pytest.approx(truth, abs=0.004)
    assert [found.auc.without, found.auc.both] == pytest.approx(norm.cdf(gap / 2**0.5), abs=0.015)


def test_sites_are_compared_and_one_without_cases_says_so(pls):
    table = people("zzN", 400, 2).assign(site=np.repeat(["East", "West"], 200))
    table.loc[200:, FEATURES] = np.random.default_rng(3).normal(10.5, 1, (200, 6))
    table = pd.concat([table, people("zzS", 20).assign(site="South", outcome="healthy")])
    report, two = update(pls, table), table[:400]
    odds, case = logit(pls.risks(pls.predict(two[FEATURES].to_numpy()))), two.outcome == "cancer"
    west = (two.site == "West").to_numpy()
    fits = [glm(case, odds).llf, glm(case, odds, west).llf, glm(case, odds, west, odds * west).llf]
    tests = table_of(report, "Do the sites differ?")
    assert [row[1] for row in tests.rows[1:]] == pytest.approx(2 * np.diff(fits))
    assert report.summary["site_auc_p"] < 1e-4
    assert "South" in tests.note
    by_site = table_of(report, "Discrimination by site")
    areas = [roc_auc_score(case[rows], odds[rows]) for rows in (~west, west)]
    assert [row[3] for row in by_site.rows] == pytest.approx([areas[0], None, areas[1]])
    assert by_site.note.startswith("South: ")


def test_added_value_is_on_the_same_people_and_reads_words(net):
    table, rng = later(), np.random.default_rng(4)
    case = (table.outcome == "cancer").to_numpy()
    positive = rng.random(len(case)) < np.where(case, 0.6, 0.2)
    level = np.exp(rng.normal(case, 1.5))
    table = table.assign(fit=np.where(positive, "Positive", "neg"), ca=level)
    table.loc[:9, "fit"] = None
    report = update(net, table, existing=["fit", "ca"], case_control=True)
    odds = logit(net.predict(table[FEATURES].to_numpy()))
    old = positive[10:], np.log(level[10:])
    chi2 = 2 * (glm(case[10:], *old, odds[10:]).llf - glm(case[10:], *old).llf)
    assert (report.summary["added_chi2"], report.summary["added_left_out"]) == pytest.approx(
        (chi2, 10)
    )
    assert "Decision curve" not in [figure.title for figure in report.figures]
    assert "no prevalence" in " ".join(report.notes)
    perfect = update(net, table.assign(fit=case * 1.0), existing=["fit"])
    assert (perfect.summary["added_p"], "separation" in " ".join(perfect.notes)) == (None, True)


def test_replicates_count_once(net):
    table = later()
    twice = pd.concat([table.assign(replicate=1), table.assign(replicate=2)])
    assert update(net, twice).summary == pytest.approx(update(net, table).summary)


@pytest.mark.parametrize(
    ("kind", "method"), [("pls", "recalibrate"), ("net", "intercept"), ("net", "refit")]
)
def test_a_child_scores_as_the_glm_and_knows_both_rounds(request, kind, method):
    parent, table = request.getfixturevalue(kind), later()
    x, case = table[FEATURES].to_numpy(), table.outcome == "cancer"
    child, _ = child_of(parent, table, method=method)
    odds = logit(parent.risks(parent.predict(x)))
    terms = {"intercept": [], "recalibrate": [odds]}.get(method)
    terms = [x[:, parent.state["coefficients"] != 0]] if terms is None else terms
    expected = glm(case, *terms, offset=odds if method == "intercept" else None).risks
    assert child.risks(child.predict(x)) == pytest.approx(expected, abs=1e-7)
    then, now = (model.predict(x) > model.threshold for model in (parent, child))
    assert then.sum() == now.sum() if method == "refit" else (then == now).all()
    assert child.parent == frozen_file.sha256(frozen_file.dump(parent))
    assert "zzn0" not in frozen_file.dump(child).lower()

    third = people("zzX", 200, 5)
    grandchild, _ = child_of(child, third, method="recalibrate", positive_above=0.3)
    x = third[FEATURES].to_numpy()
    expected = glm(third.outcome == "cancer", logit(child.predict(x))).risks
    assert (grandchild.predict(x), grandchild.threshold) == (pytest.approx(expected, abs=1e-7), 0.3)
    for seen in (people("zzT"), table, third):
        with pytest.raises(Refusal, match="was trained on"):
            ANALYSES["validation"].run(*asked(grandchild, seen, ValidationSettings), EXECUTOR)


def test_groups_that_have_changed_sides_are_pointed_out(pls):
    child, report = child_of(pls, later(), method="intercept")
    assert not any("Check the groups" in note for note in report.notes)
    for model in (pls, child):
        data, settings = asked(model, later("zzX"), ValidationSettings)
        turned = settings.model_copy(update={"case": ["Healthy"]})
        notes = ANALYSES["validation"].run(data, turned, EXECUTOR).notes
        assert any("Healthy counts as a case here, and was a control" in note for note in notes)


def test_refusals(pls):
    table = later()
    with pytest.raises(Refusal, match="was trained on 60"):
        update(pls, people("zzT"))
    with pytest.raises(Refusal, match="not a logistic formula"):
        update(pls, table, method="refit")
    turned = table.assign(outcome=np.where(table.outcome == "cancer", "healthy", "cancer"))
    with pytest.raises(Refusal, match="turn the model round"):
        child_of(pls, turned)
    assert "neither judged" in update(pls, table, where=["outcome=healthy"]).answer
    data, settings = asked(pls, table)
    other = frozen_file.dump(frozen(table))
    settings = settings.model_copy(update={"existing_model": frozen_file.sha256(other)})
    with pytest.raises(Refusal, match=r"existing_model.*was trained on"):
        ANALYSES["update"].run(replace(data, existing_model=other), settings, EXECUTOR)


def test_the_command_line_takes_two_models_and_freezes_a_third(pls, net, tmp_path):
    table = later().assign(ca=lambda t: t["c"].round(1).astype(str).mask(t["c"] < 9, "<9"))
    table.to_csv(tmp_path / "later.csv", index=False)
    for name, model in {"new": net, "old": pls}.items():
        (tmp_path / f"{name}.json").write_text(frozen_file.dump(model))
    given = [f"frozen={tmp_path}/new.json", f"existing_model={tmp_path}/old.json", "existing=ca"]
    given = [
        f"--set={text}" for text in (*given, "case=cancer", "resamples=200", "existing_scale=as_is")
    ]
    files = ["--freeze", tmp_path / "child.json", "--bundle", tmp_path / "bundle.zip"]
    result = analyze("update", tmp_path / "later.csv", *given, *files, "--json")
    assert result.exit_code == 0, result.output
    x, case = table[FEATURES].to_numpy(), table.outcome == "cancer"
    old = pls.predict(x), table["c"].round(1).clip(lower=9)
    chi2 = 2 * (glm(case, *old, logit(net.predict(x))).llf - glm(case, *old).llf)
    assert json.loads(result.stdout)["summary"]["added_chi2"] == pytest.approx(chi2, abs=1e-6)
    assert frozen_file.load((tmp_path / "child.json").read_text()).has_seen(["zzn000"]).all()
    assert analyze("update", tmp_path / "bundle.zip").exit_code == 0


@pytest.mark.public_data
def test_a_signature_of_debernardis_first_cohort_is_updated_as_in_r(public_data, tmp_path):
    values = json.loads((public_data / "reference/values.json").read_text())
    r = values["external_validation_debernardi"]
    table = pd.read_csv(next(public_data.glob("data/*/debernardi2020_urine_pdac.csv")))
    logged = ["creatinine", "LYVE1", "REG1B", "TFF1"]
    table[logged] = np.log(table[logged])
    table.to_csv(path := tmp_path / "urine.csv", index=False)
    common = [path, "--set=outcome=diagnosis", "--set=case=3", "--set=participant=sample_id"]
    first = ["--set=where=patient_cohort=Cohort1", f"--set=features=age,{','.join(logged)}", *FIXED]
    made = analyze("signature", *common, *first, "--freeze", model := tmp_path / "model.json")
    assert made.exit_code == 0, made.output
    second = ["--set=where=patient_cohort=Cohort2", f"--set=frozen={model}", "--json"]
    report = json.loads(analyze("update", *common, *second).stdout)
    expected = dict(zip(("auc_low", "auc", "auc_high"), r["auc_delong95"], strict=True)) | {
        "brier": r["brier"],
        "calibration_intercept": r["calibration_in_the_large"],
        "recalibration_intercept": r["recalibration"]["intercept"],
        "calibration_slope": r["recalibration"]["slope"],
    }
    for place, name in enumerate(("keep", "intercept", "recalibrate")):
        expected |= {f"{name}_{k}": r["closed_test"][k][place] for k in ("chi2", "df", "p")}
    assert {name: report["summary"][name] for name in expected} == pytest.approx(expected, rel=1e-5)
    [formula] = [one["rows"] for one in report["tables"] if one["title"] == "Updated formula"]
    assert [row[1] for row in formula] == pytest.approx([*r["coefficients"].values()], abs=1e-5)
    assert report["artifacts"]["update"] == "intercept"
