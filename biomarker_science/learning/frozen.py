"""A fitted model that never changes again, with all that scoring needs."""

import hashlib
from collections.abc import Iterable
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from scipy.special import expit, logit

from biomarker_science.learning import preparing
from biomarker_science.learning.frozen_step import FrozenStep
from biomarker_science.learning.learner import State
from biomarker_science.learning.models import MODELS, boosted_logistic, learner
from biomarker_science.report import Report
from biomarker_science.stats.calibration import CERTAIN

CHECK_ROWS = 5
# A radial SVM is its support vectors, which are training participants' rows.
KEEP_ROWS = {"stacking"}
# Boosted trees score in single precision, which rounds anything nearer to 1.
SUREST = 1e-7


class Frozen(BaseModel):
    """A score above `threshold` calls a case.

    steps: what makes its features from the assay's results, if they are not those results.
    covariates: those of `features` that come from the clinic and not from the assay.
    most_blank: a sample with more blank features than this gets no score.
    blank_is_zero: whether training coded a blank of the assay as 0, and not as the median.
    needs: columns that are blank when a whole sample has failed, whatever its features say.
    risk: for a score that is no probability, the a and b of expit(a + b * score).
    recalibration: for an updated model that is no formula, the a and b of
        expit(a + b * its learner's log-odds). That risk is then its score.
    trained_on: the `pseudonyms` of its training participants.
    holds_rows: whether its state has training participants' measurements (support vectors).
    check_rows, check_scores: made-up rows, and what they scored at freezing.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True)

    name: str
    learner: str
    assay: str
    parent: str | None
    steps: list[FrozenStep] = []
    features: list[str] = Field(min_length=1)
    covariates: list[str]
    most_blank: int = Field(ge=0)
    blank_is_zero: bool
    needs: list[str]
    preparation: State
    state: State
    threshold: float = Field(allow_inf_nan=False)
    risk: tuple[float, float] | None
    recalibration: tuple[float, float] | None = None
    salt: str
    trained_on: list[str]
    holds_rows: bool
    check_rows: np.ndarray
    check_scores: np.ndarray
    card: Report

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.learner not in MODELS:
            raise ValueError("its kind of model is not known to this release")
        if self.check_rows.shape != (CHECK_ROWS, len(self.features)):
            raise ValueError("its check rows do not match its features")
        return self

    @property
    def used(self) -> np.ndarray:
        return used(self.learner, self.preparation, self.state)

    def predict(self, x: np.ndarray) -> np.ndarray:
        score = predict(self.learner, self.preparation, self.state, x)
        if not self.recalibration:
            return score
        return expit(self.recalibration[0] + self.recalibration[1] * self._learnt_odds(score))

    def risks(self, score: np.ndarray) -> np.ndarray:
        is_risk = self.recalibration or not self.risk
        return score.clip(0, 1) if is_risk else expit(self._learnt_odds(score))

    def log_odds(self, score: np.ndarray) -> np.ndarray:
        """Always finite, and of each score by itself."""
        return (
            logit(score.clip(1e-15, 1 - 1e-15)) if self.recalibration else self._learnt_odds(score)
        )

    def _learnt_odds(self, score: np.ndarray) -> np.ndarray:
        if self.risk:
            return self.risk[0] + self.risk[1] * score
        surest = CERTAIN if self.learner == "random_forest" else SUREST
        return logit(score.clip(surest, 1 - surest))

    def has_seen(self, ids: Iterable[str]) -> np.ndarray:
        known = set(self.trained_on)
        return np.array([name in known for name in pseudonyms(ids, self.salt)], dtype=bool)


def used(name: str, preparation: State, state: State) -> np.ndarray:
    """Only the blanks of these features count: others never varied, or never entered the model."""
    varied = preparation["factor"] != 0
    if name == "boosted_logistic":
        return varied & np.isin(np.arange(len(varied)), boosted_logistic.entered(state))
    if name == "signature":
        return varied & np.isin(np.arange(len(varied)), state["columns"])
    return varied


def predict(name: str, preparation: State, state: State, x: np.ndarray) -> np.ndarray:
    """Through the learner's own `predict`, as in resampling. `x` may have blanks."""
    rows = np.ascontiguousarray(preparing.apply(preparation, x))
    return np.asarray(learner(name).predict(state, rows), dtype=float)


def pseudonyms(ids: Iterable[str], salt: str) -> list[str]:
    """They confirm an ID that someone already has, and name nobody."""
    return [hashlib.sha256(f"{salt}\n{name}".encode()).hexdigest()[:24] for name in ids]


def made_up_rows(preparation: State, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Drawn from each feature's mean and SD, so that they are nobody's. One has blanks."""
    filled = np.where(np.isnan(x), preparation["median"], x)
    rows = rng.normal(filled.mean(axis=0), filled.std(axis=0), (CHECK_ROWS, x.shape[1]))
    rows[-1, ::2] = np.nan
    return rows
