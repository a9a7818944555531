"""The GC-MS study's whole protocol through a running portal, on simulated data of its size."""

import time
from collections.abc import Iterator

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.served import chromatograms, new_token, served
from benchmarks.timing import Row
from biomarker_science.learning import splits

PEOPLE, CASES, POINTS = 143, 59, 8400
SPLITS, PERMUTATIONS, COMPONENTS = 150, 300, 20
SEED, WORKERS, MOST_BYTES = 1, 2, 10**9


def _scores(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """A column for each number of components, all read off one fit."""
    model = PLSRegression(COMPONENTS, scale=False).fit(x, y)
    return y.mean() + (model.transform(new) * model.y_loadings_).cumsum(axis=1)


def _peer(x: np.ndarray, y: np.ndarray, test: np.ndarray) -> float:
    train, known = x[~test], y[~test].astype(float)
    left_out = np.vstack(
        [_scores(train[~one], known[~one], train[one]) for one in np.eye(len(known), dtype=bool)]
    )
    best = np.square(left_out - known[:, None]).sum(axis=0).argmin()
    return roc_auc_score(y[test], _scores(train, known, x[test])[:, best])


def rows(fraction: float = 1) -> Iterator[Row]:
    """A fraction is of the permutations."""
    x, y = chromatograms(PEOPLE, CASES, POINTS)
    permutations = round(PERMUTATIONS * fraction)
    with served(WORKERS, new_token()) as portal:
        began = time.perf_counter()
        made = portal.take_in(x, y)
        stored = time.perf_counter()
        portal.wait()
        reported = time.perf_counter()
        ours, report = portal.classify(
            made,
            model=["pls_da"],
            tuning="loo",
            splits=SPLITS,
            permutations=permutations,
            seed=SEED,
        )

    with threadpool_limits(1):
        start = time.process_time()
        auc = _peer(x, y, splits.test_part(y, 0.3, SEED, labelling=0, split=0))
        one_split = time.process_time() - start
    assert abs(auc - report["artifacts"]["models"]["pls_da"]["auc"][0]) < 1e-9
    fits, summary = SPLITS * (1 + permutations), report["summary"]
    peak = portal.peaks["analyses"]
    yield Row(
        f"PLS-DA, leave-one-out, {PEOPLE} x {POINTS:,}, {SPLITS} splits x {1 + permutations} "
        f"labellings, through the portal on {WORKERS} workers",
        "scikit-learn's PLSRegression(20, scale=False) on one core, extrapolated",
        ours,
        one_split * fits,
        faster=800,
        also=peak < MOST_BYTES,
        note=f"The peer ran 1 split of {fits:,} in {one_split:.1f} s, to the same AUC; on "
        f"{WORKERS} cores the ratio would be {one_split * fits / WORKERS / ours:,.0f}x. Peak "
        f"memory of a worker {peak / 1e6:,.0f} MB (goal: under 1 GB). Beforehand, "
        f"{stored - began:.0f} s to store the table and {reported - stored:.0f} s for its standard "
        f"report. Mean AUC {summary['auc']:.3f}, p {summary['permutation_p']}.",
    )
