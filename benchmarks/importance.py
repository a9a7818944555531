"""Permutation importance of 15 simulated binary markers, against scikit-learn's.

Both sides shuffle the markers of one booster, whose count of positive markers follows. The times
are CPU time on one core, from the fitted model to the mean rise in RMSE.
"""

import time
from collections.abc import Iterator

import numpy as np
from sklearn.inspection import permutation_importance
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits
from xgboost import XGBRegressor

from benchmarks.timing import Row, typical
from benchmarks.tuning import markers
from biomarker_science.learning.importance import REPEATS
from biomarker_science.learning.models import xgboost
from biomarker_science.learning.models.four_stage import panel

PEER_REPEATS, RUNS, TREES = 200, 6, 100
CHOSEN = dict(zip(xgboost.PARAMETERS, [4, 1, 0, 0.8, 0.8, 0.1], strict=True))


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    counted, y = markers(317, rng)
    x = counted[:, :-1]
    whole, training = panel.Panel.whole(x, {}), xgboost.Boosting(counted, y, False, rng)
    booster = training.advance(training.start(CHOSEN), TREES)
    state = vars(whole) | {"booster": training.as_state(booster)}
    wrapped = XGBRegressor(n_jobs=1)
    wrapped.load_model(booster.save_raw("json"))
    model = make_pipeline(FunctionTransformer(whole.of), wrapped)

    with threadpool_limits(1):
        times = []
        for _ in range(RUNS):
            start = time.process_time()
            ours = panel.importances(state, x, y, REPEATS, rng)
            times.append(time.process_time() - start)
        start = time.process_time()
        theirs = permutation_importance(
            model,
            x,
            y,
            scoring="neg_root_mean_squared_error",
            n_repeats=PEER_REPEATS,
            random_state=1,
        )
        peer = (time.process_time() - start) * REPEATS / PEER_REPEATS

    error = theirs.importances_std * np.sqrt(1 / PEER_REPEATS + 1 / REPEATS)
    apart = float(np.max(np.abs(ours.rise - theirs.importances_mean) / error))
    yield Row(
        f"Permutation importance, {REPEATS:,} repeats, 317 x 15 binary markers",
        "sklearn.inspection.permutation_importance on XGBRegressor (binary:logistic)",
        ours=typical(times),
        theirs=peer,
        faster=200,
        note=f"The peer's time is extrapolated from {PEER_REPEATS} repeats. On their different "
        f"shuffles the answers differ by {apart:.1f} standard errors at most (4 are allowed).",
        also=apart < 4 and set(ours.repeats) == {REPEATS},
    )
