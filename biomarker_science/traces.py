"""The steps that make features: of spectra and chromatograms, or of a table of results."""

from collections.abc import Callable, Collection, Mapping, Sequence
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


class Levels(NamedTuple):
    """A row per sample and a column per name. NaN has failed; an `undetected` value is a limit."""

    names: list[str]
    values: np.ndarray
    undetected: np.ndarray

    @property
    def detected(self) -> np.ndarray:
        return np.asarray(~self.undetected & ~np.isnan(self.values))

    def of(self, names: list[str], find: Callable[[str], str]) -> "Levels":
        """In that order, whatever their spelling. An absent one is blank."""
        places = {find(name): place for place, name in enumerate(self.names)}
        at = [places.get(find(name), -1) for name in names]
        values = np.column_stack([self.values, np.full(len(self.values), np.nan)])[:, at]
        return Levels(names, values, self.undetected[:, at] & ~np.isnan(values))


class Made(NamedTuple):
    """Features; which of them are only upper bounds; and why a row has none, or ""."""

    values: np.ndarray
    below: np.ndarray
    why: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Step:
    """It never sees outcomes, so it is fitted once on the training round and then frozen.

    A web process may import a step, so heavy modules load inside its functions.

    settle(settings, rules): an analysis's settings of the step, completed from the assay's.
    positions(state): where each feature lies, on the traces' x axis or in the panel, by its name.
    method(state): its sentences in a report's methods.
    combine: how a participant's replicates become one row.
    model: the learner that a classifier starts with.
    are_relative(state): whether each value depends on which other features a trace has.
    set_aside(state): features that a model takes only if they are named.
    find(name): what all spellings of a feature's name share.
    """

    settings: type[BaseModel]
    settle: Callable[[Any, Any], BaseModel] = lambda settings, rules: settings
    positions: Callable[[State], Mapping[str, float]]
    method: Callable[[State], str]
    combine: Literal["mean", "median"] = "mean"
    model: str = "elastic_net"
    are_relative: Callable[[State], bool] = lambda state: False
    set_aside: Callable[[State], Sequence[str]] = lambda state: ()
    find: Callable[[str], str] = lambda name: name


@dataclass(frozen=True, kw_only=True)
class TableStep(Step):
    """From a table of results. It is quick, so nothing of it is stored but in a frozen model.

    check(names, settings): refuses settings that cannot suit a panel.
    apply(state, levels, needed): `needed` are the features that a frozen model reads, or None.
    require_panel(state, needed, names, model): refuses a panel that the named model cannot score.
    made_up(state, rng): input with which a frozen step is checked.
    notes(state, is_frozen), explain(state): what a report says of it, at the top and in tables.
    """

    check: Callable[[Sequence[str], Any], object]
    fit: Callable[[Levels, Any], State]
    apply: Callable[[State, Levels, Collection[str] | None], Made]
    require_panel: Callable[[State, Collection[str], Sequence[str], str], None]
    made_up: Callable[[State, np.random.Generator], Levels]
    notes: Callable[[State, bool], list[str]]
    explain: "Callable[[State], list[Table]]"


@dataclass(frozen=True, kw_only=True)
class FeatureStep(Step):
    """From `traces`, which may load one at a time and are best read once, in order.

    fit(traces, settings, executor): all that `apply` needs. It goes into a frozen model's file,
        so it holds no one participant's trace.
    apply(state, traces): a row per trace and a column per feature. NaN where a trace lacks one.
    explain(state, traces): figures and tables of what was learned.
    forecast(settings, traces): about how many features, and core seconds to fit and apply.
    """

    fit: Callable[[Sequence[Trace], Any, Executor], State]
    apply: Callable[[State, Sequence[Trace]], np.ndarray]
    explain: "Callable[[State, Sequence[Trace]], list[Figure | Table]]"
    x_label: str
    forecast: Callable[[Any, int], tuple[int, float]] = lambda settings, traces: (1000, traces / 20)
