"""One row for each participant, the closed test on those rows, and the model that it leads to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from biomarker_science.analyses import columns, features
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.frozen import scoring
from biomarker_science.analyses.settings import OutcomeSettings
from biomarker_science.analyses.settings.update import UPDATES, UpdateSettings
from biomarker_science.analyses.settings.verdict import ABOVE, SCORE, CallSettings, dictated
from biomarker_science.analyses.update import formula
from biomarker_science.analyses.verdict.people import People, index_results
from biomarker_science.executor import Executor
from biomarker_science.learning import preparing
from biomarker_science.learning.frozen import Frozen
from biomarker_science.refusal import Refusal
from biomarker_science.report import Figure, Table, display
from biomarker_science.stats import roc
from biomarker_science.stats.calibration import Calibration, calibration
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.updating import Closed, closed_test


@dataclass(frozen=True)
class Part:
    """A section of the report."""

    summary: dict[str, float | None]
    notes: list[str]
    figures: list[Figure]
    tables: list[Table]
    methods: str = ""


@dataclass(frozen=True)
class Judged:
    auc: Estimate
    calibration: Calibration
    case: np.ndarray
    positive: np.ndarray


@dataclass(frozen=True)
class Updated:
    """`rule` says how its threshold was set. `judged` is on the people whom it was fitted to."""

    model: Frozen
    rule: str
    judged: Judged


@dataclass(frozen=True)
class Findings:
    """`known` picks those of `people` who have a score, and the other arrays run along them.

    `why_not` explains a missing `updated`.
    """

    model: Frozen
    settings: UpdateSettings
    people: People
    known: np.ndarray
    score: np.ndarray
    odds: np.ndarray
    case: np.ndarray
    frozen: Judged
    closed: Closed
    method: str
    updated: Updated | None
    why_not: str


def scored_people(data: Dataset, settings: UpdateSettings, sha256: str) -> tuple[Frozen, People]:
    """As a validation takes them: at the index visit, with the mean score of their replicates."""
    model, data = scoring.of_strangers(data, settings, sha256)
    shared = settings.model_dump(include={*OutcomeSettings.model_fields, "visit"})
    shared |= dictated(sha256, model.threshold) | {"replicates": "mean"}
    return model, index_results(data, CallSettings(**shared))


def predictors(model: Frozen, people: People) -> tuple[np.ndarray | None, np.ndarray]:
    """A formula's predictors, and any model's log-odds. Both are NaN for someone with no score."""
    if not (own := formula.of(model)):
        return None, model.log_odds(people.value)
    data, person = people.cohort.data, people.cohort.participant
    x = features.matrix(data, columns.each(data, model.features, "frozen"))
    if model.steps:
        x = features.combined(data, model.features, x, person)[person]
    x = preparing.apply(model.preparation, x)[:, own.columns]
    x[data.table[SCORE].isna().to_numpy()] = np.nan
    x = pd.DataFrame(x).groupby(person).mean().to_numpy()
    return x, np.where(np.isnan(people.value), np.nan, own.terms[0] + x @ own.terms[1:])


def judge(
    model: Frozen, score: np.ndarray, case: np.ndarray, confidence: float, executor: Executor
) -> Judged:
    each = np.arange(len(case))
    auc = roc.auc(score, case, each, confidence=confidence, resamples=0, executor=executor, name="")
    calibrated = calibration(model.risks(score), case, confidence)
    return Judged(auc, calibrated, case, score >= model.threshold + ABOVE)


def _threshold(
    model: Frozen, closed: Closed, method: str, positives: int, asked: float | None
) -> tuple[float, str]:
    if asked:
        return asked, "as was asked for"
    risks = np.sort(expit(closed.fits[method].odds))[::-1]
    if method == "refit" and 0 < positives < len(risks):
        rule = "which makes as many of these participants positive as the parent did"
        return float(risks[positives - 1 : positives + 1].mean()), rule
    rule = "which is the parent's threshold on the new scale, so that every call stays the same"
    if method == "refit":
        method, rule = "intercept", "which is the parent's threshold, moved by the new intercept"
    a, b = formula.line(method, closed.fits[method].coefficients)
    return float(expit(a + b * model.log_odds(np.array(model.threshold)))), rule


def _why_not(closed: Closed, method: str) -> str:
    if method == "keep" and not closed.tests:
        return f"No update can be estimated. {closed.gaps['intercept']}"
    if method == "keep":
        return "The closed test keeps the model as it is, so there is no new one to freeze."
    if method == "recalibrate" and (slope := closed.fits[method].coefficients[1]) <= 0:
        return (
            f"The slope is {display.decimal(slope)}: here, higher scores point to controls. "
            "A recalibration would turn the model round, so none is made."
        )
    return ""


def find(data: Dataset, settings: UpdateSettings, executor: Executor) -> Findings:
    model, people = scored_people(data, settings, settings.frozen)
    known = ~np.isnan(people.value)
    if not known.any():
        reasons = "; ".join(sorted({why for why, _ in people.reasons}))
        raise Refusal(f"{model.name} can score no case or control here: {reasons}.", field="frozen")
    score, case, level = people.value[known], people.case[known], settings.confidence
    x, odds = predictors(model, people)
    closed = closed_test(odds[known], None if x is None else x[known], case, settings.alpha)
    method: str = closed.chosen if settings.method == "closed_test" else settings.method
    if why := closed.gaps.get(method):
        raise Refusal(f"{UPDATES[method]}: this is not on offer. {why}", field="method")
    frozen, updated = judge(model, score, case, level, executor), None
    if not (why_not := _why_not(closed, method)):
        fit, positives = closed.fits[method], int(frozen.positive.sum())
        threshold, rule = _threshold(model, closed, method, positives, settings.positive_above)
        new = formula.changed(model, method, fit.coefficients)
        new = new.model_copy(update={"threshold": threshold})
        rule = f"A risk above {display.stated_percent(threshold)} is positive, {rule}."
        updated = Updated(new, rule, judge(new, expit(fit.odds), case, level, executor))
    rows = known, score, odds[known], case
    return Findings(model, settings, people, *rows, frozen, closed, method, updated, why_not)
