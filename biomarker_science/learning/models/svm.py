"""A linear support vector machine, whose cost is tuned."""

import numpy as np

from biomarker_science.learning import splits
from biomarker_science.learning.learner import Fit, Learner, Options
from biomarker_science.learning.models import linear, linear_report
from biomarker_science.learning.models.svm_solver import Problem, Solution

COSTS = (0.5, 1.0, 2.0, 4.0, 8.0)
# A cost has the features' units. Beyond these total variances the five would all fit nothing,
# or all be infinite to within rounding.
LEAST_VARIANCE, MOST_VARIANCE = 1.0, 1e6


def tuning_errors(
    problem: Problem, fold: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, list[Solution]]:
    """For each cost, which rows the fit without their fold calls wrongly; and the fit on all."""
    whole = [problem.solved(costs[0])]
    for cost in costs[1:]:
        whole.append(problem.solved(cost, whole[-1]))
    wrong = np.array([problem.is_wrong(solution) for solution in whole])
    doubtful = np.ones((len(costs), fold.max() + 1), dtype=bool)
    if doubtful.shape == wrong.shape:
        # Left out alone, a row that is already wrong stays wrong, and one that bears no weight
        # changes nothing.
        doubtful[:, fold] = ~wrong & [problem.supports(solution) for solution in whole]
    for number in np.flatnonzero(doubtful.any(axis=0)):
        out, last = np.flatnonzero(fold == number), None
        for level in np.flatnonzero(doubtful[:, number]):
            if last is None or last.is_limited:
                last = problem.solved_without(out, whole[level])
                missed = problem.is_wrong(last, out)
            wrong[level, out] = missed
    return wrong, whole


def fit(x: np.ndarray, y: np.ndarray, options: Options, rng: np.random.Generator) -> Fit:
    centred, centre = linear.centred(x)
    rows, widened = linear.narrowed(centred)
    variance = np.square(rows).sum() / len(y) or 1.0
    costs = np.multiply(COSTS, np.clip(variance, LEAST_VARIANCE, MOST_VARIANCE))
    problem = Problem(rows / np.sqrt(variance), y)
    wrong, whole = tuning_errors(problem, splits.tuning_folds(y, options, rng), costs)
    best = int(wrong.sum(axis=1).argmin())
    weights, intercept = problem.boundary(whole[best])
    state = linear.state_of(widened(weights) / np.sqrt(variance), intercept, centre)
    return Fit(state, {"Cost": COSTS[best]})


def method(options: Options) -> str:
    return (
        "The support vector machine had a linear kernel. Its cost (0.5, 1, 2, 4 or 8) was the "
        f"lowest with the fewest wrong calls in {linear.tuning_words(options)} within the training "
        "part. Features whose total variance lay outside 1 to 1,000,000 were first brought into "
        "that range by one common factor."
    )


LEARNER = Learner(
    fit,
    linear.score,
    method,
    threshold=0.0,
    is_probability=False,
    is_linear=True,
    needs_scale=True,
    explain=linear_report.coefficients,
)
