"""The four stages in order. Each sees only the rows that it is given."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from biomarker_science.learning import splits
from biomarker_science.learning.engine import area
from biomarker_science.learning.importance import REPEATS, Importance
from biomarker_science.learning.learner import Fit, Options, State
from biomarker_science.learning.models import xgboost
from biomarker_science.learning.models.four_stage.outliers import inliers
from biomarker_science.learning.models.four_stage.panel import (
    Panel,
    importances,
    markers_of,
    predict,
)

SIZES = (4, 6, 8)
REPEATS_IN_A_FOLD = 1_000
OUTLIERS, MARKERS = "Outliers removed", "Markers kept"
# An option but no setting, so that only the measure of optimism can ask for it.
PRESELECTED = "preselected"


@dataclass(frozen=True)
class Ranked:
    """Stage 3's model, and its markers by importance."""

    state: State
    importance: Importance
    markers: np.ndarray

    def top(self, size: int) -> Panel:
        return Panel(self.state["columns"], self.state["counted"]).without(self.markers[size:])


@dataclass(frozen=True)
class Selection:
    """What the stages settle on: `kept` masks the rows, and `size` is the number of markers."""

    kept: np.ndarray
    chosen: dict[str, float]
    ranked: Ranked
    size: int


def _rank(
    x: np.ndarray,
    y: np.ndarray,
    options: Options,
    chosen: Mapping[str, float],
    repeats: int,
    rng: np.random.Generator,
) -> Ranked:
    state = Panel.whole(x, options).boost(x, y, chosen, rng)
    found = importances(state, x, y, repeats, rng)
    return Ranked(state, found, found.ranked[found.ranked < markers_of(x, options)])


def _best_size(
    x: np.ndarray,
    y: np.ndarray,
    kept: np.ndarray,
    options: Options,
    chosen: Mapping[str, float],
    rng: np.random.Generator,
) -> int:
    """By AUC over folds, the smaller on a tie. Each fold ranks afresh, and tests outliers too."""
    markers, asked = markers_of(x, options), options.get("markers_kept", "auto")
    if asked != "auto":
        return markers if asked == "all" else min(int(asked), markers)
    sizes = [*(size for size in SIZES if size < markers), markers]
    if len(sizes) == 1:
        return markers
    fold = np.empty(len(y), dtype=int)
    fold[kept] = splits.stratified_folds(y[kept], options["folds"], rng)
    folds = fold[kept].max() + 1
    fold[~kept] = rng.permutation((~kept).sum()) % folds
    areas = np.zeros(len(sizes))
    for held in fold == np.arange(folds)[:, None]:
        train, outcome = x[kept & ~held], y[kept & ~held]
        ranked = _rank(train, outcome, options, chosen, REPEATS_IN_A_FOLD, rng)
        smaller = [ranked.top(size).boost(train, outcome, chosen, rng) for size in sizes[:-1]]
        areas += [area(predict(state, x[held]), y[held]) for state in [*smaller, ranked.state]]
    return sizes[int(areas.argmax())]


def select(x: np.ndarray, y: np.ndarray, options: Options, rng: np.random.Generator) -> Selection:
    counted = Panel.whole(x, options).of(x)
    kept = inliers(counted, y, rng)
    chosen = xgboost.tune(counted[kept], y[kept], options, rng, upsample=True)
    ranked = _rank(x[kept], y[kept], options, chosen, REPEATS, rng)
    return Selection(kept, chosen, ranked, _best_size(x, y, kept, options, chosen, rng))


def tuned(
    panel: Panel,
    x: np.ndarray,
    y: np.ndarray,
    options: Options,
    rng: np.random.Generator,
    upsample: bool = False,
) -> Fit:
    chosen = xgboost.tune(panel.of(x), y, options, rng, upsample)
    return Fit(panel.boost(x, y, chosen, rng, upsample), chosen)


def fit(x: np.ndarray, y: np.ndarray, options: Options, rng: np.random.Generator) -> Fit:
    if options.get(PRESELECTED):
        return tuned(Panel.whole(x, options), x, y, options, rng, upsample=True)
    found = select(x, y, options, rng)
    state = found.ranked.top(found.size).boost(x[found.kept], y[found.kept], found.chosen, rng)
    return Fit(
        state | {"importance": dict(vars(found.ranked.importance))},
        {OUTLIERS: int((~found.kept).sum()), MARKERS: found.size, **found.chosen},
    )


def variants(
    x: np.ndarray, y: np.ndarray, options: Options, rng: np.random.Generator, test: np.ndarray
) -> dict[str, np.ndarray]:
    """Each stage with those before it. All take one tuning, so that only the stage differs."""
    if options.get(PRESELECTED):
        return {}
    whole = Panel.whole(x, options)
    first = tuned(whole, x, y, options, rng)
    counted, chosen = first.state, first.chosen
    uncounted = Panel(whole.columns, whole.counted[:0])
    models = {
        "Boosting alone": uncounted.boost(x, y, chosen, rng, False)
        if len(whole.counted)
        else counted,
        "1. With the count of positive markers": counted,
    }
    kept = inliers(whole.of(x), y, rng)
    x, y = x[kept], y[kept]
    models["2. Without outliers"] = whole.boost(x, y, chosen, rng, upsample=False)
    ranked = _rank(x, y, options, chosen, REPEATS, rng)
    models["3. With the smaller class up-sampled"] = ranked.state
    for size in SIZES:
        if size < len(ranked.markers):
            models[f"4. With the top {size} markers"] = ranked.top(size).boost(x, y, chosen, rng)
    return {name: predict(state, test) for name, state in models.items()}
