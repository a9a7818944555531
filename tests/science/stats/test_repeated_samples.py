import numpy as np
import pytest

from biomarker_science.local_executor import LocalExecutor
from biomarker_science.stats.tally import tally


def test_a_copy_of_each_sample_neither_narrows_nor_widens_an_interval():
    people, cells = np.repeat(np.arange(6), 2), np.repeat([0, 0, 0, 0, 0, 1], 2)
    options = {"confidence": 0.95, "method": "exact", "resamples": 2000, "name": "copies"}
    found = tally(people, cells, 2, executor=LocalExecutor(1), **options).proportion([0], [1], "")
    # Clopper-Pearson limits for 5 of 6.
    assert (found.low, found.high) == pytest.approx((0.3587654, 0.9957893), abs=1e-6)
