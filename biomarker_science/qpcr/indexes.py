"""A sample's haemolysis indexes as results. They flag it, and never change a Cq."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from biomarker_science.qpcr import haemolysis as h
from biomarker_science.qpcr.names import by_key, key
from biomarker_science.qpcr.settings import CONTAMINATION, QpcrSettings

STATUSES = {
    "measured": "Measured",
    "clear": "Clear",
    "possible": "Possibly haemolysed",
    "haemolysed": "Haemolysed",
    "unknown": "Cannot tell",
}
DIFFERENCE = "mir_difference"
CQ_FLAGS = {
    "possible": "Possibly haemolysed, by its miRNAs",
    "haemolysed": "Haemolysed, by its miRNAs",
}
ABSORBANCE_FLAG = "Haemolysed, by its absorbance"
_COLUMNS = ["sample", "analyte", "value", "qualifier", "status", "reason", "sample_flag"]
Row = tuple[Any, ...]


def _rows(
    sample: str, index: str, reading: h.Reading | None, settings: QpcrSettings
) -> Iterator[Row]:
    """The index, and the share of red cells if the assay's curve is of this index."""
    flags: Mapping[str, str] = CQ_FLAGS if index == DIFFERENCE else {"haemolysed": ABSORBANCE_FLAG}
    if reading is None:
        yield sample, index, np.nan, "", "unknown", "Its two miRNAs do not give it", ""
    elif getattr(settings, index) is None:
        yield sample, index, reading.value, reading.qualifier, "measured", "", ""
    else:
        grade = h.grade(index, reading, settings)
        said = STATUSES[grade] if grade in flags else ""
        yield sample, index, reading.value, reading.qualifier, grade, said, flags.get(grade, "")
    if (curve := settings.haemolysis_curve) and curve.index == index:
        if found := reading and h.contamination(curve, reading):
            at = found.percent
            yield sample, CONTAMINATION, at.value, at.qualifier, "measured", "", ""
            for end, value in (("low", found.low), ("high", found.high)):
                if value is not None:
                    yield sample, f"{CONTAMINATION}_{end}", value, "", "measured", "", ""
        else:
            yield sample, CONTAMINATION, np.nan, "", "unknown", "Its index does not give it", ""


def from_cq(targets: pd.DataFrame, settings: QpcrSettings) -> pd.DataFrame:
    """The miRNA difference of every sample, if the panel has both miRNAs."""
    panel, rows = by_key(settings.targets), list[Row]()
    pair = [panel.get(key(name)) for name in (settings.steady_mirna, settings.red_cell_mirna)]
    if all(pair):
        own = targets.loc[targets["analyte"].isin(pair), _COLUMNS[:4]].dropna(subset="value")
        cq = {(s, name): h.Reading(*rest) for s, name, *rest in own.itertuples(index=False)}
        for sample in targets["sample"].unique():
            steady, red = (cq.get((sample, name)) for name in pair)
            reading = h.mir_difference(steady, red) if steady and red else None
            rows += _rows(sample, DIFFERENCE, reading, settings)
    return pd.DataFrame(rows, columns=_COLUMNS)


def from_absorbances(entered: pd.DataFrame, settings: QpcrSettings) -> pd.DataFrame:
    """What the lab entered, and the indexes that it allows."""
    samples: dict[str, dict[str, float]] = {}
    for sample, name, value in entered[_COLUMNS[:3]].itertuples(index=False):
        samples.setdefault(sample, {})[name] = value
    rows: list[Row] = []
    for sample, given in samples.items():
        found = h.absorbance_indexes(given)
        rows += [(sample, n, v, "", "measured", "", "") for n, v in given.items() if n not in found]
        for index, value in found.items():
            rows += _rows(sample, index, h.Reading(value), settings)
    return pd.DataFrame(rows, columns=_COLUMNS)
