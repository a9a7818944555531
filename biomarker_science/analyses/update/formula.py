"""A frozen model as a logistic formula, and the model that an update makes of it."""

from typing import Any, NamedTuple

import numpy as np

from biomarker_science.learning.frozen import Frozen


class Formula(NamedTuple):
    """Log-odds, on the scale of the prepared features. `terms` starts with the intercept."""

    columns: np.ndarray
    terms: np.ndarray


def of(model: Frozen) -> Formula | None:
    if model.learner not in ("signature", "elastic_net"):
        return None
    weights = np.asarray(model.state["coefficients"], float)
    columns = np.asarray(model.state.get("columns", np.arange(len(weights))), int)
    kept = (weights != 0) & model.used[columns]
    return Formula(columns[kept], np.r_[model.state["intercept"], weights[kept]])


def in_own_units(model: Frozen, formula: Formula) -> np.ndarray:
    """The terms for features as they are measured."""
    slopes = formula.terms[1:] * model.preparation["factor"][formula.columns]
    return np.r_[formula.terms[0] - slopes @ model.preparation["centre"][formula.columns], slopes]


def line(method: str, fitted: np.ndarray) -> tuple[float, float]:
    """The a and b of a + b * old log-odds."""
    return float(fitted[0]), float(fitted[1]) if method == "recalibrate" else 1.0


def changed(model: Frozen, method: str, fitted: np.ndarray) -> Frozen:
    """Its score is the updated risk. All but its arithmetic is still the parent's."""
    a, b = line(method, fitted)
    if not (old := of(model)):
        then_a, then_b = model.recalibration or (0.0, 1.0)
        return model.model_copy(update={"recalibration": (a + b * then_a, b * then_b)})
    terms = fitted if method == "refit" else np.r_[a + b * old.terms[0], b * old.terms[1:]]
    state: dict[str, Any] = {"columns": old.columns, "coefficients": terms[1:]}
    if model.learner == "elastic_net":
        state = {"coefficients": np.bincount(old.columns, terms[1:], len(model.features))}
    return model.model_copy(update={"state": state | {"intercept": float(terms[0])}})
