"""Refitting one model of a classifier analysis on everyone, for good."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from biomarker_science.analyses import bias, columns
from biomarker_science.analyses.classifier import gather
from biomarker_science.analyses.classifier.findings import Findings, find
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.frozen import card, scoring
from biomarker_science.analyses.settings import ClassifierSettings
from biomarker_science.executor import Executor
from biomarker_science.learning import engine, frozen
from biomarker_science.learning.frozen import Frozen
from biomarker_science.learning.frozen_step import FrozenStep
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report
from biomarker_science.stats.calibration import platt


@dataclass(frozen=True)
class Order:
    """What is decided at freezing. `clinical` are the table's columns that no assay gives."""

    name: str
    learner: str
    source: str
    most_blank: int | None = None
    assay: str = ""
    parent: str | None = None
    needs: tuple[str, ...] = ()
    clinical: tuple[str, ...] = ()


def _most_blank(asked: int | None, settings: ClassifierSettings, used: int) -> int:
    if asked is not None:
        if asked >= used:
            message = f"The model reads {used:,} features that vary, so this has to be fewer."
            raise Refusal(message, field="most_blank")
        return asked
    if settings.exclude_unusable:
        return min(settings.exclude_unusable, used) - 1
    # Where a blank was coded as 0, as a homozygous marker is, blanks are usual.
    return used // 2 if settings.blanks == "zero" else ceil(used / 3) - 1


def _refit(shared: dict[str, Any], name: str, rng: np.random.Generator) -> dict[str, Any]:
    people = engine.People(**shared["people"])
    preparation, fit = engine.fit_everyone(name, people, shared["options"], rng)
    rows = frozen.made_up_rows(preparation, people.x, rng)
    return {"preparation": preparation, "state": fit.state, "chosen": fit.chosen, "rows": rows}


def _once_each(found: Findings) -> tuple[np.ndarray, np.ndarray]:
    """A held-out score and the outcome of each participant who has one.

    It is their first: a mean over splits is less extreme than any one model's score.
    """
    scores = found.first.evaluation.scores
    first = scores[(~np.isnan(scores)).argmax(axis=0), np.arange(scores.shape[1])]
    return first[~np.isnan(first)], found.people.y[~np.isnan(first)]


def _as_analysed(found: Findings, report: Report) -> float | None:
    """The analysis's permutation p, provided that the splits gave the same numbers again."""
    then = report.artifacts["models"][found.first.name]
    if not np.allclose(np.array(then["auc"], float), found.first.splits["auc"], equal_nan=True):
        raise Refusal(
            "The model no longer gives the analysis's numbers, as can happen after an upgrade "
            "or on another kind of processor. Run the analysis again, and freeze from the new one."
        )
    return then["permutation_p"]


def _freeze(
    data: Dataset, settings: ClassifierSettings, report: Report, order: Order, executor: Executor
) -> tuple[Frozen, list[str]]:
    gathered = gather(data, settings)
    scoring.require_ids(data, settings.participant)
    people, measured = gathered.people, gathered.features
    alone = {"model": [order.learner], "splits": settings.resampling().splits, "permutations": 0}
    found = find(gathered, settings.model_copy(update=alone), executor)
    p = _as_analysed(found, report)
    shared = {"people": vars(people), "options": settings.options()}
    [fit] = executor.map("Fitting on everyone", _refit, shared, [order.learner])

    preparation = fit["preparation"]
    if settings.blanks == "zero":
        is_covariate = np.arange(len(measured.names))[::-1] < len(settings.covariates)
        preparation = preparation | {"median": np.where(is_covariate, preparation["median"], 0.0)}
    clinical = {*order.clinical, *columns.present(data, settings.covariates)}
    learner, (score, case) = found.first.learner, _once_each(found)
    checks = frozen.predict(order.learner, preparation, fit["state"], fit["rows"])
    salt = frozen.pseudonyms([fit["rows"].tobytes().hex()], order.name)[0]
    used = max(1, int(frozen.used(order.learner, preparation, fit["state"]).sum()))
    traced = data.traced
    model = Frozen(
        name=order.name,
        learner=order.learner,
        assay=order.assay,
        parent=order.parent,
        steps=[FrozenStep.of(traced, np.random.default_rng(settings.seed))] if traced else [],
        features=measured.names,
        covariates=[name for name in measured.names if name in clinical],
        most_blank=_most_blank(order.most_blank, settings, used),
        blank_is_zero=settings.blanks == "zero",
        needs=list(order.needs),
        preparation=preparation,
        state=fit["state"],
        threshold=learner.threshold,
        risk=None if learner.is_probability else platt(score, case),
        salt=salt,
        trained_on=sorted(frozen.pseudonyms(map(columns.id_key, gathered.ids), salt)),
        holds_rows=order.learner in frozen.KEEP_ROWS,
        check_rows=fit["rows"],
        check_scores=checks,
        card=Report(title="", answer=""),
    )
    cohort = gathered.cohort
    held_out = found.first.held_out[cohort.participant]
    audit = bias.audit(
        cohort, settings, executor, held_out, "the held-out score", features=measured
    )
    facts = card.Facts(
        replace(found, settings=settings), order.source, p, fit["chosen"], audit.note, score, case
    )
    return model.model_copy(update={"card": card.write(model, facts)}), gathered.ids


def freeze(
    data: Dataset, settings: ClassifierSettings, report: Report, order: Order, executor: Executor
) -> tuple[Frozen, list[str]]:
    """The model, and its training participants' IDs. `report` is the finished analysis."""
    # As the analysis ran: threads change a last bit, which can tip a tie in tuning.
    with threadpool_limits(1):
        return _freeze(data, settings, report, order, executor)
