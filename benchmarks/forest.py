"""A random forest of 50 to 450 trees, against scikit-learn's grid search."""

from collections.abc import Iterator

from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV

from benchmarks.timing import Row
from benchmarks.tuning import FOLDS, chromatograms, compared, markers, measure, ours, theirs
from biomarker_science.learning.models.random_forest import SIZES


def grid(seed: int) -> GridSearchCV:
    forest = RandomForestClassifier(random_state=seed)
    return GridSearchCV(forest, {"n_estimators": SIZES}, scoring="roc_auc", cv=FOLDS)


def rows(runs: int = 3) -> Iterator[Row]:
    for shape, simulate, size in ("100 x 8,400", chromatograms, 100), ("317 x 16", markers, 317):
        we, they = measure([ours("random_forest"), theirs(grid)], simulate, size, runs)
        peer = "GridSearchCV(RandomForestClassifier(), 5 sizes, cv=5)"
        yield compared(f"A tuned random forest, {shape}", peer, we, they, 10, runs)
