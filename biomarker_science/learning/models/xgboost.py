"""Stochastic gradient boosting by xgboost, tuned by successive halving over boosting rounds."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import xgboost
from scipy.special import expit

from biomarker_science.learning import splits, trees
from biomarker_science.learning.engine import area
from biomarker_science.learning.learner import Fit, Learner, Options, State

CANDIDATES = 20
# How many candidates are still in the race, and to how many rounds they are boosted.
RUNGS = ((CANDIDATES, 6), (5, 25), (2, 100))
ROUND_COUNTS = (6, 12, 25, 35, 50, 70, 100)
ROUNDS = "Boosting rounds"
# The six that are tuned, with xgboost's name for each.
PARAMETERS = {
    "Tree depth": "max_depth",
    "Least weight in a leaf": "min_child_weight",
    "Least loss reduction": "gamma",
    "Share of rows for a tree": "subsample",
    "Share of features for a level": "colsample_bylevel",
    "Learning rate": "learning_rate",
}
FIXED = {"objective": "binary:logistic", "tree_method": "exact", "nthread": 1}

Chosen = dict[str, float]


def candidates(rows: int, columns: int, rng: np.random.Generator) -> list[Chosen]:
    """A Latin hypercube, so that few candidates still cover each parameter's range."""

    def spread(low: float, high: float) -> np.ndarray:
        return low + (high - low) * (rng.permutation(CANDIDATES) + 0.5) / CANDIDATES

    def spread_by_ratio(low: float, high: float) -> np.ndarray:
        return np.exp(spread(np.log(low), np.log(high)))

    values = [
        np.floor(spread(1, 7)),
        # A row weighs a quarter at most, so that a small table could not be split at all.
        spread_by_ratio(0.5, 8) * min(1, rows / 200),
        spread_by_ratio(0.01, 3) * min(1, rows / 200),
        spread(0.5, 1),
        spread(0.2, 1) * min(1, 8 / np.sqrt(columns)),
        spread_by_ratio(0.03, 0.3),
    ]
    return [dict(zip(PARAMETERS, row, strict=True)) for row in np.transpose(values).tolist()]


def upsampled(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Every row's index, and more drawn from the smaller class until the classes are level."""
    smaller, larger = sorted((np.flatnonzero(y), np.flatnonzero(~y)), key=len)
    return np.concatenate([np.arange(len(y)), rng.choice(smaller, len(larger) - len(smaller))])


class Boosting:
    """Training rows, ready for any number of boosters."""

    def __init__(
        self, x: np.ndarray, y: np.ndarray, upsample: bool, rng: np.random.Generator
    ) -> None:
        rows = upsampled(y, rng) if upsample else np.arange(len(y))
        self.matrix = xgboost.DMatrix(trees.single(x[rows]), label=y[rows], nthread=1)
        self.prior = float(np.float32(y[rows].mean()))
        self.seed = int(rng.integers(2**31))

    def start(self, chosen: Mapping[str, float]) -> xgboost.Booster:
        settings: dict[str, Any] = {name: chosen[title] for title, name in PARAMETERS.items()}
        settings |= {"max_depth": int(settings["max_depth"]), "base_score": self.prior}
        return xgboost.Booster(FIXED | settings | {"seed": self.seed}, [self.matrix])

    def advance(self, booster: xgboost.Booster, rounds: int) -> xgboost.Booster:
        for number in range(booster.num_boosted_rounds(), rounds):
            booster.update(self.matrix, number)
        return booster


def tune(
    x: np.ndarray, y: np.ndarray, options: Options, rng: np.random.Generator, upsample: bool = False
) -> Chosen:
    """The six parameters and the rounds. Up-sampling copies rows only after the folds are cut."""
    fold = splits.tuning_folds(y, options, rng)
    held = [fold == number for number in range(fold.max() + 1)]
    parts = [Boosting(x[~out], y[~out], upsample, rng) for out in held]
    tests = [xgboost.DMatrix(trees.single(x[out]), nthread=1) for out in held]
    race = [(c, [part.start(c) for part in parts]) for c in candidates(len(y), x.shape[1], rng)]

    def margins(boosters: list[xgboost.Booster], rounds: int) -> np.ndarray:
        margin = np.empty(len(y))
        for part, booster, out, test in zip(parts, boosters, held, tests, strict=True):
            margin[out] = part.advance(booster, rounds).predict(
                test, output_margin=True, iteration_range=(0, rounds), validate_features=False
            )
        return margin

    for kept, rounds in RUNGS:
        race = sorted(race[:kept], key=lambda entry: -area(margins(entry[1], rounds), y))
    chosen, boosters = race[0]
    weight = np.where(y, 1 / y.sum(), 1 / (~y).sum()) if upsample else np.ones(len(y))
    losses = [weight @ np.logaddexp(0, (1 - 2 * y) * margins(boosters, r)) for r in ROUND_COUNTS]
    return chosen | {ROUNDS: ROUND_COUNTS[int(np.argmin(losses))]}


def as_state(booster: xgboost.Booster, prior: float) -> State:
    """Arrays, because xgboost's own loader trusts the indices in its JSON."""
    found = []
    for t in json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]:
        found.append(_tree(t))
    return trees.joined(found, booster.num_features()) | {"prior": prior}


def _tree(saved: dict[str, Any]) -> trees.Tree:
    """Pruning leaves dead nodes behind; the living ones are numbered afresh."""
    left, right, living = saved["left_children"], saved["right_children"], [0]
    for node in living:
        if left[node] != trees.LEAF:
            living += [left[node], right[node]]
    number = {node: new for new, node in enumerate(living)} | {trees.LEAF: trees.LEAF}
    # A leaf keeps its value here too.
    condition = np.array(saved["split_conditions"], np.float32)[living]
    return trees.Tree(
        left=[number[left[node]] for node in living],
        right=[number[right[node]] for node in living],
        feature=[saved["split_indices"][node] for node in living],
        # xgboost goes left below its condition, which is at most the number before it.
        threshold=np.nextafter(condition, np.float32(-np.inf)),
        value=condition,
    )


def boost(
    x: np.ndarray,
    y: np.ndarray,
    chosen: Mapping[str, float],
    rng: np.random.Generator,
    upsample: bool = False,
) -> State:
    """One model with what `tune` chose. The columns need not be those that it was tuned on."""
    part = Boosting(x, y, upsample, rng)
    return as_state(part.advance(part.start(chosen), int(chosen[ROUNDS])), part.prior)


def fit(x: np.ndarray, y: np.ndarray, options: Options, rng: np.random.Generator) -> Fit:
    chosen = tune(x, y, options, rng)
    return Fit(boost(x, y, chosen, rng), chosen)


def predict(state: State, x: np.ndarray) -> np.ndarray:
    total, prior = trees.total(state, x), state.get("prior")
    if not (isinstance(prior, float) and 0 < prior < 1):
        raise trees.damaged("the share of cases that they start from is not between 0 and 1")
    return expit(np.log(prior / (1 - prior)) + total)


def method(options: Options) -> str:
    tuning = "leave-one-out" if options["tuning"] == "loo" else f"{options['folds']}-fold"
    return (
        f"Boosted trees (xgboost, logistic loss) were tuned by {tuning} cross-validation inside "
        "each training part, over tree depth, least leaf weight, least loss reduction, share of "
        f"rows, share of features and learning rate. Of {CANDIDATES} candidates, those with the "
        "lowest out-of-fold AUC were dropped as boosting went on; the winner's number of rounds "
        f"(up to {ROUND_COUNTS[-1]}) was chosen by out-of-fold log loss."
    )


LEARNER = Learner(fit=fit, predict=predict, method=method)
