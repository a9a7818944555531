import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biomarker_science.design.splits import share_of, stratified_share


@pytest.mark.parametrize(
    ("count", "fraction", "share"), [(500, 0.1, 50), (100, 0.07, 7), (12, 0.1, 2), (9, 0, 0)]
)
def test_the_share_is_rounded_up(count, fraction, share):
    assert share_of(count, fraction) == share


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("wxyz")), min_size=1, max_size=200),
    st.sampled_from([0.05, 0.1, 0.33, 1]),
    st.integers(0, 1000),
)
def test_each_stratum_and_each_outcome_gets_its_share_within_one(strata, fraction, seed):
    drawn = stratified_share(strata, fraction, np.random.default_rng(seed)).tolist()
    assert len(set(drawn)) == len(drawn) == share_of(len(strata), fraction)
    for level in (lambda stratum: stratum, lambda stratum: stratum[0]):
        got = Counter(level(strata[row]) for row in drawn)
        for name, size in Counter(map(level, strata)).items():
            due = size * len(drawn) / len(strata)
            assert math.floor(due) <= got[name] <= math.ceil(due)


def test_everyone_is_equally_likely_to_be_drawn_however_small_their_stratum():
    strata = [("case", "big")] * 17 + [("case", "small")] + [("control", "big")] * 2
    rng = np.random.default_rng(1)
    drawn = np.concatenate([stratified_share(strata, 0.1, rng) for _ in range(4000)])
    # Binomial: mean 400, SD 19.
    assert np.abs(np.bincount(drawn, minlength=20) - 400).max() < 4 * 19
