"""Coefficients of variation within and between labs, from a nested analysis of the logarithms."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtri

from biomarker_science.stats.clustering import effective_size
from biomarker_science.stats.estimate import Estimate

NO_REPLICATES = "No sample has two numbers above zero from one lab."
NONE_SHARED = "No sample has numbers above zero from two labs."


@dataclass(frozen=True)
class MeanSquare:
    value: float
    df: float


def within_lab(cells: pd.DataFrame, confidence: float) -> Estimate:
    """Repeatability. `cells` has a row per sample and lab: sample, participant, and the `n`,
    `log_mean` and `log_squares` (about that mean) of its replicates."""
    within = _within(cells, confidence)
    if not within:
        return Estimate(why=NO_REPLICATES)
    return replace(_cv([(1, within)], confidence), total=cells["sample"][cells.n > 1].nunique())


def between_labs(cells: pd.DataFrame, confidence: float) -> tuple[Estimate, Estimate]:
    """Reproducibility (of single results from different labs), and the labs' own part in it."""
    shared = cells[cells["sample"].duplicated(keep=False)]
    if shared.empty:
        return (Estimate(why=NONE_SHARED),) * 2
    spread = shared.groupby("sample").agg(
        participant=("participant", "first"), labs=("n", "size"), variance=("log_mean", "var")
    )
    df = spread.labs - 1
    means = _pooled(spread.variance * df, df, spread.participant, confidence)

    def cv(*more: tuple[float, MeanSquare]) -> Estimate:
        return replace(_cv([(1, means), *more], confidence), total=len(spread))

    if not (within := _within(shared, confidence)):
        return cv(), Estimate(why=NO_REPLICATES)
    # The labs' means already hold this share of the variance within labs.
    held = float(np.average((1 / shared.n).groupby(shared["sample"]).mean(), weights=df))
    return cv((1 - held, within)), cv((-held, within))


def _within(cells: pd.DataFrame, confidence: float) -> MeanSquare | None:
    sets = cells[cells.n > 1]
    if sets.empty:
        return None
    # Replicates' errors are independent between labs, but may be alike over a person's visits.
    whose = sets.groupby(["participant", "lab"]).ngroup()
    return _pooled(sets.log_squares, sets.n - 1, whose, confidence)


def _pooled(squares: pd.Series, df: pd.Series, person: pd.Series, confidence: float) -> MeanSquare:
    value = float(squares.sum() / df.sum())
    size = effective_size((squares - value * df).to_numpy(), person.to_numpy(), confidence)
    return MeanSquare(value, float(df.sum()) * size / len(df))


def _cv(terms: list[tuple[float, MeanSquare]], confidence: float) -> Estimate:
    """√(exp(v) - 1) of a weighted sum v of mean squares, from their chi-square limits (MOVER)."""
    tails = np.array([1 - confidence, 1 + confidence]) / 2
    total = sum(weight * square.value for weight, square in terms)
    if all(square.value < 1e-24 for _, square in terms):
        return Estimate(0.0, why="The numbers match exactly, so there is no interval.")
    moves = np.sort([w * s.value * (s.df / chdtri(s.df, tails) - 1) for w, s in terms])
    down, up = np.sqrt((moves**2).sum(axis=0))
    if total + up > 100:
        return Estimate(why="The numbers are too few and too far apart for a CV.")
    cv, low, high = (math.sqrt(math.expm1(max(v, 0))) for v in (total, total - down, total + up))
    return Estimate(cv, low, high)
