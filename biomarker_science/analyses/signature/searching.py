"""The search on everyone, which gives the printed formula and the ranked table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from biomarker_science.executor import Executor
from biomarker_science.learning import preparing
from biomarker_science.learning.engine import People
from biomarker_science.learning.learner import Options
from biomarker_science.learning.signature import pmle
from biomarker_science.learning.signature.judging import Signature
from biomarker_science.learning.signature.search import search

CRITERIA = ("penalty", "df", "aic", "bic", "aic_c")


@dataclass(frozen=True)
class Searched:
    """trace: of the best signature, unless its coefficients are not a penalized fit's."""

    ranked: list[Signature]
    candidates: list[int]
    tried: int
    passing: int
    trace: list[dict[str, float]]

    @property
    def best(self) -> Signature:
        return self.ranked[0]


def _in_table_order(signature: Signature) -> Signature:
    pairs = sorted(zip(signature.columns, signature.coefficients, strict=True))
    return replace(signature, columns=[c for c, _ in pairs], coefficients=[b for _, b in pairs])


def _search(shared: dict[str, Any], unit: None, rng: np.random.Generator) -> dict[str, Any]:
    x, y, options = shared["x"], shared["y"], shared["options"]
    x = preparing.apply(preparing.fit(x, scale=False), x)
    found, rows = search(x, y, options), []
    if found.best.aic_c is not None:
        trace = pmle.fit(
            x[:, found.best.columns], y, options.get("penalties", pmle.PENALTIES)
        ).trace
        table = np.column_stack([getattr(trace, name) for name in CRITERIA])
        rows = [dict(zip(CRITERIA, row, strict=True)) for row in table.tolist()]
    return {
        "ranked": [vars(_in_table_order(one)) for one in found.ranked],
        "candidates": found.candidates,
        "tried": found.tried,
        "passing": found.passed,
        "trace": rows,
    }


def on_everyone(people: People, options: Options, executor: Executor) -> Searched:
    shared = {"x": people.x, "y": people.y, "options": dict(options)}
    [found] = executor.map("Search on everyone", _search, shared, [None])
    return replace(Searched(**found), ranked=[Signature(**one) for one in found["ranked"]])
