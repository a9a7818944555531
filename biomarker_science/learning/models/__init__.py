"""The models on offer. Light enough for a web process: a model loads only when it is fitted."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from biomarker_science.learning.learner import Learner


@dataclass(frozen=True)
class Model:
    """The module of this name has its `LEARNER`.

    splits, permutations: the defaults, which end within ten minutes on two cores.
    seconds(rows, columns, options): about how long one tuned fit takes on one core.
    """

    title: str
    splits: int
    permutations: int
    seconds: Callable[[int, int, Any], float]


def _four_stage_seconds(n: int, p: int, options: Any) -> float:
    return MODELS["xgboost"].seconds(n, p, options) + 0.15 + n * (1.2e-3 + 2.5e-5 * min(p, 200))


def _stacking_seconds(n: int, p: int, options: Any) -> float:
    return MODELS["xgboost"].seconds(n, p, options) + 0.04 + n * 1.5e-4 + 1e-8 * n * n * p


def _boosting_seconds(rows: int, columns: int, options: Any) -> float:
    folds = rows if options["tuning"] == "loo" else options["folds"]
    boosted = min(columns, max(rows, 200))  # a wide table is screened first
    return folds * (0.015 + rows * (4.5e-6 * boosted + 1e-8 * columns))


MODELS: dict[str, Model] = {
    "elastic_net": Model("Elastic net", 50, 99, lambda n, p, options: 0.05),
    "pls_da": Model("PLS-DA", 150, 300, lambda n, p, options: 0.005),
    "svm": Model("Linear SVM", 50, 99, lambda n, p, options: 0.1),
    "random_forest": Model(
        "Random forest", 20, 99, lambda n, p, options: 0.05 + 1.6e-5 * n**1.3 * (p + 16) ** 0.5
    ),
    "xgboost": Model("Boosted trees (xgboost)", 40, 99, _boosting_seconds),
    "four_stage": Model("Four-stage boosting", 20, 39, _four_stage_seconds),
    "stacking": Model("Stacked models", 25, 79, _stacking_seconds),
}


def learner(name: str) -> "Learner":
    return import_module(f"{__package__}.{name}").LEARNER
