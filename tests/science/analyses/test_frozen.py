import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import brier_score_loss, roc_auc_score

from biomarker_portal.cli import main
from biomarker_science.analyses.classifier import gather
from biomarker_science.analyses.classifier.findings import find
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.frozen import scoring
from biomarker_science.analyses.frozen.freezing import freeze
from biomarker_science.analyses.frozen.kinds import Order
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.analyses.settings import (
    ClassifierSettings,
    ValidationSettings,
    VerdictSettings,
)
from biomarker_science.analyses.settings.verdict import SCORE, dictated
from biomarker_science.learning import frozen_file
from biomarker_science.learning.frozen import KEEP_ROWS
from biomarker_science.learning.models import MODELS
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report

FEATURES = list("abcdef")
QUICK = ["--set=case=cancer", "--set=splits=4", "--set=permutations=0", "--set=model=pls_da"]


def people(prefix, size=60, seed=0):
    """Simulated: a and b are higher in cases."""
    case = np.arange(size) % 2 == 0
    x = np.random.default_rng(seed).normal(10, 1, (size, 6)) + np.outer(case, [2, 1, 0, 0, 0, 0])
    return pd.DataFrame(x, columns=FEATURES).assign(
        participant=[f"{prefix}{n:03d}" for n in range(size)],
        outcome=np.where(case, "cancer", "healthy"),
    )


def frozen(table, learner="pls_da", **changes):
    settings = ClassifierSettings(
        case=["cancer"], model=[learner], splits=1, permutations=0, folds=2, **changes
    )
    data, executor = Dataset(table), LocalExecutor(1, workers=1)
    areas = find(gather(data, settings), settings, executor).first.splits["auc"]
    judged = {"models": {learner: {"auc": areas, "permutation_p": None}}}
    report = Report(title="", answer="", artifacts=judged)
    return freeze(data, settings, report, Order("Model 1", learner, "A table"), executor)[0]


@pytest.fixture(scope="module")
def model():
    return frozen(people("zzT"), where=["participant!=zzT059"])


def analyze(*arguments):
    return CliRunner().invoke(main, ["analyze", *map(str, arguments)])


def tables_in(state):
    if isinstance(state, dict | list):
        inner = state.values() if isinstance(state, dict) else state
        return [table for item in inner for table in tables_in(item)]
    return [state] if np.ndim(state) == 2 else []


@pytest.mark.parametrize("learner", MODELS)
def test_every_model_scores_the_same_after_a_reload(learner):
    table, new = people("zzT", 30), people("V", seed=1)
    made = frozen(table, learner)
    text = frozen_file.dump(made)
    loaded, x = frozen_file.load(text), new[FEATURES].to_numpy()
    assert np.array_equal(loaded.predict(x), made.predict(x))
    assert roc_auc_score(new["outcome"] == "cancer", loaded.predict(x)) > 0.7
    assert frozen_file.dump(loaded) == text
    assert "zzt0" not in text.lower()

    raw = table[FEATURES].to_numpy()
    rows = np.vstack([raw, (raw - raw.mean(0)) / raw.std(0, ddof=1)])
    kept = [t for t in tables_in([loaded.state, loaded.check_rows]) if t.shape[1] == 6]
    holds = any(np.isclose(t[:, None], rows).all(axis=2).any() for t in kept)
    assert holds == loaded.holds_rows == (learner in KEEP_ROWS)


def test_a_filter_names_nobody_in_the_file(model):
    assert "zzT059" not in frozen_file.dump(model)
    assert model.has_seen(["zzt000", "zzt059", "v000"]).tolist() == [True, False, False]


def test_the_card_names_a_bias_in_the_training_data(model):
    table = people("T")
    old = (table["outcome"] == "cancer") * 30 + np.arange(60) % 7
    assert "Bias audit" in frozen(table.assign(age=40 + old), features=FEATURES).card.notes[0]
    assert not any("Bias audit" in note for note in model.card.notes)


def test_a_changed_file_is_refused(model):
    text = frozen_file.dump(model)
    drifted = model.model_copy(update={"check_scores": model.check_scores + 1e-4})
    for changed, cause in [
        (text[:-50], "only part of one"),
        ("[]", "not a frozen model"),
        (text.replace('"format": 1', '"format": 2', 1), "format 1"),
        (text.replace('"most_blank": 1', '"most_blank": 5'), "has been changed"),
        (frozen_file.dump(model.model_copy(update={"state": {}})), "cannot read"),
        (frozen_file.dump(drifted), "check rows"),
    ]:
        with pytest.raises(Refusal, match=cause):
            frozen_file.load(changed)


def test_a_missing_feature_is_an_error_and_too_many_blanks_are_indeterminate(model):
    new = people("V", 4)
    with pytest.raises(Refusal, match="needs c, which the table has no column"):
        scoring.scored(model, Dataset(new.drop(columns="c")))
    with pytest.raises(Refusal, match="needs c, which no sample"):
        scoring.scored(model, Dataset(new.assign(c=np.nan)))
    filled = new.assign(a=people("zzT")["a"][:59].median())
    new.loc[0, "a"] = new.loc[1, ["a", "b"]] = new.loc[2, FEATURES] = np.nan
    found = scoring.scored(model, Dataset(new[new.columns[::-1]])).table
    assert found[SCORE][0] == pytest.approx(model.predict(filled[FEATURES].to_numpy())[0])
    assert found[SCORE].isna().tolist() == [False, True, True, False]
    assert found[f"{SCORE}_reason"][1:3].tolist() == ["More than 1 feature blank", scoring.FAILED]


def test_a_blank_that_training_coded_as_zero_is_scored_as_zero():
    made, x = frozen(people("T"), blanks="zero", covariates=["a"]), np.full((2, 6), 10.0)
    x[:, 0] = np.nan, 0
    assert made.predict(x)[0] == made.predict(x)[1]
    assert (made.features[-1], made.covariates) == ("a", ["a"])
    assert made.preparation["median"][-1] == people("T")["a"].median()


def test_a_score_at_the_threshold_is_negative_as_in_resampling(model):
    new = people("V", 2)
    on_it = model.predict(new[FEATURES].to_numpy())[0]
    text = frozen_file.dump(model.model_copy(update={"threshold": on_it}))
    aims = {"case": ["cancer"], "min_sensitivity": 0.5, "min_specificity": 0.5}
    settings = VerdictSettings(**aims, **dictated(frozen_file.sha256(text), on_it))
    report = ANALYSES["verdict"].run(Dataset(new, model=text), settings, LocalExecutor(1))
    assert (report.summary["tp"], report.summary["fn"]) == (0, 1)


def test_from_a_table_to_a_file_to_its_validation(tmp_path):
    train, test, file, zip = (tmp_path / n for n in ("a.csv", "b.csv", "m.json", "b.zip"))
    people("T").to_csv(train, index=False)
    trained = analyze("classifier", train, *QUICK, "--freeze", file, "--json")
    made = frozen_file.load(file.read_text())
    assert made.card.summary["auc"] == json.loads(trained.stdout)["summary"]["auc"]

    main_lab = people("V", 80, seed=1).assign(lab="Main")
    only_cases = main_lab[main_lab["outcome"] == "cancer"][:6].assign(lab="QC|2")
    pd.concat([main_lab, only_cases]).to_csv(test, index=False, sep=";", decimal=",")
    using = ["--set=case=cancer", f"--set=frozen={file}"]
    report = json.loads(analyze("validation", test, *using, "--json", "--bundle", zip).stdout)
    score, case = made.predict(main_lab[FEATURES].to_numpy()), main_lab["outcome"] == "cancer"
    assert report["summary"]["auc"] == pytest.approx(roc_auc_score(case, score))
    assert report["summary"]["brier"] == pytest.approx(brier_score_loss(case, made.risks(score)))
    assert report["summary"]["tp"] == (score[case] > made.threshold).sum()
    assert report["artifacts"]["labs"][1]["auc"] is None
    assert "QC|2: " in report["tables"][0]["note"]

    aims = ["--set=min_sensitivity=0.5", "--set=min_specificity=0.5", "--set=where=lab=Main"]
    verdict = json.loads(analyze("verdict", test, *using, *aims, "--json").stdout)
    assert verdict["summary"]["tp"] == report["summary"]["tp"]
    own_threshold = analyze("verdict", test, *using, *aims, "--set=threshold=0.1")
    assert "comes from the frozen model" in own_threshold.stderr

    pd.concat([main_lab, people("t", 1).assign(lab="Main")]).to_csv(test, index=False)
    refused = analyze("validation", test, *using)
    assert (refused.exit_code, "1 participant of these data (t000)" in refused.stderr) == (2, True)
    assert analyze("validation", test, *using, "--set=where=participant!=t000").exit_code == 0
    people("T").drop(columns="participant").to_csv(train, index=False)
    assert "participants' IDs" in analyze("validation", train, *using).stderr
    assert "participants' IDs" in analyze("classifier", train, *QUICK, "--freeze", file).stderr

    file.unlink()
    assert "is the same as in the bundle" in analyze("validation", zip, "--json").stdout


def test_a_trainee_is_known_without_their_leading_zeros():
    text = frozen_file.dump(frozen(people("")))
    data = Dataset(people("").assign(participant=range(60)), model=text)
    with pytest.raises(Refusal, match="trained on 60 participants"):
        scoring.of_strangers(data, ClassifierSettings(case=["cancer"]), frozen_file.sha256(text))


def test_the_share_of_cases_beside_the_calibration_is_of_those_who_were_scored(model):
    table = people("V", 20, seed=1)
    table.loc[[0, 2, 4, 6], FEATURES] = np.nan
    data = Dataset(table, model=frozen_file.dump(model))
    settings = ValidationSettings(case=["cancer"], frozen=frozen_file.sha256(data.model))
    report = ANALYSES["validation"].run(data, settings, LocalExecutor(1, workers=1))
    assert any(note.endswith("and 37.5% here.") for note in report.notes)
