from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.balance import best_of_random, imbalance, simulated_factors
from biomarker_science.design.batches import assign_batches, balance
from biomarker_science.design.layouts import CHIP, LAYOUTS, BatchDesign, lay_out
from biomarker_science.refusal import Refusal

CONTROLS = ["positive_control", "negative_control"]
rng = np.random.default_rng


def maps(samples, design, replicates=1, seed=0):
    return lay_out(simulated_factors(samples), replicates, design, rng(seed))[1]


@settings(max_examples=150)
@given(
    outcomes=st.lists(st.sampled_from("aab"), min_size=1, max_size=40),
    replicates=st.integers(1, 5),
    capacity=st.integers(1, 30),
    seed=st.integers(0, 99),
)
def test_batches_are_even_in_size_and_outcome_and_never_hold_a_sample_twice(
    outcomes, replicates, capacity, seed
):
    factors = simulated_factors(len(outcomes), seed).assign(outcome=outcomes)
    factors.loc[::3, ["age", "sex"]] = None
    batch = assign_batches(factors, replicates, capacity, rng(seed))
    held = pd.crosstab(batch.ravel(), np.repeat(outcomes, replicates))
    sizes = held.sum(axis=1)
    assert len(held) == batch.max() + 1 == max(np.ceil(batch.size / capacity), replicates)
    assert sizes.max() <= min(capacity, sizes.min() + 1)
    assert (held.max() - held.min()).max() <= 1
    assert all(len(set(row)) == replicates for row in batch)


def test_every_spot_is_as_likely_for_a_case_as_for_a_control_or_the_reference():
    factors, design = simulated_factors(84), BatchDesign(CHIP, controls=["reference"])
    outcome, seen = factors["outcome"].tolist(), Counter()
    for seed in range(150):
        chips = lay_out(factors, 3, design, rng(seed))[1]
        assert len(chips) == 36
        for chip in chips:
            held = {seat.places[0]: outcome[seat.sample] for seat in chip.seats} | chip.controls
            assert sorted(Counter(held.values()).values()) == [1, 3, 4]
            seen.update(held.items())
    shares = {"case": 3.5 / 8, "control": 3.5 / 8, "reference": 1 / 8}
    for what, share in shares.items():
        counts = [seen[spot, what] for spot in "ABCDEFGH"]
        assert stats.chisquare(counts).pvalue > 0.01
        assert np.array(counts) / (150 * 36) == pytest.approx(share, abs=0.025)


@pytest.mark.parametrize("layout", ["plate_96", "plate_384", "sequence"])
def test_a_sample_is_as_likely_in_any_batch_and_place_however_unusual_it_is(layout):
    factors = simulated_factors(12)
    factors.loc[0, "age"] = 110
    design = BatchDesign(LAYOUTS[layout], 2, CONTROLS, "first", batch_size=4)
    found = Counter(
        (number, seat.places)
        for seed in range(240)
        for number, batch in enumerate(lay_out(factors, 1, design, rng(seed))[1])
        for seat in batch.seats
        if seat.sample == 0
    )
    assert len(found) == 12
    assert stats.chisquare(list(found.values())).pvalue > 0.01


def test_balancing_leaves_open_who_shares_a_batch():
    factors = simulated_factors(40)
    layouts = np.array([assign_batches(factors, 1, 20, rng(seed))[:, 0] for seed in range(200)])
    together = layouts[:, :, None] == layouts[:, None, :]
    assert len({row.tobytes() for row in together}) == 200
    chances = together.mean(axis=0)[np.triu_indices(40, 1)]
    # Any even split of a site's four samples leaves two of them together one time in three.
    assert 0.2 < chances.min() < chances.max() < 0.75


def test_replicates_do_not_travel_with_the_same_companions():
    batch = assign_batches(simulated_factors(84), 3, 7, rng(0))
    assert len({frozenset(row) for row in batch}) > 78


@pytest.mark.parametrize("shape", [(84, 3, 7), (200, 1, 47), (600, 1, 191)])
def test_balance_beats_the_best_of_a_thousand_random_layouts(shape):
    factors = simulated_factors(shape[0])
    ours = [imbalance(factors, assign_batches(factors, *shape[1:], rng(n))) for n in range(10)]
    assert max(ours) < imbalance(factors, best_of_random(factors, *shape[1:], rng(0)))


@pytest.mark.parametrize(("layout", "codes", "apart"), [("plate_96", 47, 1), ("plate_384", 191, 2)])
def test_a_full_plate_keeps_each_pair_under_neighbouring_capillaries(layout, codes, apart):
    design = BatchDesign(LAYOUTS[layout], 2, CONTROLS)
    [plate] = maps(codes, design)
    wells = [well for seat in plate.seats for well in seat.places] + list(plate.controls)
    assert len(set(wells)) == int(layout[6:])
    for blood, urine in (seat.places for seat in plate.seats):
        assert (blood[1:], ord(urine[0]) - ord(blood[0])) == (urine[1:], apart)
    assert [len(plate.seats) for plate in maps(codes + 1, design)] == [(codes + 1) // 2] * 2


@pytest.mark.parametrize(("where", "wells"), [("first", ["A01", "B01"]), ("last", ["G12", "H12"])])
def test_controls_stay_put_on_request(where, wells):
    for plate in maps(101, BatchDesign(LAYOUTS["plate_96"], 2, CONTROLS, where)):
        assert plate.controls == dict(zip(wells, CONTROLS, strict=True))
        assert not {well for seat in plate.seats for well in seat.places} & set(wells)


def test_a_blank_follows_every_fifth_injection():
    [run] = maps(14, BatchDesign(LAYOUTS["sequence"], 1, ["reference"], blank_every=5))
    assert [place for place, role in run.controls.items() if role == "blank"] == ["6", "12", "18"]


def test_a_blank_comes_early_sooner_than_part_a_pair():
    [run] = maps(20, BatchDesign(LAYOUTS["sequence"], 2, CONTROLS, blank_every=5))
    pairs = [[int(place) for place in seat.places] for seat in run.seats]
    assert all(urine == blood + 1 for blood, urine in pairs)
    used = sorted([*np.ravel(pairs), *map(int, run.controls)])
    assert used == list(range(1, len(used) + 1))
    blanks = [int(place) for place, role in run.controls.items() if role == "blank"]
    assert set(np.diff([0, *blanks])) <= {5, 6}
    assert len(used) - blanks[-1] < 5


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        ({"layout": CHIP, "controls": ["reference"] * 8}, "no room"),
        ({"layout": CHIP, "controls": ["reference"], "batch_size": 8}, "room for 7"),
        ({"layout": CHIP, "blank_every": 3}, "Only an injection sequence"),
        ({"layout": LAYOUTS["sequence"], "width": 2, "blank_every": 1}, "in a row"),
    ],
)
def test_a_design_that_cannot_be_is_refused(design, cause):
    with pytest.raises(Refusal, match=cause):
        BatchDesign(**design)


def test_the_balance_figures_agree_with_scipy():
    factors, batch = simulated_factors(60), rng(0).permutation(60) % 5
    factors.loc[:4, "age"] = np.nan
    table = pd.crosstab(batch, factors["site"])
    site = balance(factors["site"], batch[:, None])
    assert site.explained == pytest.approx(stats.chi2_contingency(table).statistic / (60 * 3))
    assert site.widest_gap == (table.max() - table.min()).max()
    f = stats.f_oneway(*(ages.dropna() for _, ages in factors["age"].groupby(batch))).statistic
    age = balance(factors["age"], batch[:, None])
    assert age.explained == pytest.approx(4 * f / (4 * f + 50))
    assert age.by_chance == pytest.approx(4 / 54)
    assert balance(factors["age"] * np.nan, batch[:, None]).explained is None
