"""PLS-DA: partial least squares regression of the outcome, coded 0 and 1, on the features."""

import numpy as np

from biomarker_science.learning import splits
from biomarker_science.learning.learner import Fit, Learner, Options
from biomarker_science.learning.models import linear, pls_report
from biomarker_science.learning.models.pls_components import components

MOST_COMPONENTS = 20


def fit(x: np.ndarray, y: np.ndarray, options: Options, rng: np.random.Generator) -> Fit:
    centred, centre = linear.centred(x)
    rows, widened = linear.narrowed(centred)
    fold = splits.tuning_folds(y, options, rng)
    found = components(rows, y, fold, min(MOST_COMPONENTS, rows.shape[1]))
    press = np.square(found.held_out - y[:, None]).sum(axis=0)
    # Of counts that differ only by rounding, the smallest.
    count = 1 + int(np.argmax(press <= press.min() + 1e-9 * len(y)))
    coefficients = widened(found.steps[:, :count].sum(axis=1))
    return Fit(linear.state_of(coefficients, y.mean(), centre), {"Components": count})


def method(options: Options) -> str:
    return (
        "PLS-DA regressed the outcome, coded 0 and 1, on the centred features, and called a case "
        f"above 0.5. The number of components (1 to {MOST_COMPONENTS}) was chosen by the least "
        f"squared error in {linear.tuning_words(options)} within the training part."
    )


LEARNER = Learner(
    fit,
    linear.score,
    method,
    is_probability=False,
    is_linear=True,
    needs_scale=True,
    explain=pls_report.explain,
)
