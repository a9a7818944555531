"""What the signature analysis reports when there is nothing to find.

Run as `python -m benchmarks.signature_noise [DATA SETS] [REPEATS] [PERMUTATIONS]`.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

from biomarker_science.analyses.classifier import gather
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import SignatureSettings
from biomarker_science.analyses.signature.findings import find
from biomarker_science.local_executor import LocalExecutor

PEOPLE, CASES, FEATURES = 61, 22, 323


def on_noise(seed: int, **changes: Any) -> dict[str, float | None]:
    """The summary for one simulated data set."""
    names = [f"m{number}" for number in range(FEATURES)]
    x = np.random.default_rng(seed).normal(size=(PEOPLE, FEATURES))
    outcome = np.where(np.arange(PEOPLE) < CASES, "case", "control")
    table = pd.DataFrame(x, columns=names).assign(participant=range(PEOPLE), outcome=outcome)
    asked = {"case": ["case"], "features": names, "seed": seed, "permutations": 0} | changes
    settings = SignatureSettings.model_validate(asked)
    return find(
        gather(Dataset(table), settings), settings, LocalExecutor(seed, workers=1)
    ).summary()


def main(sets: int = 100, repeats: int = 2, permutations: int = 0) -> None:
    found = pd.DataFrame(
        [on_noise(seed, repeats=repeats, permutations=permutations) for seed in range(sets)]
    )
    print(found[["auc", "auc_apparent"]].agg(["mean", "sem", "std", "min", "max"]).round(3))
    print(f"Some subset passed the filter in {(found['subsets_passing'] > 0).sum()} of {sets}.")
    if permutations:
        print(f"p was 0.05 or less in {(found['permutation_p'] <= 0.05).sum()} of {sets}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
