import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import recall_score, roc_auc_score

from biomarker_portal.cli import main
from biomarker_science.analyses.classifier import gather
from biomarker_science.analyses.classifier.findings import find
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import ClassifierSettings
from biomarker_science.learning import engine, preparing, splits
from biomarker_science.learning.design import Design
from biomarker_science.learning.models import learner
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.refusal import Refusal

QUICK = {"case": ["ill"], "model": ["pls_da"], "splits": 5, "permutations": 0}
OPTIONS = ClassifierSettings(**QUICK).options()


def study(cases=20, controls=40, shift=1.5, **more):
    y = np.arange(cases + controls) < cases
    x = np.random.default_rng(5).normal(size=(len(y), 4))
    x[:, :2] += shift * y[:, None]
    about = {
        "participant": [f"P{n:02}" for n in range(len(y))],
        "outcome": np.where(y, "ill", "well"),
    }
    return pd.DataFrame(about | dict(zip("abcd", x.T, strict=True))).assign(**more)


def gathered(table, **values):
    return gather(Dataset(pd.DataFrame(table)), ClassifierSettings(**QUICK | values))


def test_measures_equal_scikit_learns_on_each_split(analyse):
    settings = ClassifierSettings(**QUICK)
    found = find(gathered(study()), settings, LocalExecutor(settings.seed))
    expected = []
    for scores in found.first.evaluation.scores:
        y, score = found.people.y[~np.isnan(scores)], scores[~np.isnan(scores)]
        assert (y.sum(), (~y).sum()) == (6, 12)
        called = score > 0.5
        hits = recall_score(y, called), recall_score(~y, ~called), (called == y).mean()
        expected.append([roc_auc_score(y, score), *hits])
    report = analyse("classifier", study(), **QUICK)
    names = ["auc", "sensitivity", "specificity", "accuracy"]
    assert [report.summary[name] for name in names] == pytest.approx(np.mean(expected, axis=0))
    assert report.summary["guessing_accuracy"] == pytest.approx(2 / 3)
    assert report.summary["permutation_p"] is None
    assert "spread over splits" in report.answer
    assert "CI" not in report.answer + json.dumps(report.figures[0].model_dump())


def test_a_real_signal_beats_every_permutation_and_models_share_their_splits(analyse, table_of):
    both = QUICK | {"model": ["pls_da", "svm"], "splits": 3, "permutations": 19}
    report = analyse("classifier", study(), **both)
    assert report.summary["permutation_p"] == 1 / 20
    assert "beats chance" in report.answer
    assert [row[0] for row in table_of(report, "Models on").rows][:2] == ["PLS-DA", "Linear SVM"]
    assert report.figures[1].title == "Permutation test: PLS-DA"
    assert table_of(report, "What tuning chose").rows[0][:2] == ["PLS-DA", "Components"]
    settings = ClassifierSettings(**both | {"permutations": 0})
    models = find(gathered(study()), settings, LocalExecutor(1)).models
    np.testing.assert_array_equal(*(np.isnan(model.evaluation.scores) for model in models))


def confounded(seed):
    """No feature knows of the disease. All know the site, and one site has most of the cases."""
    site = np.arange(60) // 30
    y = np.arange(60) % 30 < np.where(site, 25, 5)
    return np.random.default_rng(seed).normal(size=(60, 3)) + 2 * site[:, None], y, site


def test_shuffling_within_site_is_not_fooled_by_site_effects():
    """At the 5% level, 5 or more of 20 has a chance of 0.003."""
    significant = {"within": 0, "across": 0}
    for seed in range(20):
        x, y, site = confounded(seed)
        for how, strata in (("within", site), ("across", 0 * site)):
            people, design = engine.People(x, y, strata, "abc"), Design(2, 19, 0.5, seed)
            found = engine.evaluate("pls_da", people, design, OPTIONS, LocalExecutor(seed, 1))
            significant[how] += found.p <= 0.05
    assert significant["within"] <= 4
    assert significant["across"] >= 17


def test_a_model_of_sites_is_flagged_at_the_top_and_fails_at_a_new_site(analyse, table_of):
    x, y, site = confounded(0)
    table = pd.DataFrame(x).add_prefix("m").assign(outcome=np.where(y, "ill", "well"), site=site)
    report = analyse("classifier", table, **QUICK | {"splits": 20, "permutations": 5})
    assert report.summary["auc"] > 0.7
    assert "Bias audit" in report.notes[0]
    assert "recognising sites" in report.notes[1]
    report = analyse("classifier", table, **QUICK | {"design": "by_site"})
    assert report.summary["auc"] < 0.65
    assert any("each row counts as a person" in note for note in report.notes)
    assert [row[:3] for row in table_of(report, "Each site").rows] == [["0", 5, 25], ["1", 25, 5]]


def test_a_site_with_one_class_has_no_auc_but_counts_in_its_own_measure(analyse, table_of):
    table = study(site=["A", "B"] * 25 + ["C"] * 10)
    report = analyse("classifier", table, **QUICK | {"design": "by_site", "permutations": 3})
    a, b, c = table_of(report, "Each site").rows
    assert (c[3], c[5]) == (None, None)
    assert report.summary["auc"] == pytest.approx((a[3] + b[3]) / 2)
    assert report.summary["specificity"] == pytest.approx((a[6] + b[6] + c[6]) / 3)
    assert "too few permutations" in report.answer


def test_sites_that_are_the_outcome_leave_nothing_to_shuffle(analyse):
    table = study(site=["A"] * 20 + ["B"] * 40)
    report = analyse("classifier", table, **QUICK | {"permutations": 19})
    assert report.summary["permutation_p"] is None
    assert any("No site has both" in note for note in report.notes)


def test_replicates_are_averaged_and_unusable_samples_counted():
    table = {
        "participant": ["p", "q", "p", "r", "s"],
        "outcome": ["ill", "well", "ill", "well", "ill"],
        "a": [1, None, 0, None, None],
        "b": [None, 1, 1, None, None],
        "c": [0, 0, 0, 1, None],
        "age": [50, None, 50, 70, 80],
    }
    found = gathered(table, covariates=["age"], blanks="zero", exclude_unusable=2)
    assert found.ids == ["p", "q"]
    np.testing.assert_array_equal(found.people.x, [[0.5, 1, 0, 50], [0, 1, 0, np.nan]])
    left_out = {"2 or more unusable markers": 1, "no feature has a value": 1}
    assert found.cohort.data.excluded == left_out


@pytest.mark.parametrize(
    ("table", "values", "message"),
    [
        (study(cases=4), {}, "Too few cases: 4"),
        (study(), {"where": ["outcome=ill"]}, "Too few controls: 0"),
        (study().replace({"P30": "P00"}), {}, "P00 is a case at one visit and a control"),
        (study(site=["A", "B"] * 30).replace({"P01": "P00"}), {}, "more than one site"),
        (study(a=1.0), {"features": ["a"]}, "the same for everyone"),
        (study(a=[1e200] + [0] * 59), {}, "a, row 0 .* beyond"),
        (study(stage=[1] * 20 + [0] * 40), {}, "gives the outcome away"),
        (study()[["participant", "outcome"]], {}, "no other column of numbers"),
        (study(), {"covariates": ["weight"]}, 'covariates: The table has no column "weight"'),
        (study(), {"covariates": ["a", "A"]}, "the same column"),
        (study(), {"design": "by_site"}, "one site"),
        (study(site=["A"] * 18 + ["B"] * 42), {"design": "by_site"}, "Without A, 2 cases"),
        (study(), {"splits": 1000, "permutations": 1000}, "the limit is 1,000,000"),
    ],
)
def test_refusals(analyse, table, values, message):
    with pytest.raises(Refusal, match=message):
        analyse("classifier", table, **QUICK | values)


@pytest.mark.parametrize("scale", ["none", "sd"])
def test_a_wide_table_with_blanks_scores_as_if_the_test_part_were_never_seen(scale):
    rng, y = np.random.default_rng(1), np.arange(24) < 12
    x = rng.normal(size=(24, 60)) + y[:, None] * 0.3
    x[:, :5][rng.random((24, 5)) < 0.2] = np.nan
    people, options = engine.People(x, y, 0 * y, []), OPTIONS | {"tuning": "loo", "scale": scale}
    found = engine.evaluate("pls_da", people, Design(1, 0, 0.3, 1), options, LocalExecutor(1))
    test = splits.test_part(y, 0.3, 1, 0, 0)
    filled = np.where(np.isnan(x), np.nanmedian(x[~test], axis=0), x)
    filled /= filled[~test].std(axis=0) if scale == "sd" else 1
    state = learner("pls_da").fit(filled[~test], y[~test], options, rng).state
    assert found.scores[0, test] == pytest.approx(learner("pls_da").predict(state, filled[test]))


def test_a_feature_that_is_blank_or_constant_in_training_counts_for_nothing():
    state = preparing.fit(np.array([[np.nan, 2, 1], [np.nan, 2, 3], [np.nan, 2, np.nan]]), True)
    assert preparing.apply(state, np.array([[9.0, 9, 4]])).tolist() == [[0, 0, 2]]


@pytest.mark.parametrize("named", [[], ["--set", "features=a,b,c,d,e"]])
def test_the_command_takes_a_bound_at_its_limit(analyse, tmp_path, named):
    table = study(e=1.0).round(3)
    limited = table.assign(a=table["a"].clip(lower=0))
    table.assign(a=table["a"].astype(str).mask(table["a"] < 0, "<0")).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    sets = ["--set=case=ill", "--set=model=pls_da", "--set=splits=5", "--set=permutations=0"]
    run = CliRunner().invoke(main, ["analyze", "classifier", str(path), "--json", *sets, *named])
    report = json.loads(run.stdout)
    assert report["summary"] == pytest.approx(analyse("classifier", limited, **QUICK).summary)
    notes = " ".join(report["notes"])
    assert f"at its limit (<5 as 5): {(table['a'] < 0).sum()}." in notes
    assert "of no use: e." in notes
