"""Repeated splits and permutations, for any model, spread over an executor."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from biomarker_science.executor import Executor
from biomarker_science.learning import preparing, splits
from biomarker_science.learning.design import Design
from biomarker_science.learning.learner import Fit, Learner, Options, State
from biomarker_science.learning.models import MODELS
from biomarker_science.learning.models import learner as load
from biomarker_science.refusal import Refusal

TRUE_OUTCOMES = 0


@dataclass(frozen=True)
class People:
    """A row for each participant. `x` may hold NaN; `site` numbers the sites from 0."""

    x: np.ndarray
    y: np.ndarray
    site: np.ndarray
    features: Sequence[str]
    sites: Sequence[str] = ("",)


@dataclass(frozen=True)
class Evaluation:
    """Arrays of splits by participants hold NaN wherever a participant was not tested.

    shuffled: for each permutation, its mean AUC over splits.
    entered: for each split, its fit's.
    """

    scores: np.ndarray
    variants: dict[str, np.ndarray]
    chosen: list[dict[str, float]]
    auc: np.ndarray
    shuffled: np.ndarray
    entered: Sequence[Sequence[int]] = ()

    @property
    def mean_auc(self) -> float:
        return float(np.nanmean(self.auc))

    @property
    def p(self) -> float | None:
        as_good = int((self.shuffled >= self.mean_auc - 1e-12).sum())
        return (1 + as_good) / (1 + len(self.shuffled)) if len(self.shuffled) else None


def area(score: np.ndarray, y: np.ndarray) -> float:
    """The AUC; NaN with only one class."""
    cases, controls = score[y], np.sort(score[~y])
    if not (len(cases) and len(controls)):
        return float("nan")
    below = sum(np.searchsorted(controls, cases, side).sum() for side in ("left", "right"))
    return float(below / (2 * len(cases) * len(controls)))


def is_scaled(learner: Learner, options: Options, shape: tuple[int, ...]) -> bool:
    """More features than people is a spectrum or a panel in one unit, where scaling lifts noise."""
    if options["scale"] == "auto":
        return learner.needs_scale and shape[1] <= shape[0]
    return learner.needs_scale and options["scale"] == "sd"


def fit_everyone(
    name: str, people: People, options: Options, rng: np.random.Generator
) -> tuple[State, Fit]:
    """The preparation's state, and the model's."""
    learner = load(name)
    state = preparing.fit(people.x, is_scaled(learner, options, people.x.shape))
    return state, learner.fit(preparing.apply(state, people.x), people.y, options, rng)


def _outcomes(shared: dict[str, Any], labelling: int) -> np.ndarray:
    if labelling == TRUE_OUTCOMES:
        return shared["y"]
    rng = np.random.default_rng([shared["seed"], 0, labelling])
    return splits.shuffled_within(shared["y"], shared["site"], rng)


def _test_part(shared: dict[str, Any], y: np.ndarray, labelling: int, split: int) -> np.ndarray:
    if shared["by_site"]:
        return shared["site"] == split
    if shared["folds"]:
        return splits.test_fold(y, shared["folds"], shared["seed"], labelling, split)
    return splits.test_part(y, shared["test_share"], shared["seed"], labelling, split)


def _one_split(shared: dict[str, Any], unit: int, rng: np.random.Generator) -> Any:
    labelling, split = divmod(unit, shared["splits"])
    learner, options = load(shared["model"]), shared["options"]
    y = _outcomes(shared, labelling)
    test = _test_part(shared, y, labelling, split)
    if labelling != TRUE_OUTCOMES and len(set(y[test].tolist())) < 2:
        return float("nan")
    train, tested = shared["x"][~test], shared["x"][test]
    if shared["prepare"]:
        state = preparing.fit(train, shared["scale"], shared["gaps"])
        train, tested = preparing.apply(state, train), preparing.apply(state, tested)
    fit = learner.fit(train, y[~test], options, rng)
    score = learner.predict(fit.state, tested)
    if not np.isfinite(score).all():  # it would pass for "not tested"
        raise ArithmeticError(f"{shared['model']} gave a score that is not a number.")
    if labelling != TRUE_OUTCOMES:
        return area(score, y[test])
    more = learner.variants(train, y[~test], options, rng, tested) if learner.variants else {}
    learned = {"chosen": fit.chosen, "entered": list(fit.entered)}
    return {"test": test, "score": score, "variants": more, **learned}


def _rotated(x: np.ndarray, unit: None, rng: np.random.Generator) -> np.ndarray:
    """Features with blanks stay as they are, to be filled in by each training part."""
    gaps = np.isnan(x).any(axis=0)
    return np.hstack([preparing.rotated(x[:, ~gaps]), x[:, gaps]])


def require_enough(people: People, design: Design) -> None:
    design.require_feasible(len(people.sites))
    sizes = {"cases": people.y, "controls": ~people.y}
    for noun, member in sizes.items():
        count = int(member.sum())
        if count < design.folds:
            raise Refusal(f"Too few {noun}: {count}. Each of the {design.folds} folds needs one.")
        if not design.by_site:
            tested = splits.tested_of(count, design.test_share)
            if (
                count - (ceil(count / design.folds) if design.folds else tested)
                < splits.FEWEST_TO_TRAIN
            ):
                raise Refusal(
                    f"Too few {noun}: {count}. Every split needs {splits.FEWEST_TO_TRAIN} to train "
                    "on, and more to test."
                )
            continue
        for number, name in enumerate(people.sites):
            if (left := int((member & (people.site != number)).sum())) < splits.FEWEST_TO_TRAIN:
                raise Refusal(
                    f"Without {name}, {left} {noun} are left to train on, and "
                    f"{splits.FEWEST_TO_TRAIN} are needed. Use random splits."
                )
    if design.by_site and not splits.can_be_shuffled(people.y, people.site):
        raise Refusal("No site has both cases and controls, so none can test a model.")


def evaluate(
    name: str, people: People, design: Design, options: Options, executor: Executor, label: str = ""
) -> Evaluation:
    """`label` tells apart the maps of one analysis that judges a model more than once."""
    require_enough(people, design)
    learner, x = load(name), people.x
    scale = is_scaled(learner, options, x.shape)
    title = MODELS[name].title + label
    if learner.is_linear and not scale and (~np.isnan(x).any(axis=0)).sum() > len(x):
        # As a map, whose result is kept: another worker's processor may differ in the last bit.
        (x,) = executor.map(f"{title}: inner products", _rotated, x, [None])
    count, gaps = design.parts(len(people.sites)), np.isnan(x).any(axis=0)
    shared = {
        **{"x": x, "y": people.y, "site": people.site, "model": name, "options": dict(options)},
        **{"seed": design.seed, "test_share": design.test_share, "by_site": design.by_site},
        **{"splits": count, "prepare": scale or bool(gaps.any()), "scale": scale, "gaps": gaps},
        "folds": design.folds,
    }
    found = executor.map(f"{title}: splits", _one_split, shared, list(range(count)))
    permutations = design.permutations * splits.can_be_shuffled(people.y, people.site)
    each = design.shuffled_parts(len(people.sites))
    units = [
        count * (1 + number) + split for number in range(permutations) for split in range(each)
    ]
    shuffled = executor.map(f"{title}: permutations", _one_split, shared, units)

    def placed(scores: list[np.ndarray]) -> np.ndarray:
        table = np.full((count, len(people.y)), np.nan)
        table[np.array([split["test"] for split in found])] = np.concatenate(scores)
        return table

    return Evaluation(
        scores=placed([split["score"] for split in found]),
        variants={v: placed([s["variants"][v] for s in found]) for v in found[0]["variants"]},
        chosen=[split["chosen"] for split in found],
        auc=np.array([area(split["score"], people.y[split["test"]]) for split in found]),
        shuffled=np.nanmean(np.reshape(shuffled, (permutations, each)), axis=1),
        entered=[split["entered"] for split in found],
    )
