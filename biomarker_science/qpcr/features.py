"""The step that normalizes a table of Cq values. See docs/normalization.md.

Its state has the `members` whose mean is the reference, with their `offsets` and the `least` of
them that a sample must have; the `features`, each with its `floor` and its `lowest` detected
value; and, for reports, what was left out.
"""

from collections.abc import Collection, Sequence
from itertools import compress
from math import ceil
from typing import Any

import numpy as np

from biomarker_science.qpcr import normalizing, step_words
from biomarker_science.qpcr.names import key
from biomarker_science.qpcr.settings import LEAST_IN_MEAN
from biomarker_science.qpcr.step_settings import Normalization
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed
from biomarker_science.traces import Levels, Made, State, TableStep

# The share of a fixed global mean's miRNAs that a sample must have.
MOST_MEMBERS = 0.9
LEAST_SAMPLES = 3
# A bound this many cycles above a miRNA's lowest detected value no longer says "low".
SLACK = 2.0
NO_REFERENCE = "Reference miRNA not detected"
FAILED_REFERENCE = "Reference miRNA has no result"
FEW_DETECTED = "Too few miRNAs detected for the global mean"
LITTLE_RNA = "Too little RNA to tell whether an undetected miRNA is low"


def settle(settings: Normalization, rules: Any) -> Normalization:
    """With what the assay declares, so that an analysis's settings say all that was done."""
    way, references = settings.normalization, settings.reference_mirnas
    if way in ("assay", "references"):
        references = references or list(getattr(rules, "references", ()))
    if way == "assay":
        way = "references" if references else "global_mean"
    affected = [*getattr(rules, "haemolysis_affected", ()), *settings.haemolysis_affected]
    return settings.model_copy(
        update={
            "normalization": way,
            "reference_mirnas": references,
            "haemolysis_affected": list(dict.fromkeys(affected)),
        }
    )


def _among(names: Sequence[str], some: Collection[str]) -> np.ndarray:
    keys = set(map(key, some))
    return np.array([key(name) in keys for name in names], dtype=bool)


def _controls(names: Sequence[str], settings: Normalization) -> np.ndarray:
    known = [normalizing.is_spike_in(n) or normalizing.is_small_rna(n) for n in names]
    return _among(names, settings.spike_ins) | np.array(known, dtype=bool)


def _require_enough(count: int, which: str, way_out: str = "") -> None:
    if count < LEAST_IN_MEAN:
        raise Refusal(
            f"A global mean takes at least {LEAST_IN_MEAN} miRNAs besides controls and those that "
            f"haemolysis affects, and {which} {count}. Name reference miRNAs, for the analysis or "
            f"in the assay's settings{way_out}.",
            field="normalization",
        )


def pool(names: Sequence[str], settings: Normalization) -> np.ndarray:
    """Which targets may enter the reference. `settings` are settled."""
    if settings.normalization != "references":
        eligible = ~_controls(names, settings) & ~_among(names, settings.haemolysis_affected)
        _require_enough(int(eligible.sum()), "this panel has")
        return eligible
    asked = settings.reference_mirnas
    if not asked:
        raise Refusal("Name the reference miRNAs, or use a global mean.", field="reference_mirnas")
    if absent := list(compress(asked, ~_among(asked, names))):
        message = f"The panel has no {listed(absent)}. Its targets are {listed(names)}."
        raise Refusal(message, field="reference_mirnas")
    return _among(names, asked)


def _reference_of(levels: Levels, settings: Normalization) -> State:
    members, way = pool(levels.names, settings), settings.normalization
    detected, offsets, least = levels.detected, None, int(members.sum())
    if way != "references":
        counts = detected[:, members].sum(axis=1)
        usual = int(np.median(counts[counts > 0])) if counts.any() else 0
        _require_enough(usual, "a typical sample here detects")
        least = ceil(usual / 2)
    if way == "global_mean":
        rows = counts >= least
        always = ~levels.undetected[rows].any(axis=0)
        members = members & always & (detected[rows].mean(axis=0) >= MOST_MEMBERS)
        other = ", or take the mean of those detected in each sample"
        _require_enough(int(members.sum()), "those detected in every sample number", other)
        # With these, a sample that lacks a member still estimates the mean of them all.
        typical = np.nanmean(levels.values[rows][:, members], axis=0)
        offsets, least = typical - typical.mean(), ceil(MOST_MEMBERS * members.sum())
    return {
        "way": way,
        "members": list(compress(levels.names, members)),
        "offsets": np.zeros(members.sum()) if offsets is None else offsets,
        "least": least,
    }


def _reference(state: State, levels: Levels) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's reference Cq, and why it has none."""
    members = levels.of(state["members"], key)
    cq = members.values - state["offsets"]
    reference = normalizing.mean_of_detected(cq, members.detected, state["least"])
    why: Any = FEW_DETECTED
    if state["way"] == "references":
        why = np.where(members.undetected.any(axis=1), NO_REFERENCE, FAILED_REFERENCE)
    return reference, np.where(np.isnan(reference), why, "").astype(object)


def fit(levels: Levels, settings: Normalization) -> State:
    settings, names = settle(settings, None), levels.names
    if (levels.values <= 0).any():
        name = names[int((levels.values <= 0).any(axis=0).argmax())]
        raise Refusal(f"{name} has a value of 0 or less, which is no Cq.", field="normalization")
    state = _reference_of(levels, settings)
    reference, _ = _reference(state, levels)
    if not (rows := ~np.isnan(reference)).any():
        message = f"No sample has all of {listed(state['members'])} detected. Choose others."
        raise Refusal(message, field="reference_mirnas")
    values, detected = normalizing.relative(levels.values, reference)[rows], levels.detected[rows]
    references = _among(names, settings.reference_mirnas)
    controls = _controls(names, settings) & ~references
    least = max(
        min(LEAST_SAMPLES, rows.sum()), ceil(round(settings.least_detected * rows.sum(), 6))
    )
    rare = (detected.sum(axis=0) < least) & ~references & ~controls
    if not (kept := ~(references | controls | rare)).any():
        message = f"No miRNA but the references is detected in {least:,} samples or more."
        raise Refusal(message, field="least_detected")
    floor = normalizing.floors(values, levels.undetected[rows], reference[rows])
    affected = _among(names, settings.haemolysis_affected)
    return state | {
        "features": list(compress(names, kept)),
        "floor": floor[kept],
        "lowest": np.maximum(np.where(detected, values, np.inf).min(axis=0), floor)[kept],
        "limit": float(levels.values[levels.undetected].max(initial=0)) or None,
        "samples": int(rows.sum()),
        "least_detected": int(least),
        "rare": list(compress(names, rare)),
        "controls": list(compress(names, controls)),
        "affected": list(compress(names, affected & kept)),
        "affected_references": list(compress(names, affected & references)),
        "keeps_affected": settings.keep_haemolysis_affected,
    }


def apply(state: State, levels: Levels, needed: Collection[str] | None = None) -> Made:
    """Features that are not `needed` may be absent, and never cost a sample its others."""
    reference, why = _reference(state, levels)
    names, floor, lowest = state["features"], state["floor"], state["lowest"]
    own = levels.of(names, key)
    values = normalizing.relative(own.values, reference)
    judged = _among(names, names if needed is None else needed)
    vague = (own.undetected & judged & (values > lowest + SLACK)).any(axis=1)
    why[vague] = LITTLE_RNA
    below = own.undetected | (values <= floor)
    values = np.where(below, np.where(np.isfinite(floor), floor, lowest), values)
    values[why != ""], below[why != ""] = np.nan, False
    return Made(values, below, why)


def require_panel(state: State, needed: Collection[str], names: Sequence[str], model: str) -> None:
    """Whether a frozen step can work on a panel of `names`."""
    members = state["members"]
    absent = list(compress(members, ~_among(members, names)))
    if absent and state["way"] != "references":
        raise Refusal(
            f"{model} is normalized to a global mean of {len(members):,} miRNAs, and this panel "
            f"lacks {len(absent):,} of them ({listed(absent)}). Run the whole panel; or choose "
            "reference miRNAs on the training round, and train and freeze a model with those.",
            field="frozen",
        )
    lacking = [f"{name} (a reference)" for name in absent]
    if lacking := [*compress(needed, ~_among(list(needed), names)), *lacking]:
        raise Refusal(
            f"{model} needs {listed(lacking)}, which this panel lacks. Use a panel with all its "
            "miRNAs and references, or train a model on those that this one has.",
            field="frozen",
        )


def made_up(state: State, rng: np.random.Generator) -> Levels:
    """Nobody's samples. The second has non-detects, and the third lacks its reference."""
    names = list(dict.fromkeys([*state["members"], *state["features"]]))
    cq = rng.uniform(20, 34, (3, len(names)))
    undetected = np.zeros(cq.shape, dtype=bool)
    undetected[1, len(state["members"]) :: 2] = undetected[2] = True
    return Levels(names, np.where(undetected, 50.0, cq), undetected)


STEP = TableStep(
    settings=Normalization,
    settle=settle,
    check=pool,
    fit=fit,
    apply=apply,
    require_panel=require_panel,
    made_up=made_up,
    positions=lambda state: {name: place for place, name in enumerate(state["features"])},
    find=key,
    set_aside=lambda state: [] if state["keeps_affected"] else state["affected"],
    method=step_words.method,
    notes=step_words.notes,
    explain=step_words.explain,
)
