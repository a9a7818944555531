"""Simulated tables in which something other than a measurement tells the outcome."""

import numpy as np
import pandas as pd
import pytest

from biomarker_science.refusal import Refusal
from tests.science.analyses.test_classifier import QUICK, gathered


def noise(size=60, width=6, copies=1, scatter=1.0):
    rng, person = np.random.default_rng(3), np.arange(size).repeat(copies)
    x = rng.normal(size=(size, width))[person] + scatter * rng.normal(size=(len(person), width))
    about = {
        "participant": [f"P{n:03}" for n in person],
        "outcome": np.where(person % 2, "ill", "well"),
    }
    return pd.DataFrame(x).add_prefix("m").assign(**about)


def test_where_cases_have_more_samples_everyone_gives_their_earliest():
    table = noise(copies=np.tile([1, 4], 30))
    table["date"] = [f"2020-01-0{9 - n}" for n in table.groupby("participant").cumcount()]
    found = gathered(table)
    np.testing.assert_array_equal(found.people.x[:, 0], table.groupby("participant")["m0"].last())
    assert sum(found.cohort.data.excluded.values()) == 90
    assert "only their first sample" in found.notes[0]
    assert not gathered(noise(copies=np.tile([1, 1, 4, 4], 15))).notes


def test_a_mean_never_rests_on_more_values_in_one_class():
    table = noise(copies=3)
    table.loc[(table["outcome"] == "well") & (table.index % 3 != 1), "m0"] = np.nan
    x, each = gathered(table).people.x, table.groupby("participant")
    np.testing.assert_allclose(x[:, :2].T, [each["m0"].first(), each["m1"].mean()])


def test_a_feature_that_is_blank_in_cases_is_left_out_unless_it_is_kept():
    table = noise()
    table.loc[1:36:2, "m0"] = table.loc[:9, "m1"] = np.nan
    found = gathered(table)
    assert found.people.features == found.features.names == ["m1", "m2", "m3", "m4", "m5"]
    assert "in m0, and" in found.notes[0]
    assert "m0" in gathered(table, keep_uneven_blanks=True).people.features
    with pytest.raises(Refusal, match="more blanks than the other in m0"):
        gathered(table, covariates=["m0"])
    calls = table.assign(m0=np.sign(table["m0"]).clip(0))
    assert "m0" in gathered(calls, blanks="zero").people.features
    assert "m0" not in gathered(table, blanks="zero").people.features


def test_blanks_that_tell_only_together_are_refused():
    table = noise(width=30)
    for n in range(30):
        table.loc[2 * n + 1, f"m{n}"] = np.nan
    with pytest.raises(Refusal, match="more blanks"):
        gathered(table)


@pytest.mark.parametrize("name", ["Centre", "hospital", "clinic", "sample_origin"])
def test_a_site_is_known_by_its_other_names(name):
    assert gathered(noise().assign(**{name: list("ABC") * 20})).people.sites == list("ABC")


def test_one_persons_rows_are_never_taken_for_several_people(analyse):
    table = noise(width=20, copies=3, scatter=0.2).assign(sample_id=range(180))
    assert len(gathered(table.rename(columns={"participant": "donor"})).ids) == 60
    ids = table["participant"]
    assert (
        len(gathered(table.assign(participant=ids.mask(ids.duplicated(), ids.str.lower()))).ids)
        == 60
    )
    with pytest.raises(Refusal, match='"who" looks like an ID'):
        gathered(table.rename(columns={"participant": "who"}))
    with pytest.raises(Refusal, match="nearly identical"):
        gathered(table.drop(columns="participant"))
    assert len(gathered(table.drop(columns="participant"), participant="sample_id").ids) == 180
    report = analyse("classifier", noise().rename(columns={"participant": "sample"}), **QUICK)
    assert any("each row counts as a person" in note for note in report.notes)


def test_times_are_features_only_on_request():
    times = ["t", "Time (days)", "days_to_diagnosis", "Follow-up", "os_months"]
    others = ["age_years", "T cells", "TIMP1", "psa_day_7"]
    table = noise(width=9).set_axis([*times, *others, "participant", "outcome"], axis=1)
    found = gathered(table).features
    assert (found.names, found.times) == (others, times)
    assert "named like a time" in found.notes()[1]
    assert gathered(table, features=["t"]).features.names == ["t"]


def test_held_out_sites_have_a_curve_each_and_no_repeat_on_one_site(analyse):
    table = noise(120).assign(site=np.arange(120) // 60)
    table.loc[10:59, "outcome"] = "well"
    table["m0"] += 4 * table["site"]
    assert analyse("classifier", table, **QUICK).repeats
    report = analyse("classifier", table, **QUICK | {"design": "by_site"})
    assert not report.repeats
    curves = report.figures[0].plotly["data"][1:]
    areas = [np.trapezoid(curve["y"], curve["x"]) for curve in curves]
    assert len(areas) == 2
    assert np.mean(areas) == pytest.approx(report.summary["auc"])
