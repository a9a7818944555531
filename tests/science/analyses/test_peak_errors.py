import json
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from biomarker_portal.cli import main
from biomarker_science.refusal import Refusal
from biomarker_science.stats import single_marker

TRUE, FLIPPED = ["mz_0", "mz_1"], ["mz_2", "mz_3"]


def rounds(seed=0, labs=3, peaks=12, shift=3.0, new=20):
    """Two peaks hold up, and two change sides. Every lab measures the same people, twice."""
    rng, parts = np.random.default_rng(seed), []
    for name, cases, controls, at in (("training", 30, 45, 1), ("later", new, new, labs)):
        case = np.arange(cases + controls) < cases
        x = rng.normal(10, 1, (len(case), peaks))
        x[case, :4] += shift * np.array([1, -1, 1, -1] if name == "training" else [1, -1, -1, 1])
        about = {"round": name, "participant": [f"{name}{n}" for n in range(len(case))]}
        about["outcome"] = np.where(case, "cancer", "normal")
        for lab, replicate in np.ndindex(at, 2):
            values = pd.DataFrame(x + rng.normal(0, 0.1, x.shape)).add_prefix("mz_")
            parts.append(values.assign(**about, lab=f"Lab {lab}", replicate=replicate))
    return pd.concat(parts, ignore_index=True)


@pytest.fixture
def follow(analyse):
    def run(table, **more):
        features = [name for name in table if name.startswith("mz_")]
        usual = {"case": ["cancer"], "features": features, "best_peaks": 4, "permutations": 199}
        return analyse("peak_errors", table, **usual | more)

    return run


def slow_error(values, case, sign, threshold):
    called = sign * values > sign * threshold
    return ((~called[case]).mean() + called[~case].mean()) / 2


def slow_rule(values, case):
    sign = np.sign(values[case].mean() - values[~case].mean())
    between = [(a + b) / 2 for a, b in pairwise(sorted(set(values)))]
    return sign, min(slow_error(values, case, sign, t) for t in between)


def test_a_rule_has_the_least_error_of_all_thresholds_with_ties_and_blanks():
    rng = np.random.default_rng(1)
    x, case = rng.normal(size=(41, 30)).round(1), np.arange(41) < 14
    x[rng.random(x.shape) < 0.1] = np.nan
    x[:, 0] = 0.1
    rules = single_marker.fit(x, case)
    found = single_marker.errors(rules, x, case)
    assert rules.sign[0] == 0
    assert np.isnan(found[0])
    for j in range(1, 30):
        known = ~np.isnan(x[:, j])
        assert (rules.sign[j], found[j]) == pytest.approx(slow_rule(x[known, j], case[known]))


def test_each_lab_is_judged_by_the_training_rounds_rule(follow, table_of):
    table = rounds()
    report = follow(table)
    rows = {row[0]: row for row in table_of(report, "Each peak").rows}
    assert {name: row[-1] for name, row in rows.items()} == {
        **dict.fromkeys(TRUE, 3),
        **dict.fromkeys(FLIPPED, 0),
    }
    for name, (_, side, threshold, *errors, _) in rows.items():
        for error, (_, own) in zip(
            errors, table.groupby([table["round"] != "training", "lab"]), strict=True
        ):
            once = own.groupby(["outcome", "participant"])[name].mean()
            case = once.index.get_level_values(0) == "cancer"
            sign = 1 if side == "above" else -1
            assert error == pytest.approx(slow_error(once.to_numpy(), case, sign, threshold))
    assert [row[1:3] for row in table_of(report, "The validation").rows] == [[20, 20]] * 3
    assert "2 kept their direction at 2 or more of the 3 labs" in report.answer
    assert any("training error is optimistic" in note for note in report.notes)


def test_nothing_of_the_validation_round_chooses_a_peak_or_a_threshold(follow, table_of):
    table, other = rounds(), rounds(seed=5, shift=0)
    mixed = pd.concat([table[table["round"] == "training"], other[other["round"] == "later"]])
    first, second = (table_of(follow(t, best_peaks=8), "Each peak").rows for t in (table, mixed))
    assert [row[:4] for row in first] == [row[:4] for row in second]


def test_a_shift_in_level_defeats_a_fixed_threshold_but_not_a_refitted_one(follow, table_of):
    table = rounds()
    table.loc[table["lab"] == "Lab 2", TRUE] += 50
    fixed, refitted = (follow(table, features=TRUE, thresholds=t) for t in ("training", "refitted"))
    assert [row[6] for row in table_of(fixed, "Each peak").rows] == [0.5, 0.5]
    assert max(row[6] for row in table_of(refitted, "Each peak").rows) < 0.15
    assert any("optimistic too" in note for note in refitted.notes)


def test_labs_that_share_their_people_agree_on_noise_far_more_than_independent_ones(follow):
    """The SELDI-TOF study expected 10.5 of 96 peaks to hold at five or six labs."""
    summary = follow(rounds(labs=6, peaks=150, shift=0), best_peaks=96).summary
    assert summary["consistent_if_independent"] == pytest.approx(10.5)
    assert summary["consistent"] > 30
    assert 40 < summary["consistent_by_chance"] < 50
    assert summary["permutation_p"] > 0.05
    assert summary["training_error"] < 0.44 < summary["validation_error"]


def test_true_markers_beat_the_shuffles(follow):
    table = rounds(peaks=24, shift=0)
    table.loc[table["outcome"] == "cancer", table.columns[:24:2]] += 1.2
    assert follow(table, best_peaks=12).summary["permutation_p"] < 0.05


def test_someone_in_both_rounds_is_left_out_of_the_validation_and_counted(follow, table_of):
    table = rounds().replace({"participant": {"later0": "TRAINING3", "later39": "training70"}})
    report = follow(table)
    assert report.summary["in_both_rounds"] == 2
    assert table_of(report, "The validation").rows[0][1:3] == [19, 19]


def test_a_lab_with_too_few_and_a_peak_that_a_lab_lacks_say_so(follow, table_of):
    table = rounds()
    table = table[(table["lab"] != "Lab 2") | (table["outcome"] == "cancer")].copy()
    table.loc[table["lab"] == "Lab 1", "mz_0"] = np.nan
    report = follow(table)
    assert any(note.startswith("Lab 2 is left out") for note in report.notes)
    assert [row[-3:] for row in table_of(report, "The validation").rows] == [[2, 2, 0], [1, 2, 1]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(round="training"), "takes two rounds"),
        (lambda t: t.drop(columns="participant"), "participants' IDs"),
        (lambda t: t.drop(columns="replicate"), "visits or replicates"),
        (lambda t: t.replace("later(?=.)", "training", regex=True), "in the training round too"),
        (lambda t: rounds(new=4), "No lab has values for 5 cases"),
    ],
)
def test_what_cannot_be_followed_is_refused(follow, change, message):
    with pytest.raises(Refusal, match=message):
        follow(change(rounds()))


def test_it_runs_on_a_plain_table(tmp_path):
    table = rounds(shift=2).rename(columns={"round": "stage"})
    table.replace({"stage": {"training": 1, "later": 2}}).to_csv(tmp_path / "t.csv", index=False)
    settings = [
        "case=cancer",
        "round_column=stage",
        "training=1",
        "best_peaks=4",
        "permutations=99",
    ]
    words = ["analyze", "peak_errors", str(tmp_path / "t.csv"), "--json"]
    run = CliRunner().invoke(main, [*words, *(f"--set={text}" for text in settings)])
    assert run.exit_code == 0, run.stderr
    summary = json.loads(run.stdout)["summary"]
    assert (summary["candidates"], summary["consistent"]) == (12, 2)
