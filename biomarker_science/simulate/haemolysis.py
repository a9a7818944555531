"""A simulated red-cell dilution series."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

PERCENTS = (0, 0.008, 0.016, 0.031, 0.063, 0.125, 0.25)
A414_PER_PERCENT = 4.0
# The percentage at which red cells double an affected miRNA.
DOUBLING = 0.005


def series_csv(
    rng: np.random.Generator, affected: Sequence[str], steady: Sequence[str], replicates: int = 3
) -> bytes:
    percent = np.repeat(PERCENTS, replicates)

    def noisy(values: np.ndarray | float, sd: float) -> np.ndarray:
        return (values + rng.normal(0, sd, len(percent))).round(3)

    table = {
        "percent": percent,
        "A414": noisy(0.1 + A414_PER_PERCENT * percent, 0.01),
        "A385": noisy(0.09 + 0.25 * A414_PER_PERCENT * percent, 0.005),
        **{name: noisy(25 - np.log2(1 + percent / DOUBLING), 0.15) for name in affected},
        **{name: noisy(28, 0.15) for name in steady},
    }
    return pd.DataFrame(table).to_csv(index=False).encode()
