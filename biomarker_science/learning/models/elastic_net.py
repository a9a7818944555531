"""Logistic regression with an elastic-net penalty, whose size and mixing are tuned."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from biomarker_science.learning import splits
from biomarker_science.learning.learner import Fit, Learner, Options, State
from biomarker_science.learning.models import MOST_ROWS_REFITTED, linear, linear_report
from biomarker_science.learning.models.elastic_net_path import Path

# The lasso's share of the penalty.
MIXINGS = (0.9, 0.5, 0.1)
# The lasso part, as a share of the least that leaves every feature out.
SHARES = 0.7 ** np.arange(1, 21)
SHARES_WHEN_WIDE = 13
# A path ends after this many penalties in a row that lower the held-out log loss by under GAIN.
PATIENCE, GAIN = 3, 1e-3
TUNING_PRECISION, FINAL_PRECISION = 1e-2, 1e-6


def _ridge(lasso: float, mixing: float) -> float:
    return lasso * (1 - mixing) / mixing


def held_out(
    features: np.ndarray, y: np.ndarray, fold: np.ndarray, lassos: np.ndarray, mixing: float
) -> Iterator[np.ndarray]:
    """For each penalty in turn, every row's log odds from the fit without its fold."""
    folds = fold.max() + 1
    by_one_step = folds == len(y) > MOST_ROWS_REFITTED
    trains = np.ones((1, len(y))) if by_one_step else fold != np.arange(folds)[:, None]
    path = Path(features, y, trains)
    for lasso in lassos:
        ridge = _ridge(lasso, mixing)
        path.move_to(lasso, ridge, TUNING_PRECISION)
        yield path.left_out(ridge) if by_one_step else path.eta[fold, np.arange(len(y))]


def _tuned(
    features: np.ndarray, y: np.ndarray, fold: np.ndarray, lassos: np.ndarray
) -> tuple[int, float]:
    """The position of the best penalty, and its mixing."""
    tried, against = [], np.where(y, -1.0, 1.0)
    for mixing in MIXINGS:
        best, gained = np.inf, 0
        for position, eta in enumerate(held_out(features, y, fold, lassos, mixing)):
            loss = np.logaddexp(0, against * eta).mean()
            tried.append((loss, position, mixing))
            if loss < best - GAIN:
                best, gained = loss, position
            elif position - gained == PATIENCE:
                break
    return min(tried)[1:]


def fit(x: np.ndarray, y: np.ndarray, options: Options, rng: np.random.Generator) -> Fit:
    features, centre = linear.centred(x)
    features = np.ascontiguousarray(features.T)
    # One factor for all features, so that the mixing means the same in any unit.
    unit = np.sqrt(np.einsum("ji,ji->j", features, features).max() / (len(y) - 1)) or 1.0
    features /= unit
    path = Path(features, y, np.ones((1, len(y))))
    # Where no feature differs between the classes, any penalty gives the same empty model.
    lassos = max(path.slope.max(), 1e-6) * SHARES
    if len(features) > len(y):
        lassos = lassos[:SHARES_WHEN_WIDE]
    position, mixing = _tuned(features, y, splits.tuning_folds(y, options, rng), lassos)
    for lasso in lassos[: position + 1]:
        precision = FINAL_PRECISION if lasso == lassos[position] else TUNING_PRECISION
        path.move_to(lasso, _ridge(lasso, mixing), precision)
    beta = path.beta[0]
    return Fit(
        linear.state_of(beta / unit, path.eta[0].mean(), centre),
        {
            "Penalty": float(lassos[position] / mixing),
            "Lasso share": mixing,
            "Features kept": int(np.count_nonzero(beta)),
        },
    )


def predict(state: State, x: np.ndarray) -> np.ndarray:
    return expit(linear.score(state, x))


def method(options: Options) -> str:
    text = (
        "The elastic net was a logistic regression whose penalty (up to "
        f"{len(SHARES)} falling values) and lasso share (0.1, 0.5 or 0.9) were chosen by the least "
        f"log loss in {linear.tuning_words(options)} within the training part."
    )
    if options["tuning"] == "loo":
        text += (
            f" With more than {MOST_ROWS_REFITTED} participants in that part, each refit was "
            "approximated by one Newton step from the fit on all of them."
        )
    return text


LEARNER = Learner(fit, predict, method, needs_scale=True, explain=linear_report.coefficients)
