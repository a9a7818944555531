"""Agreement between labs' numbers for the same samples. `person` says whose each sample is."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri, nctdtrit, ndtri, stdtrit

from biomarker_science.stats.clustering import effective_size
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.proportions import normal_quantile

FEWEST = 3
TOO_FEW = f"Fewer than {FEWEST} participants have numbers to compare."
NO_SPREAD = "A lab gave every sample the same number."
NO_SCATTER = "The labs' numbers match exactly, so there is no scatter to make an interval from."
# The limits of agreement hold 95% of differences, whatever the level of their own intervals.
REACH = float(ndtri(0.975))


@dataclass(frozen=True)
class Differences:
    mean: Estimate
    sd: float | None
    lower: Estimate
    upper: Estimate


def too_few(person: np.ndarray) -> bool:
    return len(np.unique(person)) < FEWEST


def bland_altman(differences: np.ndarray, person: np.ndarray, confidence: float) -> Differences:
    """The mean with Student's interval, and mean ± 1.96 SD with exact (non-central t) ones."""
    if too_few(person):
        none = Estimate(why=TOO_FEW)
        return Differences(none, None, none, none)
    mean, sd = float(differences.mean()), float(differences.std(ddof=1))
    if sd <= 1e-12 * abs(mean):
        same = Estimate(mean, why="Every difference is the same, so there is no interval.")
        return Differences(same, 0.0, same, same)
    scores = (differences - mean) / sd
    tails = np.array([1 - confidence, 1 + confidence]) / 2

    def limit(sign: int) -> Estimate:
        n = effective_size(scores + sign * REACH * scores**2 / 2, person, confidence)
        reach = nctdtrit(n - 1, REACH * math.sqrt(n), tails) / math.sqrt(n)
        if not np.isfinite(reach).all():  # the non-central t fails only where it is normal
            reach = REACH + ndtri(tails) * math.sqrt((1 + REACH**2 / 2) / n)
        return Estimate(mean + sign * REACH * sd, *sorted((mean + sign * reach * sd).tolist()))

    n = effective_size(scores, person, confidence)
    half = float(stdtrit(n - 1, tails[1])) * sd / math.sqrt(n)
    return Differences(Estimate(mean, mean - half, mean + half), sd, limit(-1), limit(1))


def lin(x: np.ndarray, y: np.ndarray, person: np.ndarray, confidence: float) -> Estimate:
    """2 cov / (var x + var y + (mean x - mean y)²), with Lin's interval on Fisher's z scale."""
    if why := why_not(np.column_stack([x, y]), person):
        return Estimate(why=why)
    shift, product = x.mean() - y.mean(), x.std() * y.std()
    r = float(np.clip(np.mean((x - x.mean()) * (y - y.mean())) / product, -1, 1))
    accuracy = 2 * product / (x.var() + y.var() + shift**2)
    value, u2 = float(r * accuracy), shift**2 / product
    if 1 - abs(r) < 1e-12:
        return Estimate(value, why="The numbers lie exactly on a line, so there is no interval.")
    n = _size(np.column_stack([x, y]), value, person, confidence)
    if n <= 2:
        return Estimate(value, why="There are too few participants for an interval.")
    variance = (
        (1 - r**2) * accuracy**2 * (1 - value**2)
        + 2 * value**2 * accuracy * (1 - value) * u2
        - (value * accuracy * u2) ** 2 / 2
    ) / (n - 2)
    half = normal_quantile(confidence) * math.sqrt(max(variance, 0)) / (1 - value**2)
    low, high = (math.tanh(math.atanh(value) + step) for step in (-half, half))
    return Estimate(value, low, high)


def icc(values: np.ndarray, person: np.ndarray, confidence: float) -> Estimate:
    """ICC(2,1) of samples × labs: absolute agreement of one measurement, with the F interval."""
    if why := why_not(values, person):
        return Estimate(why=why)
    if not np.ptp(values, axis=1).any():
        return Estimate(1.0, why=NO_SCATTER)
    count, k = values.shape
    centred = values - values.mean()
    by_sample, by_lab = centred.mean(axis=1), centred.mean(axis=0)
    samples, labs = k * by_sample.var(ddof=1), count * by_lab.var(ddof=1)
    error = ((centred - by_sample[:, None] - by_lab) ** 2).sum() / (count - 1) / (k - 1)
    value = float((samples - error) / (samples + (k - 1) * error + k * (labs - error) / count))
    n = _size(values, value, person, confidence)
    labs = max(error + (labs - error) * n / count, 0)  # the mean square that n samples would give
    of_labs, of_error = k * value * labs, (n * (1 + (k - 1) * value) - k * value) * error
    rest = k * labs + (k * n - k - n) * error
    tail = (1 + confidence) / 2
    with np.errstate(all="ignore"):
        df = (k - 1) * (of_labs + of_error) ** 2 / (of_labs**2 + of_error**2 / (n - 1))
        scaled = samples * np.array([1 / fdtri(n - 1, df, tail), fdtri(df, n - 1, tail)])
        low, high = (n * (scaled - error) / (rest + n * scaled)).tolist()
    if not low <= value <= high:
        return Estimate(value, why="The samples differ too little for an interval.")
    return Estimate(value, low, high)


def why_not(values: np.ndarray, person: np.ndarray) -> str:
    if too_few(person):
        return TOO_FEW
    return "" if np.ptp(values, axis=0).all() else NO_SPREAD


def _size(values: np.ndarray, value: float, person: np.ndarray, confidence: float) -> float:
    """Both coefficients are about 1 - (variance within samples) / (variance of all numbers)."""
    overall = ((values - values.mean()) ** 2).mean(axis=1)
    return effective_size(values.var(axis=1, ddof=1) - (1 - value) * overall, person, confidence)
