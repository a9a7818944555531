"""A one-class SVM for each class and boosted trees, combined by an elastic net."""

from collections.abc import Mapping

import numpy as np
from scipy.special import logit

from biomarker_science.learning import preparing, splits
from biomarker_science.learning.engine import Evaluation, People, area, is_scaled
from biomarker_science.learning.learner import Fit, Learner, Options, State
from biomarker_science.learning.models import elastic_net, linear, one_class, xgboost
from biomarker_science.learning.models.four_stage import panel
from biomarker_science.report import Column, Figure, Table

MEMBERS = ("Like the cases (one-class SVM)", "Like the controls (one-class SVM)", "Boosted trees")
SUREST = 1e-9


def _members(
    x: np.ndarray,
    y: np.ndarray,
    options: Options,
    chosen: Mapping[str, float],
    rng: np.random.Generator,
) -> State:
    # Scaled here and not by the engine, since the marker count needs the 0/1 calls as they are.
    scaling = preparing.fit(x, options["scale"] == "sd")
    scaled = preparing.apply(scaling, x)
    gamma = one_class.width_for(scaled)
    return {
        "scaling": scaling,
        "svms": [one_class.fit(scaled[side], gamma) for side in (y, ~y)],
        "boosted": panel.Panel.whole(x, options).boost(x, y, chosen, rng, upsample=False),
    }


def _scores(members: State, x: np.ndarray) -> np.ndarray:
    scaled = preparing.apply(members["scaling"], x)
    boosted = logit(np.clip(panel.predict(members["boosted"], x), SUREST, 1 - SUREST))
    return np.column_stack([*(one_class.score(svm, scaled) for svm in members["svms"]), boosted])


def fit(x: np.ndarray, y: np.ndarray, options: Options, rng: np.random.Generator) -> Fit:
    # Settled once, so that a fold with fewer rows than features is scaled like the whole.
    scale = "sd" if is_scaled(elastic_net.LEARNER, options, x.shape) else "none"
    options = {**options, "scale": scale}
    chosen = xgboost.tune(panel.Panel.whole(x, options).of(x), y, options, rng)
    fold = splits.stratified_folds(y, options["folds"], rng)
    unseen = np.empty((len(y), len(MEMBERS)))
    for held in fold == np.arange(fold.max() + 1)[:, None]:
        unseen[held] = _scores(_members(x[~held], y[~held], options, chosen, rng), x[held])
    scaling = preparing.fit(unseen, True)
    combined = elastic_net.fit(preparing.apply(scaling, unseen), y, options, rng)
    state = {
        "members": _members(x, y, options, chosen, rng),
        "scaling": scaling,
        "combiner": combined.state,
        "areas": np.array([area(score, y) for score in unseen.T]),
    }
    return Fit(state, chosen | {name: combined.chosen[name] for name in ("Penalty", "Lasso share")})


def predict(state: State, x: np.ndarray) -> np.ndarray:
    scores = preparing.apply(state["scaling"], _scores(state["members"], x))
    return elastic_net.predict(state["combiner"], scores)


def explain(
    people: People, evaluation: Evaluation, fit: Fit, options: Options
) -> list[Figure | Table]:
    origin, *steps = linear.score(fit.state["combiner"], np.eye(len(MEMBERS) + 1, len(MEMBERS), -1))
    table = Table(
        title="What the stack combines",
        note="From one more fit on everyone. A weight is the change in the log odds of a case for "
        "one SD of that score; 0 leaves the member out. The AUCs are of the scores that the "
        "weights were fitted on, and are not the model's performance. Under 0.5, a score is "
        "higher in controls.",
        columns=[
            Column(title="Member"),
            *(Column(title=title, format="decimal") for title in ("Weight", "Out-of-fold AUC")),
        ],
        rows=list(zip(MEMBERS, np.subtract(steps, origin), fit.state["areas"], strict=True)),
    )
    return [table]


def method(options: Options) -> str:
    scaled = {
        "auto": "scaled to unit SD unless they outnumbered the participants",
        "sd": "scaled to unit SD",
        "none": "not scaled",
    }[options["scale"]]
    return (
        f"The stack had three members: a one-class radial SVM for each class (nu {one_class.NU}, "
        f"gamma one over the total variance, features {scaled}), and boosted trees on the features "
        "and the count of positive 0/1 markers. A tuned elastic net combined their standardized "
        f"out-of-fold scores, from {options['folds']} folds of the training part; the members were "
        f"then refitted on all of that part. {xgboost.method(options)}"
    )


LEARNER = Learner(fit=fit, predict=predict, method=method, explain=explain)
