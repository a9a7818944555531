"""PLS-DA against ikpls, and the linear SVM against scikit-learn, tuned by leave-one-out.

Both sides are timed in CPU time on one core, on simulated chromatograms.
"""

import contextlib
import io
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from ikpls.fast_cross_validation.numpy import PLS
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.timing import Row, typical
from benchmarks.tuning import chromatograms
from biomarker_science.learning import engine
from biomarker_science.learning.design import Design
from biomarker_science.learning.models import linear, pls_da, svm
from biomarker_science.learning.models.pls_components import components
from biomarker_science.local_executor import LocalExecutor

PEOPLE, ROWS = 143, 100
LOO = {"tuning": "loo", "folds": 5, "scale": "auto"}
PROTOCOL_FITS = 150 * 301


def _cpu(*sides: Callable[[], object], runs: int) -> list[float]:
    """The sides take turns."""
    times = np.empty((runs + 1, len(sides)))
    for run, side in np.ndindex(times.shape):
        start = time.process_time()
        sides[side]()
        times[run, side] = time.process_time() - start
    return [typical(column.tolist()) for column in times.T]


def _rotated(x: np.ndarray) -> np.ndarray:
    left, sizes, _ = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    return left * sizes


def _ikpls(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Its second algorithm, which is the faster one here."""
    with contextlib.redirect_stdout(io.StringIO()):
        found = PLS(algorithm=2, scale_X=False, scale_Y=False).cross_validate(
            x, y * 1.0, 20, range(len(y)), lambda _, predicted: predicted, n_jobs=1, verbose=0
        )
    return np.array([found[row].ravel() for row in range(len(y))])


def _pls_da(rng: np.random.Generator) -> Iterator[Row]:
    everyone, outcomes = chromatograms(PEOPLE, rng)
    x, y = everyone[:ROWS], outcomes[:ROWS]
    turned = _rotated(x)
    found = components(linear.narrowed(linear.centred(x)[0])[0], y, np.arange(ROWS), 20)
    if (gap := np.abs(found.held_out - _ikpls(turned, y)).max()) > 1e-9:
        raise AssertionError(f"ikpls's predictions differ by {gap}")
    people = engine.People(everyone, outcomes, np.zeros(PEOPLE, int), [""] * x.shape[1])
    design = Design(splits=150, permutations=4, test_share=0.3, seed=1)
    ours, raw, peer, svd = _cpu(
        partial(pls_da.fit, turned, y, LOO, rng),
        partial(pls_da.fit, x, y, LOO, rng),
        partial(_ikpls, turned, y),
        partial(_rotated, x),
        runs=11,
    )
    (whole,) = _cpu(
        lambda: engine.evaluate("pls_da", people, design, LOO, LocalExecutor(1, workers=1)), runs=2
    )
    each = whole / design.fits(1)
    job, call = "PLS-DA, 20 components, 100 x 8,400", "ikpls's cross_validate"
    note = f"The held-out predictions agree to {gap:.0e}."
    yield Row(f"{job}: both on SVD-rotated rows", call, ours, peer, faster=30, note=note)
    note = (
        f"The mean of {design.fits(1)} fits, with rotation, splitting and scoring, which the peer "
        f"is spared. {PROTOCOL_FITS:,} would take {each * PROTOCOL_FITS:.0f} s on one core."
    )
    yield Row(f"{job}: one fit through the engine", call, each, peer, faster=30, note=note)
    yield Row(f"{job}: a lone fit from the raw rows", f"SVD and {call}", raw, svd + peer, faster=30)


def _svm(job: str, x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Row:
    x = x - x.mean(axis=0)
    search = GridSearchCV(SVC(kernel="precomputed"), {"C": svm.COSTS}, cv=LeaveOneOut())
    fits: list[Any] = []
    ours, peer = _cpu(
        lambda: fits.append(svm.fit(x, y, LOO, rng)), lambda: search.fit(x @ x.T, y), runs=1
    )
    gap = np.abs(linear.score(fits[0].state, x) - search.decision_function(x @ x.T)).max()
    # libsvm stops when margins are right to about 0.001.
    if fits[0].chosen["Cost"] != search.best_params_["C"] or gap > 0.02:
        raise AssertionError(f"{fits[0].chosen} against {search.best_params_}; scores by {gap}")
    call = 'GridSearchCV(SVC(kernel="precomputed"), cv=LeaveOneOut())'
    note = f"Both chose the same cost, and the scores agree to {gap:.0e}."
    return Row(f"Linear SVM, 5 costs, {job}", call, ours, peer, faster=5, note=note)


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    with threadpool_limits(1):
        yield from _pls_da(rng)
        x, y = chromatograms(ROWS, rng)
        yield _svm("100 x 8,400", x, y, rng)
        yield _svm("100 x 16, where the classes overlap", x[:, 195:675:30], y, rng)
