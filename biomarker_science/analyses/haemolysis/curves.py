"""Each haemolysis index against the known percentages."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from biomarker_science.analyses.haemolysis.series import Series
from biomarker_science.qpcr.haemolysis import Curve, Index

PREFERRED: tuple[Index, ...] = ("hs_score", "harboe", "a414", "h_ratio", "mir_difference")
FEWEST_LEVELS = 4
BENT_BELOW = 0.01


@dataclass(frozen=True)
class Fit:
    """`why` says why there is no `curve`, or what is wrong with it."""

    index: Index
    percent: np.ndarray
    values: np.ndarray
    curve: Curve | None = None
    r_squared: float | None = None
    why: str = ""


def fit_all(series: Series, confidence: float) -> list[Fit]:
    return [
        _fit(index, series.percent, series.indexes[index], confidence)
        for index in PREFERRED
        if index in series.indexes
    ]


def _fit(index: Index, percent: pd.Series, values: pd.Series, confidence: float) -> Fit:
    """Absorbance follows the percentage (Beer-Lambert); a Cq follows its logarithm."""
    scale: Literal["linear", "log"] = "log" if index == "mir_difference" else "linear"
    points = pd.DataFrame({"percent": percent, "value": values}).dropna()
    if scale == "log":
        points = points[points["percent"] > 0]
    # One reading of a tube, copied to each of its rows, is still one reading.
    points = points.drop_duplicates()
    known, y = points.to_numpy(float).T
    fit = Fit(index, known, y)
    if len(set(known)) < FEWEST_LEVELS:
        return replace(fit, why=f"A curve needs values at {FEWEST_LEVELS} percentages.")
    x, n = np.log2(known) if scale == "log" else known, len(y)
    slope, intercept = np.polyfit(x, y, 1)
    squares, spread = ((y - intercept - slope * x) ** 2).sum(), n * x.var()
    margin = stdtrit(n - 2, (1 + confidence) / 2) * math.sqrt(squares / (n - 2))
    if not np.ptp(y) or slope <= margin / math.sqrt(spread):
        return replace(fit, why="It does not clearly rise with the red cells.")
    curve = Curve(
        index=index,
        scale=scale,
        intercept=intercept,
        slope=slope,
        margin=margin,
        tubes=n,
        centre=x.mean(),
        spread=spread,
        lowest=known.min(),
        highest=known.max(),
    )
    bent = "The points bend away from the line, so its estimates are rough."
    why = bent if _is_bent(x, y, squares) else ""
    return replace(fit, curve=curve, r_squared=1 - squares / (n * y.var()), why=why)


def _is_bent(x: np.ndarray, y: np.ndarray, squares: float) -> bool:
    """By the t test of a squared term."""
    if squares <= 1e-12 * len(y) * y.var():
        return False
    left, df = ((y - np.polyval(np.polyfit(x, y, 2), x)) ** 2).sum(), len(y) - 3
    t = math.sqrt(max(squares - left, 0) * df / left) if left else math.inf
    return bool(2 * stdtr(df, -t) < BENT_BELOW)
