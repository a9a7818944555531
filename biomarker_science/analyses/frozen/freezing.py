"""Refitting a model on everyone, for good."""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from biomarker_science.analyses import columns
from biomarker_science.analyses.classifier import gather, tables
from biomarker_science.analyses.classifier.findings import Resampled, find
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.features import Features
from biomarker_science.analyses.frozen import card, scoring
from biomarker_science.analyses.frozen.kinds import Order
from biomarker_science.analyses.settings import ClassifierSettings
from biomarker_science.analyses.settings.classifier import PeopleSettings
from biomarker_science.executor import Executor
from biomarker_science.learning import engine, frozen
from biomarker_science.learning.frozen import Frozen
from biomarker_science.learning.frozen_step import FrozenStep
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report
from biomarker_science.stats.calibration import platt


def _most_blank(asked: int | None, settings: PeopleSettings, used: int) -> int:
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


def as_analysed(found: Resampled, report: Report) -> float | None:
    """The analysis's permutation p, provided that the splits gave the same numbers again."""
    then = report.artifacts["models"][found.first.name]
    if not np.allclose(np.array(then["auc"], float), found.first.splits["auc"], equal_nan=True):
        raise Refusal(
            "The model no longer gives the analysis's numbers, as can happen after an upgrade "
            "or on another kind of processor. Run the analysis again, and freeze from the new one."
        )
    return then["permutation_p"]


def steps_of(data: Dataset, names: list[str], seed: int) -> list[FrozenStep]:
    """What makes the features `names` from the assay's results."""
    return [FrozenStep.of(data.traced, np.random.default_rng(seed))] if data.traced else []


def assembled(found: Resampled, measured: Features, fit: dict[str, Any], order: Order) -> Frozen:
    """Without its card. `fit` has the preparation, state and made-up rows of `measured`."""
    settings, data = found.settings, found.gathered.cohort.data
    covariates = columns.present(data, settings.covariates)
    preparation = fit["preparation"]
    if settings.blanks == "zero":
        is_covariate = np.isin(measured.names, covariates)
        preparation = preparation | {"median": np.where(is_covariate, preparation["median"], 0.0)}
    clinical, learner = {*order.clinical, *covariates}, found.first.learner
    salt = frozen.pseudonyms([fit["rows"].tobytes().hex()], order.name)[0]
    used = max(1, int(frozen.used(order.learner, preparation, fit["state"]).sum()))
    return Frozen(
        name=order.name,
        learner=order.learner,
        assay=order.assay,
        parent=order.parent,
        steps=steps_of(data, measured.names, settings.seed),
        features=measured.names,
        covariates=[name for name in measured.names if name in clinical],
        most_blank=_most_blank(order.most_blank, settings, used),
        blank_is_zero=settings.blanks == "zero",
        needs=list(order.needs),
        preparation=preparation,
        state=fit["state"],
        threshold=learner.threshold,
        risk=None if learner.is_probability else platt(*found.first.once_each()),
        salt=salt,
        trained_on=sorted(frozen.pseudonyms(map(columns.id_key, found.gathered.ids), salt)),
        holds_rows=order.learner in frozen.KEEP_ROWS,
        check_rows=fit["rows"],
        check_scores=frozen.predict(order.learner, preparation, fit["state"], fit["rows"]),
        card=Report(title="", answer=""),
    )


def freeze(
    data: Dataset, settings: ClassifierSettings, report: Report, order: Order, executor: Executor
) -> tuple[Frozen, list[str]]:
    """One model of a classifier analysis."""
    gathered = gather(data, settings)
    scoring.require_ids(data, settings.participant)
    design, options = settings.resampling(), settings.options()
    alone = {"model": [order.learner], "splits": design.splits, "permutations": 0}
    found = find(gathered, settings.model_copy(update=alone), executor)
    p = as_analysed(found, report)
    shared = {"people": vars(gathered.people), "options": options}
    [fit] = executor.map("Fitting on everyone", _refit, shared, [order.learner])
    model, compared = assembled(found, gathered.features, fit, order), len(settings.model)
    flattered = (
        f"It was chosen among {compared} models with their results in view, which flatters it."
    )
    facts = card.Facts(
        found=replace(found, settings=settings),
        features=gathered.features,
        source=order.source,
        p=p,
        chosen=fit["chosen"],
        bias=found.audit(executor).note,
        settled={"splits": len(found.first.evaluation.auc), "permutations": design.permutations},
        method=found.first.learner.method(options),
        notes=[flattered] * (compared > 1),
        shown=[tables.performance(found)],
    )
    return model.model_copy(update={"card": card.write(model, facts)}), gathered.ids
