"""Each well of a run, with what became of it."""

import numpy as np
import pandas as pd

from biomarker_science.assay_kind import NEGATIVE_CONTROL, RunFile
from biomarker_science.design.layouts import LAYOUTS
from biomarker_science.matching import SAMPLE
from biomarker_science.qpcr.calls import DETECTED, FAILED, NOT_DETECTED, combine
from biomarker_science.qpcr.names import by_key
from biomarker_science.qpcr.settings import QpcrSettings

OMITTED, AMPLIFIED = "omitted", "This no-template control amplified"
UNPLACED_COLUMNS = 12
Grid = list[tuple[str, list[list[int]]]]


def judged(run: RunFile, settings: QpcrSettings) -> pd.DataFrame:
    """The run's arrays with sample, state, kind, failed and note."""
    results = combine(run.arrays[run.arrays["role"] == SAMPLE], settings)
    words = ["status", "reason", "flags"]
    wells = run.arrays.merge(results[["reading", "key", *words]], "left", ["reading", "key"])
    status, reason, flags = (wells.pop(name).astype(object).fillna("") for name in words)
    seen, omitted = wells["cq"] < settings.detection_limit, wells["omitted"]
    amplified = (wells["role"] == NEGATIVE_CONTROL) & seen & ~omitted
    listed = [wells["key"].isin(by_key(names)) for names in (settings.targets, settings.spike_ins)]
    return wells.assign(
        sample=run.readings["name"].to_numpy()[wells["reading"]],
        state=np.select([omitted, seen], [OMITTED, DETECTED], NOT_DETECTED),
        kind=np.select(listed, ["target", "spike_in"], "other"),
        failed=status == FAILED,
        note=np.select([amplified, status == FAILED], [AMPLIFIED, reason], flags),
    )


def sheets(wells: pd.DataFrame) -> list[pd.DataFrame]:
    """What is shown at once: a plate or card, or one sample's wells where they have no places or
    share them with another's, as cards without names do."""
    found = []
    for _, plate in wells.groupby("plate", sort=False):
        placed = (plate["well"] != "").all() and plate.groupby("well")[
            "reading"
        ].nunique().max() == 1
        found += [plate] if placed else [own for _, own in plate.groupby("reading", sort=False)]
    return found


def grid(places: list[str]) -> Grid:
    """Rows with their labels; each cell lists the positions in `places` that lie there.

    The plate is the smaller of 96 and 384 wells that holds them. Otherwise they are in file order.
    """
    at: dict[str, list[int]] = {}
    for position, place in enumerate(places):
        at.setdefault(place, []).append(position)
    for layout in (LAYOUTS["plate_96"], LAYOUTS["plate_384"]):
        rows = {row: [f"{row}{n + 1}" for n in range(layout.columns)] for row in layout.rows}
        if at.keys() <= {well for wells in rows.values() for well in wells}:
            return [(row, [at.get(well, []) for well in wells]) for row, wells in rows.items()]
    width = UNPLACED_COLUMNS * (2 if len(places) > 96 else 1)
    return [
        (str(first + 1), [[n] for n in range(first, min(first + width, len(places)))])
        for first in range(0, len(places), width)
    ]
