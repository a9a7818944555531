"""Whether a risk model does differently from one site to the next. A row is one participant."""

from collections.abc import Sequence

import numpy as np

from biomarker_science.stats import logistic, roc
from biomarker_science.stats.heterogeneity import FEWEST, q_test
from biomarker_science.stats.logistic import Fit, NoFit, Test

TOO_FEW = f"It takes two sites that each have {FEWEST} cases and {FEWEST} controls."


def is_testable(case: np.ndarray) -> bool:
    return bool(min(case.sum(), (~case).sum()) >= FEWEST)


def discrimination(score: np.ndarray, case: np.ndarray, sites: Sequence[np.ndarray]) -> Test:
    """Cochran's Q of the sites' AUCs. `sites` holds the row numbers of each."""
    if len(sites) < 2:
        return Test(why=TOO_FEW)
    places = [(roc.placements(score[rows], case[rows]), case[rows]) for rows in sites]
    sides = [[place[is_case == side] for place, is_case in places] for side in (True, False)]
    return Test(df=len(sites) - 1, p=q_test(sides))


def _with_intercepts(odds: np.ndarray, case: np.ndarray, sites: Sequence[np.ndarray]) -> Fit:
    rows = np.concatenate(sites)
    member = np.repeat(np.eye(len(sites)), list(map(len, sites)), axis=0)
    return logistic.fit(np.column_stack([odds[rows], member[:, 1:]]), case[rows])


def intercepts(odds: np.ndarray, case: np.ndarray, sites: Sequence[np.ndarray]) -> Test:
    """An intercept for each site against one for all, with a common slope."""
    if len(sites) < 2:
        return Test(why=TOO_FEW)
    rows = np.concatenate(sites)
    try:
        common = logistic.fit(odds[rows, None], case[rows])
        return logistic.likelihood_ratio(common, _with_intercepts(odds, case, sites))
    except NoFit as why:
        return Test(why=str(why))


def slopes(odds: np.ndarray, case: np.ndarray, sites: Sequence[np.ndarray]) -> Test:
    """A slope for each site against one for all, with an intercept for each."""
    if len(sites) < 2:
        return Test(why=f"{TOO_FEW} Each also needs a slope of its own.")
    try:
        own = [logistic.fit(odds[rows, None], case[rows]) for rows in sites]
        common = _with_intercepts(odds, case, sites)
    except NoFit as why:
        return Test(why=str(why))
    apart = Fit(
        np.concatenate([one.coefficients for one in own]),
        np.concatenate([one.odds for one in own]),
        sum(one.likelihood for one in own),
    )
    return logistic.likelihood_ratio(common, apart)
