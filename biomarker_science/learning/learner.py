"""What the engine needs from a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from biomarker_science.learning.engine import Evaluation, People
    from biomarker_science.report import Figure, Table

# Numbers, text, numeric arrays, and lists and string-keyed dicts of those. Never an object.
State = dict[str, Any]
# The analysis's settings, as plain data.
Options = Mapping[str, Any]


class Fit(NamedTuple):
    """`chosen` has what tuning settled on, by a name that a reader understands.

    entered: for a model that takes in features one by one, their columns in that order.
    """

    state: State
    chosen: dict[str, float]
    entered: Sequence[int] = ()


@dataclass(frozen=True)
class Learner:
    """In `x` a row is one participant, and no value is missing. `y` is True for a case.

    fit(x, y, options, rng): everything that looks at outcomes, tuning included. Each class has at
        least `splits.FEWEST_TO_TRAIN` rows.
    predict(state, x): a score for each row, higher for a case. It serves frozen models too.
    threshold: a score above this calls a case.
    is_probability: whether a score is meant as the probability of a case.
    is_linear: whether it sees `x` only through inner products, so that the engine may hand it
        fewer, rotated columns.
    needs_scale: whether the features' scales matter to it.
    variants(x, y, options, rng, test): scores of `test` under simpler forms of the model, by name,
        for a table of stages. Only the true outcomes get these, not the shuffled ones.
    explain(people, evaluation, fit, options): its own figures and tables. `fit` is on everyone.
    method(options): its sentences in the report's methods.
    """

    fit: Callable[[np.ndarray, np.ndarray, Options, np.random.Generator], Fit]
    predict: Callable[[State, np.ndarray], np.ndarray]
    method: Callable[[Options], str]
    threshold: float = 0.5
    is_probability: bool = True
    is_linear: bool = False
    needs_scale: bool = False
    variants: Callable[..., dict[str, np.ndarray]] | None = None
    explain: "Callable[[People, Evaluation, Fit, Options], list[Figure | Table]] | None" = None
