"""Public data, through the portal to a classifier or a signature. It needs PUBLIC_DATA_DIR."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tests import public_studies

SPLITS = 25
# Cases, controls and permutations. Only the small set's AUC could be chance.
CONTRASTS = {
    public_studies.evms: [("pca", "control", 0), ("pca", "bph", 0)],
    public_studies.imac: [("cancer", "normal", 99)],
}
SHOWN = ("cases", "controls", "features", "sensitivity", "specificity")
OF_A_PANEL = {
    "references": (),
    "screening": (),
    "signature": ("cases", "controls", "features", "auc", "auc_apparent", "brier"),
}


def _row(title: str, report: dict[str, Any], shown: Iterable[str]) -> str:
    figures = ", ".join(f"{key} {report['summary'][key]:.3g}" for key in shown)
    return "\n  ".join(filter(None, [title, report["answer"], figures, *report["notes"]]))


def _spectra(folder: Path) -> Iterator[str]:
    for take_in, contrasts in CONTRASTS.items():
        study = take_in(folder)
        for case, control, permutations in contrasts:
            report = study.classify(case, control, splits=SPLITS, permutations=permutations)
            yield _row(f"{study.name.upper()}, {case} against {control}", report, SHOWN)


def _mirnas(folder: Path) -> Iterator[str]:
    study = public_studies.mestdagh(folder)
    for name, shown in OF_A_PANEL.items():
        yield _row(f"Mestdagh, {name}", study.analyse(name, "MNA", "MNSC"), shown)


def rows() -> Iterator[str]:
    if not (folder := os.environ.get("PUBLIC_DATA_DIR")):
        yield "Real data: skipped, as PUBLIC_DATA_DIR is not set"
        return
    yield from _spectra(Path(folder))
    yield from _mirnas(Path(folder))
