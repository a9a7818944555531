"""The models on offer. Light enough for a web process: a model loads only when it is fitted."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from biomarker_science.learning.signature.options import seconds as _signature_seconds

if TYPE_CHECKING:
    from biomarker_science.learning.learner import Learner

# With more rows, the elastic net's leave-one-out takes one Newton step in place of each refit.
MOST_ROWS_REFITTED = 200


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


def _elastic_net_seconds(n: int, p: int, options: Any) -> float:
    folds = (
        options["folds"] if options["tuning"] == "kfold" else n if n <= MOST_ROWS_REFITTED else 3
    )
    return (folds + 3) * (8e-5 + n * (2.5e-7 + 2.5e-9 * p))


def _rescaling_seconds(n: int, p: int, options: Any) -> float:
    """A wide table that each split scales anew cannot be narrowed once for all of them."""
    return 1.5e-8 * n * p if options["scale"] == "sd" else 0


def _pls_da_seconds(n: int, p: int, options: Any) -> float:
    width, per_cell = min(n, p), 6e-8 if options["tuning"] == "loo" else 2e-8
    return 2e-4 + n * width * (per_cell + 2e-10 * width) + _rescaling_seconds(n, p, options)


def _svm_seconds(n: int, p: int, options: Any) -> float:
    width = min(n, p)
    if options["tuning"] == "loo":
        steps, rows = 7 * n, min(n, 24 * width)
    else:
        steps, rows = 20 * (options["folds"] + 1), n
    steps *= 10 if p < n else 1  # where the classes overlap, every cost needs its own fit
    return steps * (1e-5 + 1.5e-9 * rows * width + 4e-11 * width**3) + _rescaling_seconds(
        n, p, options
    )


def _boosted_logistic_seconds(n: int, p: int, options: Any) -> float:
    return options["most_rounds"] * (5e-4 + 6e-7 * n + 1.3e-6 * p + 8e-9 * n * p)


MODELS: dict[str, Model] = {
    "elastic_net": Model("Elastic net", 50, 99, _elastic_net_seconds),
    "pls_da": Model("PLS-DA", 150, 300, _pls_da_seconds),
    "svm": Model("Linear SVM", 50, 99, _svm_seconds),
    "random_forest": Model(
        "Random forest", 20, 59, lambda n, p, options: 0.05 + 1.6e-5 * n**1.3 * (p + 16) ** 0.5
    ),
    "xgboost": Model("Boosted trees (xgboost)", 40, 99, _boosting_seconds),
    "four_stage": Model("Four-stage boosting", 20, 39, _four_stage_seconds),
    "stacking": Model("Stacked models", 25, 79, _stacking_seconds),
    "boosted_logistic": Model("Boosted logistic regression", 25, 99, _boosted_logistic_seconds),
    "signature": Model("Penalized signature", 25, 79, _signature_seconds),
}


def learner(name: str) -> "Learner":
    return import_module(f"{__package__}.{name}").LEARNER
