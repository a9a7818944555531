"""Spectra and chromatograms, and the step that turns them into features."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from biomarker_science.executor import Executor

if TYPE_CHECKING:
    from biomarker_science.report import Figure, Table

# Numbers, text, numeric arrays, and lists and string-keyed dicts of those. Never an object.
State = dict[str, Any]


class Trace(NamedTuple):
    """One code's processed signal `y` at ascending `x`: m/z, or seconds."""

    x: np.ndarray
    y: np.ndarray
    peaks_only: bool = False


@dataclass(frozen=True, kw_only=True)
class FeatureStep:
    """It never sees outcomes, so it is fitted once on the training round and then frozen.

    A web process may import a step, so heavy modules load inside its functions. Its `traces` may
    load one at a time and are best read once, in order.

    fit(traces, settings, executor): all that `apply` needs. It goes into a frozen model's file,
        so it holds no one participant's trace.
    positions(state): where each feature lies on the traces' x axis, by the feature's name.
    apply(state, traces): a row per trace and a column per feature. NaN where a trace lacks one.
    explain(state, traces): figures and tables of what was learned.
    method(state): its sentences in a report's methods.
    combine: how a participant's replicates become one row.
    model: the learner that a classifier starts with.
    are_relative(state): whether each value depends on which other features a trace has.
    forecast(settings, traces): about how many features, and core seconds to fit and apply.
    """

    settings: type[BaseModel]
    fit: Callable[[Sequence[Trace], Any, Executor], State]
    positions: Callable[[State], Mapping[str, float]]
    apply: Callable[[State, Sequence[Trace]], np.ndarray]
    explain: "Callable[[State, Sequence[Trace]], list[Figure | Table]]"
    method: Callable[[State], str]
    x_label: str
    combine: Literal["mean", "median"] = "mean"
    model: str = "elastic_net"
    are_relative: Callable[[State], bool] = lambda state: False
    forecast: Callable[[Any, int], tuple[int, float]] = lambda settings, traces: (1000, traces / 20)
