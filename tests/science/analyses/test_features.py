import numpy as np
import pandas as pd
import pytest

from biomarker_science.analyses import features
from biomarker_science.analyses.cohort import select
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import OutcomeSettings
from biomarker_science.refusal import Refusal

CASE = np.arange(60) < 30
NOISE = np.random.default_rng(0).normal(size=60)


def chosen(named=(), case=CASE, **columns):
    settings = OutcomeSettings(case=["1"])
    table = pd.DataFrame({"id": range(len(case)), "outcome": case.astype(int), **columns})
    return features.select(select(Dataset(table), settings), settings, named)


def test_the_default_is_the_other_numeric_columns_and_is_listed():
    found = chosen(
        psa=NOISE,
        age=NOISE.astype(str),
        batch=CASE * 1,
        freeze_thaws=CASE * 2,
        colour="red",
        empty=np.nan,
        ca125=["<5", *NOISE[1:]],
    )
    assert found.names == ["psa", "age"]
    assert found.values == pytest.approx(np.column_stack([NOISE, NOISE]))
    assert "psa and age" in found.notes()[0]
    assert "ca125" in found.notes()[1]


@pytest.mark.parametrize(
    ("leak", "how"),
    [
        (NOISE - 20 * CASE, "one cut-off"),
        (np.where(CASE, 2, 1 + 2 * (NOISE > 0)), "each of its values"),
        (np.where(CASE, NOISE, np.nan), "only cases have a value"),
    ],
)
def test_it_stops_at_a_giveaway_unless_that_was_asked_for(leak, how):
    with pytest.raises(Refusal, match=f'"leak" gives the outcome away: {how}'):
        chosen(psa=NOISE, leak=leak)
    assert chosen(["LEAK"], psa=NOISE, leak=leak).names == ["leak"]


def test_a_strong_marker_or_a_lucky_one_among_thousands_is_no_giveaway():
    assert chosen(psa=NOISE + 2.5 * CASE).names == ["psa"]
    values = np.random.default_rng(1).normal(size=(10, 2000))
    assert (values[:5].min(axis=0) > values[5:].max(axis=0)).any()
    found = chosen(case=np.arange(10) < 5, **{f"m{n}": v for n, v in enumerate(values.T)})
    assert len(found.names) == 2000


@pytest.mark.parametrize(
    ("name", "why"), [("outcome", "cannot be"), ("nope", "no column"), ("psa", "not a number")]
)
def test_a_bad_request_is_refused(name, why):
    with pytest.raises(Refusal, match=why):
        chosen([name], psa=[np.inf, *NOISE[1:]])


@pytest.mark.public_data
def test_it_stops_at_the_glasgow_outcome_score(analyse, public_data):
    with pytest.raises(Refusal, match='"gos6" gives the outcome away'):
        analyse("bias", pd.read_csv(public_data / "data/cohorts/asah.csv"), case=["Poor"])


def test_a_starred_mirna_never_takes_the_qualifiers_of_its_other_arm():
    table = pd.DataFrame({"miR-432": [1.0], "miR-432#": [2.0], "miR-432_qualifier": ["<"]})
    assert features.marked(Dataset(table), ["miR-432", "miR-432#"], "<").tolist() == [[True, False]]
