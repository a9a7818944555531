"""Tuned xgboost, against scikit-learn's randomized and halving searches."""

from collections.abc import Iterator

from scipy import stats
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import HalvingRandomSearchCV, RandomizedSearchCV
from xgboost import XGBClassifier

from benchmarks.timing import Row
from benchmarks.tuning import FOLDS, compared, markers, measure, ours, theirs
from biomarker_science.learning.models.xgboost import CANDIDATES, ROUND_COUNTS

# The ranges that our own candidates cover at this size.
RANGES = {
    "max_depth": stats.randint(1, 7),
    "min_child_weight": stats.loguniform(0.5, 8),
    "gamma": stats.loguniform(0.01, 3),
    "subsample": stats.uniform(0.5, 0.5),
    "colsample_bylevel": stats.uniform(0.2, 0.8),
    "learning_rate": stats.loguniform(0.03, 0.3),
}


def _booster(seed: int) -> XGBClassifier:
    return XGBClassifier(n_estimators=ROUND_COUNTS[-1], n_jobs=1, random_state=seed)


def randomized(seed: int) -> RandomizedSearchCV:
    return RandomizedSearchCV(
        _booster(seed), RANGES, n_iter=CANDIDATES, scoring="roc_auc", cv=FOLDS, random_state=seed
    )


def halving(seed: int) -> HalvingRandomSearchCV:
    return HalvingRandomSearchCV(
        *(_booster(seed), RANGES),
        n_candidates=CANDIDATES,
        resource="n_estimators",
        min_resources="exhaust",
        max_resources=ROUND_COUNTS[-1],
        scoring="roc_auc",
        cv=FOLDS,
        random_state=seed,
    )


def rows(runs: int = 15) -> Iterator[Row]:
    sides = [ours("xgboost"), theirs(randomized), theirs(halving)]
    we, by_chance, by_halving = measure(sides, markers, 317, runs)
    job, call = "Tuned xgboost, a split of 317 x 16", f"XGBClassifier(), {CANDIDATES} candidates"
    yield compared(job, f"RandomizedSearchCV({call}, cv=5)", we, by_chance, 5, runs)
    yield compared(job, f"HalvingRandomSearchCV({call}, by rounds, cv=5)", we, by_halving, 2, runs)
