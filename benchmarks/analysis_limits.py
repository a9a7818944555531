"""For `limits`: simulated tables and settings just past what each analysis takes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from apps.core.inputs.schema import validate
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.design.fields import Field
from biomarker_science.design.sample_size import size_for
from biomarker_science.design.selection import Rules, select
from biomarker_science.gcms.warping import cuts
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.seldi.peaks import learning
from biomarker_science.seldi.peaks.settings import PeakSettings
from biomarker_science.traces import Trace

# Words that the refusal must have, and how to prepare the attempt, which is not timed.
Case = tuple[str, Callable[[], Callable[[], Any]]]


def names(count: int) -> list[str]:
    return [f"m{number}" for number in range(count)]


def people(rows: int = 60, markers: int = 4, **columns: Any) -> pd.DataFrame:
    """Each of `columns` repeats its values down the rows."""
    values = np.random.default_rng(0).normal(25, 1, (rows, markers)).round(1)
    given = {"participant": names(rows), "outcome": ["ill", "well"], **columns}
    about = pd.DataFrame({name: np.resize(cells, rows) for name, cells in given.items()})
    return pd.concat([about, pd.DataFrame(values, columns=names(markers))], axis=1)


def _run(name: str, table: Callable[[], pd.DataFrame] = people, **settings: Any) -> Any:
    def attempt(data: Dataset) -> None:
        analysis = ANALYSES[name]
        analysis.run(data, validate(analysis.settings, settings), LocalExecutor(1, workers=1))

    return lambda: partial(attempt, Dataset(table()))


def _labs() -> pd.DataFrame:
    return pd.DataFrame({"sample": "a", "lab": names(31), "result": "positive"})


def _series(rows: int, mirnas: int, levels: int) -> Callable[[], pd.DataFrame]:
    table = partial(people, rows, mirnas, percent=np.arange(levels) / 10)
    return lambda: table().drop(columns=["participant", "outcome"])


def _strata() -> Callable[[], Any]:
    bank = people(2002, town=np.repeat(names(1001), 2))
    rules = Rules(["ill"], ["well"], match=["town"])
    return partial(select, bank, [Field("town", "Town", "category")], rules)


def _peaks() -> Callable[[], Any]:
    listed = Trace(np.geomspace(1000, 200_000, 10_001), np.ones(10_001), peaks_only=True)
    return partial(learning.fit, [listed] * 20, PeakSettings(mass_window=0.0001))


ILL: dict[str, Any] = {"case": ["ill"]}
THIRTEEN = partial(people, 130, outcome=names(13))
CASES: list[Case] = [
    ("limit is 30", _run("agreement", _labs)),
    ("25,000,000", _run("explore", partial(people, 5001, 5000))),
    ("equal to 1000", _run("classifier", splits=1001, **ILL)),
    ("equal to 10000", _run("classifier", permutations=10_001, **ILL)),
    ("1,000,000", _run("classifier", splits=1000, permutations=1000, **ILL)),
    ("24", _run("contrasts", contrasts=[f"ill vs {name}" for name in names(25)])),
    (
        "limit is 50",
        _run("signature", partial(people, 200, 51), search="fixed", features=names(51), **ILL),
    ),
    (
        "262,143",
        _run("signature", partial(people, 200, 19), search="all_subsets", candidates=19, **ILL),
    ),
    ("limit is 12", _run("screening", THIRTEEN, case=["m0"], compare="groups")),
    ("limit is 12", _run("references", THIRTEEN, compare="groups")),
    ("3,000 candidates", _run("references", partial(people, 20, 3001), **ILL)),
    ("12 items", _run("accuracy", marker="m0", by=names(13), **ILL)),
    ("1,000 rows", _run("haemolysis", _series(1001, 2, 5))),
    ("2,500 columns", _run("haemolysis", _series(10, 2501, 5))),
    ("limit is 24", _run("haemolysis", _series(25, 2, 25))),
    ("limit is 1,000", _strata),
    ("100,000 people", lambda: partial(size_for, 0.9, 0.8036, 0.8, 0.95)),
    ("limit is 10,000", _peaks),
    ("200,000,000", lambda: partial(cuts, *np.ones((2, 100_100)), 6, 1, 1.0)),
]
