"""A logistic model of a few features, with the whole search for them inside its fit."""

import numpy as np
from scipy.special import expit

from biomarker_science.learning.engine import Evaluation, People
from biomarker_science.learning.learner import Fit, Learner, Options, State
from biomarker_science.learning.models import linear, linear_report
from biomarker_science.learning.signature.judging import Signature
from biomarker_science.learning.signature.options import ALPHA, EVENTS_PER_VARIABLE, Plan
from biomarker_science.learning.signature.search import search
from biomarker_science.report import Figure, Table

PENALIZED = (
    "penalized maximum likelihood, with a ridge penalty on standardized predictors that was chosen "
    "by corrected AIC among {count} values from 0 to {top:,g} (Harrell, 2015)"
)
COMBINED = (
    "The candidates were standardized, turned so that cases were higher, and summed with weights "
    "that maximized the AUC on a grid, {how} (after Yan et al., 2015). The sum was made a "
    "probability by a logistic fit, using {penalized}."
)
METHODS = {
    "all_subsets": "Every subset of the candidates was fitted as a logistic regression by "
    "{penalized}. A subset passed the filter if it had more than {events} events per variable "
    "(counting the smaller class), an apparent AUC above 0.5 at p < {alpha} (two-sided "
    "Mann-Whitney test) and finite shrinkage (a penalty under the largest). The signature was the "
    "passing subset with the best corrected AIC. Where none passed, it was the best with enough "
    "events, or else the best of all.",
    "r_square": "A logistic regression of all candidates was fitted by {penalized}. Its log odds "
    "were then regressed on the predictors by least squares, and the predictor that cost the least "
    "R-square was removed in turn, while R-square stayed at {r_square:g} or more (after Moons et "
    "al., 2004). The least-squares coefficients, which inherit the shrinkage, were the signature.",
    "backward": "A logistic regression of all candidates was fitted by {penalized}. The predictor "
    "whose removal left the best corrected AIC was removed in turn, with the penalty chosen anew, "
    "until any removal would worsen it or one predictor was left.",
    "pairwise": COMBINED.replace("{how}", "each in a pair with the best single marker"),
    "stepwise": COMBINED.replace("{how}", "each added in turn to the sum of the better ones"),
    "fixed": "The predictors were fixed in advance, and a logistic regression of them was fitted "
    "by {penalized}.",
}


def fit_of(signature: Signature) -> Fit:
    state = {
        "columns": np.array(signature.columns, dtype=np.int64),
        "coefficients": np.array(signature.coefficients, dtype=float),
        "intercept": signature.intercept,
    }
    chosen = {
        "Penalty": signature.penalty,
        "Features kept": len(signature.columns),
        "Passed the filter": int(signature.passes),
    }
    return Fit(state, chosen, signature.columns)


def fit(x: np.ndarray, y: np.ndarray, options: Options, rng: np.random.Generator) -> Fit:
    return fit_of(search(x, y, options).best)


def predict(state: State, x: np.ndarray) -> np.ndarray:
    return expit(linear.score(state, x[:, np.asarray(state["columns"], dtype=int)]))


def method(options: Options) -> str:
    plan = Plan.of(options)
    grid = {0, *plan.penalties}
    penalized = PENALIZED.format(count=len(grid), top=max(grid))
    text = METHODS[plan.search].format(
        penalized=penalized if max(grid) else "maximum likelihood with no penalty",
        events=EVENTS_PER_VARIABLE,
        alpha=ALPHA,
        r_square=plan.r_square,
    )
    if plan.search == "fixed":
        return text
    sentences = [
        f"Features were screened down to at most {plan.candidates} candidates, those whose own AUC "
        "was farthest from 0.5.",
        text,
    ]
    if plan.largest:
        sentences.append(f"Whatever the search, at most {plan.largest} of them could stay.")
    if plan.always:
        sentences.append("The predictors that were named in advance were in every model.")
    return " ".join([*sentences, "Screening and search were repeated in every training part."])


def explain(
    people: People, evaluation: Evaluation, fit: Fit, options: Options
) -> list[Figure | Table]:
    spread_out = np.zeros(len(people.features))
    spread_out[fit.state["columns"]] = fit.state["coefficients"]
    whole = fit._replace(state={"coefficients": spread_out})
    return linear_report.coefficients(people, evaluation, whole, options)


LEARNER = Learner(fit, predict, method, explain=explain)
