"""Stochastic gradient boosting by xgboost, tuned by successive halving over boosting rounds."""

import heapq
import json
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import xgboost
from scipy.special import expit

from biomarker_science.learning import splits, tree_report, trees
from biomarker_science.learning.engine import area
from biomarker_science.learning.learner import Fit, Learner, Options, State
from biomarker_science.refusal import Refusal

CANDIDATES = 20
# To how many rounds the candidates are boosted, and how many of them then stay in the race.
RUNGS = ((6, 5), (25, 2), (50, 1))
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
# A table is screened down to as many features as it has rows, but to no fewer than this.
FEWEST_SCREENED = 200
# Every fold's rows are held at once; a booster weighs about as much as this many columns.
MOST_LOO_VALUES, BOOSTER_COLUMNS = 20_000_000, 20

Chosen = dict[str, float]


def candidates(rows: int, rng: np.random.Generator) -> list[Chosen]:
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
        spread(0.2, 1),
        spread_by_ratio(0.03, 0.3),
    ]
    return [dict(zip(PARAMETERS, row, strict=True)) for row in np.transpose(values).tolist()]


def upsampled(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Every row's index, and more drawn from the smaller class until the classes are level."""
    smaller, larger = sorted((np.flatnonzero(y), np.flatnonzero(~y)), key=len)
    return np.concatenate([np.arange(len(y)), rng.choice(smaller, len(larger) - len(smaller))])


def screened(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The columns to boost on: of a wide table, those whose best single split gains most."""
    rows, kept = len(y), max(len(y), FEWEST_SCREENED)
    if x.shape[1] <= kept:
        return np.arange(x.shape[1])
    columns = np.ascontiguousarray(x.T)
    excess = (y - y.mean())[columns.argsort()].cumsum(axis=1)[:, :-1]
    ordered, below = np.sort(columns), np.arange(1, rows)
    gain = excess**2 / (below * (rows - below)) * (ordered[:, 1:] > ordered[:, :-1])
    # Rounded, so that ties do not turn on the order in which equal values were summed.
    return np.sort(np.argsort(-gain.max(axis=1).round(10), kind="stable")[:kept])


class Boosting:
    """Training rows, ready for any number of boosters."""

    def __init__(
        self, x: np.ndarray, y: np.ndarray, upsample: bool, rng: np.random.Generator
    ) -> None:
        rows = upsampled(y, rng) if upsample else np.arange(len(y))
        self.width, self.columns = x.shape[1], screened(x, y)
        self.matrix = self.as_matrix(x[rows], y[rows])
        self.prior = float(np.float32(y[rows].mean()))
        self.seed = int(rng.integers(2**31))

    def as_matrix(self, x: np.ndarray, y: np.ndarray | None = None) -> xgboost.DMatrix:
        return xgboost.DMatrix(trees.single(x[:, self.columns]), label=y, nthread=1)

    def start(self, chosen: Mapping[str, float]) -> xgboost.Booster:
        settings: dict[str, Any] = {name: chosen[title] for title, name in PARAMETERS.items()}
        settings |= {"max_depth": int(settings["max_depth"]), "base_score": self.prior}
        return xgboost.Booster(FIXED | settings | {"seed": self.seed}, [self.matrix])

    def advance(self, booster: xgboost.Booster, rounds: int) -> xgboost.Booster:
        for number in range(booster.num_boosted_rounds(), rounds):
            booster.update(self.matrix, number)
        return booster

    def as_state(self, booster: xgboost.Booster) -> State:
        """Arrays, which can be checked before they are walked."""
        model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
        found = [_tree(saved, self.columns) for saved in model["trees"]]
        return trees.joined(found, self.width) | {"prior": self.prior}


def _require_room_for_loo(rows: int, columns: int) -> None:
    held = min(columns, max(rows, FEWEST_SCREENED)) + BOOSTER_COLUMNS
    if rows**2 * held > MOST_LOO_VALUES:
        raise Refusal(
            f"Leave-one-out tuning of boosted trees on {rows:,} training participants and "
            f"{columns:,} features would take too much memory. Choose k-fold.",
            field="tuning",
        )


def tune(
    x: np.ndarray, y: np.ndarray, options: Options, rng: np.random.Generator, upsample: bool = False
) -> Chosen:
    """The six parameters and the rounds. Up-sampling copies rows only after the folds are cut."""
    if options["tuning"] == "loo":
        _require_room_for_loo(*x.shape)
    fold = splits.tuning_folds(y, options, rng)
    held = [fold == number for number in range(fold.max() + 1)]
    parts = [Boosting(x[~out], y[~out], upsample, rng) for out in held]
    tests = [part.as_matrix(x[out]) for part, out in zip(parts, held, strict=True)]

    def margins(boosters: list[xgboost.Booster], rounds: int) -> np.ndarray:
        margin = np.empty(len(y))
        for part, booster, out, test in zip(parts, boosters, held, tests, strict=True):
            margin[out] = part.advance(booster, rounds).predict(
                test, output_margin=True, iteration_range=(0, rounds), validate_features=False
            )
        return margin

    # Started one by one, so that only the leaders' boosters are in memory.
    race: Iterable[tuple[Chosen, list[xgboost.Booster]]] = (
        (candidate, [part.start(candidate) for part in parts])
        for candidate in candidates(len(y), rng)
    )
    for rounds, kept in RUNGS:
        race = heapq.nlargest(kept, race, key=lambda entry: area(margins(entry[1], rounds), y))
    [(chosen, boosters)] = race
    weight = np.where(y, 1 / y.sum(), 1 / (~y).sum()) if upsample else np.ones(len(y))
    losses = [weight @ np.logaddexp(0, (1 - 2 * y) * margins(boosters, r)) for r in ROUND_COUNTS]
    return chosen | {ROUNDS: ROUND_COUNTS[int(np.argmin(losses))]}


def _tree(saved: dict[str, Any], columns: np.ndarray) -> trees.Tree:
    """Pruning leaves dead nodes behind; the living ones are numbered afresh."""
    left, right, living = saved["left_children"], saved["right_children"], [0]
    for node in living:
        if left[node] != trees.LEAF:
            living += [left[node], right[node]]
    number = {node: new for new, node in enumerate(living)} | {trees.LEAF: trees.LEAF}
    is_leaf = np.take(left, living) == trees.LEAF
    # A leaf keeps its value here too.
    condition = np.array(saved["split_conditions"], np.float32)[living]
    return trees.Tree(
        left=[number[left[node]] for node in living],
        right=[number[right[node]] for node in living],
        feature=columns[np.where(is_leaf, 0, np.take(saved["split_indices"], living))],
        # xgboost goes left below its condition, which is at most the number before it.
        threshold=np.nextafter(condition, np.float32(-np.inf)),
        value=condition,
        gain=np.take(saved["loss_changes"], living),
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
    return part.as_state(part.advance(part.start(chosen), int(chosen[ROUNDS])))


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
        f"(up to {ROUND_COUNTS[-1]}) was chosen by out-of-fold log loss. Where there were more "
        f"features than training participants, and more than {FEWEST_SCREENED}, each fit and fold "
        "kept only that many, by the gain of their best single split."
    )


explain = partial(tree_report.explain, "the boosted trees", "fall in training loss")
LEARNER = Learner(fit=fit, predict=predict, method=method, explain=explain)
