"""A second frozen model in a dataset. Its step makes another table, kept beside the first."""

from dataclasses import replace

import pandas as pd

from biomarker_science.analyses.dataset import Dataset

THEIRS = "for the existing model: "


def attached(data: Dataset, model: str, theirs: Dataset) -> Dataset:
    """`theirs` has the same rows, as `model` needs them."""
    if data.traced or theirs.traced:
        data = replace(data, table=pd.concat([data.table, theirs.table.add_prefix(THEIRS)], axis=1))
    return replace(data, existing_model=model)


def own_table(data: Dataset) -> pd.DataFrame:
    own = [name for name in data.table.columns if name.startswith(THEIRS)]
    return data.table[own].rename(columns=lambda n: n.removeprefix(THEIRS)) if own else data.table
