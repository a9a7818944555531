"""Levey-Jennings limits for a reference sample, and the Westgard rules that flag a value."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

BASELINE_RUNS, LEAST_RUNS = 20, 5


@dataclass(frozen=True)
class ControlChart:
    """`baseline` values gave the mean and SD. `flags` has a rule's name, or "", for each value."""

    mean: float
    sd: float
    baseline: int
    flags: list[str]


def control_chart(values: NDArray[np.float64], accepted: NDArray[np.bool_]) -> ControlChart | None:
    """Limits come from the first 20 accepted values, so that a later drift cannot widen them.

    None until there are 5, or if they do not vary.
    """
    baseline = values[accepted][:BASELINE_RUNS]
    if len(baseline) < LEAST_RUNS or np.ptp(baseline) == 0:
        return None
    mean, sd = float(baseline.mean()), float(baseline.std(ddof=1))
    z = (values - mean) / sd
    side = np.sign(z) * (np.abs(z) > 2)
    twice = np.append(False, (side[1:] == side[:-1]) & (side[1:] != 0))
    flags = np.select([np.abs(z) > 3, twice], ["beyond 3 SD", "second in a row beyond 2 SD"], "")
    return ControlChart(mean, sd, len(baseline), flags.tolist())
