"""Three measures that tell a degraded spectrum from a good one."""

from typing import NamedTuple

import numpy as np

from biomarker_science.refusal import Refusal


class Quality(NamedTuple):
    sd: float
    durbin_watson: float
    maximum: float


LABELS = {"sd": "SD", "durbin_watson": "Durbin-Watson", "maximum": "maximum"}


def require_signal(intensity: np.ndarray) -> None:
    if len(intensity) < 2 or intensity.min() == intensity.max():
        raise Refusal("The spectrum is flat, so it has no signal to measure. Run the spot again.")


def quality(intensity: np.ndarray) -> Quality:
    """With e = y - mean(y), Durbin-Watson is sum((e[i] - e[i - 1])²) / sum(e²).

    It is near 2 for pure noise, and near 0 for a smooth trace.
    """
    require_signal(intensity)
    squares = np.square(intensity - intensity.mean()).sum()
    return Quality(
        sd=float(np.sqrt(squares / (len(intensity) - 1))),
        durbin_watson=float(np.square(np.diff(intensity)).sum() / squares),
        maximum=float(intensity.max()),
    )
