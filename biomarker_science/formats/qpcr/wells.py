"""What every qPCR reader gives: the results as written, a row each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from biomarker_science.refusal import Problem, Refusal

COLUMNS = {
    "plate": "str",
    "well": "str",
    "sample": "str",
    "target": "str",
    "task": "str",
    "cq": "float64",
    "raw": "str",
    "omitted": "bool",
    "line": "int64",
    "verdict": "str",
}
NO_AMPLIFICATION, DOUBTED = "no_amplification", "doubted"


@dataclass(frozen=True)
class Wells:
    """No detection limit is applied: a non-detect that is written as 40 is 40 here.

    frame: plate ("" if unnamed), well ("A1" or ""), sample, target, task (sample, ntc, standard
        or positive_control), cq (NaN where the cell has no number), raw (the cell), omitted, line,
        and the software's verdict on a Cq (NO_AMPLIFICATION, DOUBTED or "").
    notes: what the reader had to assume or leave out, for whoever uploaded the file.
    """

    layout: str
    frame: pd.DataFrame
    notes: tuple[str, ...] = ()

    @property
    def needs_plate_map(self) -> bool:
        """The file names wells, but no targets or no samples."""
        return bool((self.frame["target"] == "").all() or (self.frame["sample"] == "").all())

    @property
    def amplified(self) -> pd.DataFrame:
        """The frame, without the Cq of a flat curve: noise can cross the threshold too."""
        frame = self.frame
        return frame.assign(cq=frame["cq"].mask(frame["verdict"] == NO_AMPLIFICATION))

    @property
    def summary(self) -> dict[str, Any]:
        frame = self.frame
        return {
            "layout": self.layout,
            "rows": len(frame),
            "undetermined": int(frame["cq"].isna().sum()),
            "cq_sum": round(float(frame["cq"].sum()), 6),
            "plates": int(frame["plate"].nunique()),
            "samples": len(set(frame["sample"].unique()) - {""}),
            "targets": len(set(frame["target"].unique()) - {""}),
            "omitted": int(frame["omitted"].sum()),
            "controls": int((frame["task"] != "sample").sum()),
            "needs_plate_map": self.needs_plate_map,
            "notes": list(self.notes),
        }


def new_frame(columns: Mapping[str, Any] | pd.DataFrame) -> pd.DataFrame:
    """The frame of `Wells`, from arrays or single values."""
    frame = pd.DataFrame(columns, columns=list(COLUMNS)).astype(COLUMNS).fillna({"verdict": ""})
    if frame.empty:
        raise Refusal("The file has no results. Analyse the run, and export it again.")
    return frame


def refuse_rows(rows: pd.DataFrame, message: str, shown: str | None = None) -> None:
    """Refuse these rows, if there are any, quoting the column `shown`."""
    if len(rows):
        values = rows[shown].str[:80].tolist() if shown else [None] * len(rows)
        places = zip(rows["line"].tolist(), values, strict=True)
        raise Refusal(Problem(message, line, None, value) for line, value in places)
