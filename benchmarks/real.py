"""Public SELDI-TOF data, through the portal to a classifier. It needs PUBLIC_DATA_DIR."""

import os
from collections.abc import Iterator
from pathlib import Path

from tests import public_studies

SPLITS = 25
# Cases, controls and permutations. Only the small set's AUC could be chance.
CONTRASTS = {
    public_studies.evms: [("pca", "control", 0), ("pca", "bph", 0)],
    public_studies.imac: [("cancer", "normal", 99)],
}
SHOWN = ("cases", "controls", "features", "sensitivity", "specificity")


def rows() -> Iterator[str]:
    if not (folder := os.environ.get("PUBLIC_DATA_DIR")):
        yield "Real SELDI-TOF data: skipped, as PUBLIC_DATA_DIR is not set"
        return
    for take_in, contrasts in CONTRASTS.items():
        study = take_in(Path(folder))
        for case, control, permutations in contrasts:
            report = study.classify(case, control, splits=SPLITS, permutations=permutations)
            title = f"{study.name.upper()}, {case} against {control}"
            figures = ", ".join(f"{key} {report['summary'][key]:.3g}" for key in SHOWN)
            yield "\n  ".join([title, report["answer"], figures, *report["notes"]])
