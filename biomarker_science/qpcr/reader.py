"""An export's wells as readings. A reading is one sample's wells on one plate or card."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from biomarker_science.assay_kind import NEGATIVE_CONTROL, POSITIVE_CONTROL, STANDARD, RunFile
from biomarker_science.design.codes import valid_codes
from biomarker_science.formats import qpcr
from biomarker_science.formats.qpcr.wells import DOUBTED
from biomarker_science.formats.roles import roles
from biomarker_science.formats.table import naming
from biomarker_science.general.reader import sample_of
from biomarker_science.matching import SAMPLE
from biomarker_science.qpcr.controls import with_controls
from biomarker_science.qpcr.names import by_key, key
from biomarker_science.qpcr.settings import QpcrSettings
from biomarker_science.refusal import Refusal

NAMES_SHOWN = 20
# The baseline is set in the first cycles, so no true signal crosses the threshold there.
EARLIEST_CQ = 5
_TASKS = {"ntc": NEGATIVE_CONTROL, "standard": STANDARD, "positive_control": POSITIVE_CONTROL}
_UNNAMED = {
    SAMPLE: "(no name)",
    NEGATIVE_CONTROL: "NTC",
    STANDARD: "Standard",
    POSITIVE_CONTROL: "Positive control",
}
NEEDS_MAP = (
    "This export does not say which sample and target each well holds. Add its plate map: a table "
    "with the columns Well, Sample and Target."
)


class _Well(NamedTuple):
    reading: int
    name: str
    plate: str
    target: str
    key: str
    role: str
    cq: float
    ntc_cq: float
    omitted: bool


def read_run(data: bytes, name: str, settings: QpcrSettings | None = None) -> RunFile:
    wells = _wells(data, name, settings)
    if settings and wells.needs_plate_map:
        raise Refusal(NEEDS_MAP, source=name)
    return _as_run(wells, settings)


def read_mapped(
    data: bytes, name: str, plate_map: bytes, map_name: str, settings: QpcrSettings
) -> RunFile:
    wells, plan = _wells(data, name, settings), qpcr.read_plate_map(plate_map, map_name)
    with naming(name):
        return _as_run(qpcr.lay_over(wells, plan), settings)


def _wells(data: bytes, name: str, settings: QpcrSettings | None) -> qpcr.Wells:
    panel = by_key([*settings.targets, *settings.spike_ins] if settings else ())
    return qpcr.read(
        data,
        name,
        is_sample=lambda text: bool(valid_codes(text.upper())),
        is_target=lambda text: key(text) in panel,
    )


def _roles(wells: pd.DataFrame) -> "pd.Series[str]":
    """The task, or else the name: NTC is often typed for a well that is left as Unknown."""
    names = [name for name in wells["sample"].unique() if not valid_codes(name.upper())]
    found = roles(pa.array(names, pa.string()), pa.array([""] * len(names), pa.string()))
    by_name = wells["sample"].map(dict(zip(names, found, strict=True)))
    return wells["task"].map(_TASKS).astype(object).fillna(by_name.astype(object)).fillna(SAMPLE)


def _as_run(found: qpcr.Wells, settings: QpcrSettings | None) -> RunFile:
    wells = found.amplified.astype(
        dict.fromkeys(["plate", "well", "sample", "target", "task"], object)
    )
    named = wells["target"] != ""
    untargeted = int((~named & wells["cq"].notna()).sum())
    unused = (wells["sample"] == "") & (wells["task"] == SAMPLE) & wells["cq"].isna()
    wells = wells[named & ~unused].reset_index(drop=True)
    wells["role"] = _roles(wells)
    wells["name"] = wells["sample"].where(wells["sample"] != "", wells["role"].map(_UNNAMED))
    wells["key"] = wells["target"].map({t: key(t) for t in wells["target"].unique()})
    sample = wells["name"].map({n: sample_of(n) for n in wells["name"].unique()})
    wells["reading"] = wells.groupby([sample, "role", "plate"], sort=False).ngroup()
    wells["doubted"] = (wells["verdict"] == DOUBTED) | (wells["cq"] < EARLIEST_CQ)
    wells = with_controls(wells)
    first = wells.drop_duplicates("reading", ignore_index=True)
    readings = first[["name", "plate", "role", "line"]].assign(source="", group="")
    columns = ["reading", "plate", "well", "target", "key", "role", "cq", "omitted", "ntc_cq"]
    summary = found.summary | (_checks(wells, untargeted, settings) if settings else {})
    return RunFile(found.layout, readings, wells[[*columns, "doubted"]], summary)


def _checks(frame: pd.DataFrame, untargeted: int, settings: QpcrSettings) -> dict[str, Any]:
    """On plain rows: a plate is so small that pandas would take ten times as long."""
    wells = list(map(_Well._make, zip(*(frame[n].tolist() for n in _Well._fields), strict=True)))
    panel, spike_ins = by_key(settings.targets), by_key(settings.spike_ins)
    samples = [well for well in wells if well.role == SAMPLE]
    of_panel = [well for well in samples if well.key in panel]
    ntcs = {(w.plate, w.key) for w in wells if w.role == NEGATIVE_CONTROL and not w.omitted}
    spellings: dict[str, dict[str, None]] = defaultdict(dict)
    amplified: dict[tuple[str, str], _Well] = {}
    for well in of_panel:
        spellings[well.key][well.target] = None
        if well.ntc_cq < settings.detection_limit:
            amplified.setdefault((well.plate, well.key), well)
    spiked = {well.key for well in samples}
    strangers = (w.target for w in wells if w.key not in panel and w.key not in spike_ins)
    return {
        "sample_count": len({well.reading for well in samples}),
        "panel_targets": len(spellings),
        "wells": len(wells),
        "omitted_wells": sum(well.omitted for well in wells),
        "untargeted": untargeted,
        "not_in_panel": list(dict.fromkeys(strangers)),
        "spelled_twice": [" = ".join(own) for _, own in sorted(spellings.items()) if len(own) > 1],
        "spike_ins_absent": [name for name in settings.spike_ins if key(name) not in spiked],
        "without_ntc": len({w.key for w in of_panel if (w.plate, w.key) not in ntcs}),
        "too_early": [
            f"{w.name} {w.target} (Cq {w.cq:.1f})"
            for w in of_panel
            if w.cq < EARLIEST_CQ and not w.omitted
        ],
        "ntc_amplified": [
            f"{w.target} (Cq {w.ntc_cq:.1f}{', ' * bool(w.plate)}{w.plate})"
            for w in amplified.values()
        ],
    }


def covers(
    run: RunFile, groups: Sequence[str], settings: QpcrSettings
) -> list[tuple[str, ...] | None]:
    """A control that the file names is judged target by target, and never rejects its run."""
    wells = run.arrays[run.arrays["role"] == SAMPLE]
    at = pd.Index(list(by_key(settings.targets))).get_indexer(pd.Index(wells["key"]))
    held = np.zeros((len(run.readings), len(settings.targets)), bool)
    held[wells["reading"].to_numpy()[at >= 0], at[at >= 0]] = True
    targets = np.array(settings.targets, dtype=object)
    return [tuple(targets[own]) for own in held]


def remarks(summary: dict[str, Any]) -> list[str]:
    listed = {
        "ntc_amplified": "A no-template control amplified, so on its plate this target is flagged, "
        "or fails where a sample comes too close",
        "too_early": f"A Cq under {EARLIEST_CQ} is usually a fault of the baseline, and flags its "
        "target. Omit these wells and export again, or set their targets aside in review",
        "not_in_panel": "Targets that are not in the assay's panel, and get no result",
        "spelled_twice": "Names that are taken as one target, whose wells are combined",
        "spike_ins_absent": "Spike-ins that were not run, and so are not checked",
    }
    counted = {
        "omitted_wells": "Omitted wells, which are left out",
        "untargeted": "Wells with a Cq but no target, which are left out",
        "without_ntc": "Targets without a no-template control on their plate",
    }
    said = list(summary["notes"])
    for name, words in listed.items():
        if names := summary[name]:
            more = len(names) - NAMES_SHOWN
            rest = f" and {more:,} more, which the plate view names" * (more > 0)
            said.append(f"{words}: {', '.join(names[:NAMES_SHOWN])}{rest}.")
    return said + [f"{words}: {summary[n]:,}." for n, words in counted.items() if summary[n]]
