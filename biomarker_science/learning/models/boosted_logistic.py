"""Real AdaBoost with a one-feature logistic model a round (see docs/methods.md).

The state has, for each round kept, the column (`peaks`) and the `intercepts` and `slopes` of its
term of the score; and the cross-validation `errors` of every round tried.
"""

import numpy as np

from biomarker_science.learning import splits
from biomarker_science.learning.learner import Fit, Learner, Options, State
from biomarker_science.learning.models import boosted_logistic_report
from biomarker_science.learning.models.boosted_logistic_search import Search

FOLDS = 10
# The log of the least weight beside the greatest, so that neither class ever weighs nothing.
LIGHTEST = -25.0


def boost(
    x: np.ndarray, y: np.ndarray, trains: np.ndarray, rounds: int
) -> tuple[State, np.ndarray]:
    """One model for each mask in `trains`, side by side.

    Returns their terms, as arrays of rounds by models; and whether each model calls each row
    wrongly after each round.
    """
    search, sign = Search(x, y), np.where(y, 1, -1)
    scores, terms, wrong = np.zeros(trains.shape), [], []
    for _ in range(rounds):
        loss = np.where(trains, -sign * scores, -np.inf)
        weights = trains * np.exp((loss - loss.max(axis=1, keepdims=True)).clip(LIGHTEST))
        peak, intercept, slope = search.best(weights / weights.sum(axis=1, keepdims=True))
        scores += (intercept[:, None] + slope[:, None] * search.z.T[peak]) / 2
        slope = slope / search.spread[peak]
        terms.append((peak, (intercept - slope * search.centre[peak]) / 2, slope / 2))
        wrong.append((scores > 0) != y)
    peaks, intercepts, slopes = map(np.array, zip(*terms, strict=True))
    return {"peaks": peaks, "intercepts": intercepts, "slopes": slopes}, np.array(wrong)


def fit(x: np.ndarray, y: np.ndarray, options: Options, rng: np.random.Generator) -> Fit:
    fold = splits.stratified_folds(y, FOLDS, rng)
    # The last model leaves nobody out.
    out = fold == np.arange(fold.max() + 2)[:, None]
    terms, wrong = boost(x, y, ~out, options["most_rounds"])
    errors = ((wrong & out)[:, :-1].sum(axis=2) / out[:-1].sum(axis=1)).mean(axis=1)
    rounds = int(errors.round(12).argmin()) + 1
    state = {name: values[:rounds, -1].copy() for name, values in terms.items()}
    return Fit(state | {"errors": errors}, {"Rounds": rounds}, entered(state))


def entered(state: State) -> list[int]:
    """The columns that move the score, in order of first entry."""
    moves = np.asarray(state["slopes"]) != 0
    return list(dict.fromkeys(np.asarray(state["peaks"])[moves].tolist()))


def predict(state: State, x: np.ndarray) -> np.ndarray:
    return (x[:, state["peaks"]] * state["slopes"]).sum(axis=1) + np.sum(state["intercepts"])


def method(options: Options) -> str:
    return (
        "Boosted logistic regression was Real AdaBoost: each round added half the log odds of the "
        "best weighted logistic model of one feature. The number of rounds, up to "
        f"{options['most_rounds']}, was the lowest with the least mean error in {FOLDS}-fold "
        "cross-validation within the training part, with folds balanced by class and no more of "
        "them than the smaller class had members. A positive score called a case."
    )


LEARNER = Learner(
    fit,
    predict,
    method,
    threshold=0.0,
    is_probability=False,
    explain=boosted_logistic_report.explain,
)
