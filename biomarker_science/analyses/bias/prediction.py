"""How well the fields alone, with no measurement, tell cases from controls."""

from typing import Any

import numpy as np

from biomarker_science.analyses.bias.findings import Findings
from biomarker_science.design.differences import Difference
from biomarker_science.executor import Executor
from biomarker_science.stats import roc
from biomarker_science.stats.association import ranks
from biomarker_science.stats.estimate import Estimate

FOLDS = 5
LEAST_PER_CLASS = 2 * FOLDS


def _model(numbers: list[int], categories: list[int]) -> Any:
    from sklearn.compose import make_column_transformer
    from sklearn.impute import MissingIndicator
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, SplineTransformer

    curves = SplineTransformer(n_knots=5, degree=1, handle_missing="zeros")
    steps = make_column_transformer(
        (curves, numbers),
        (MissingIndicator(features="all"), numbers),
        (OneHotEncoder(handle_unknown="ignore"), categories),
    )
    return make_pipeline(steps, LogisticRegression(class_weight="balanced", max_iter=1000))


def from_fields(found: Findings, seed: int, confidence: float, executor: Executor) -> Estimate:
    """The AUC of each participant's prediction by a model that was fitted without them."""
    case = found.people.case
    tested = {one.field.name for one in found.comparisons if isinstance(one.found, Difference)}
    fields = [field for field in found.fields.found if field.name in tested]
    if not fields:
        return Estimate(why="No field could be tested.")
    if min(case.sum(), (~case).sum()) < LEAST_PER_CLASS:
        return Estimate(why=f"It takes {LEAST_PER_CLASS} cases and {LEAST_PER_CLASS} controls.")

    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    named = np.array([field.kind == "category" for field in fields])
    table = np.column_stack(
        [
            cells.factorize(sort=True)[0] if is_named else ranks(cells.to_numpy(float))
            for cells, is_named in zip(
                (found.people.fields[field.name] for field in fields), named, strict=True
            )
        ]
    ).astype(float)
    model = _model(np.flatnonzero(~named).tolist(), np.flatnonzero(named).tolist())
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    predicted = cross_val_predict(model, table, case, cv=folds, method="decision_function")
    return roc.auc(
        predicted.round(9),
        case,
        np.arange(len(case)),
        confidence=confidence,
        resamples=0,
        executor=executor,
        name="Fields alone",
    )
