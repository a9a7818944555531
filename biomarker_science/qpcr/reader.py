"""An export's wells as readings. A reading is one sample's wells on one plate or card."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from biomarker_science.assay_kind import NEGATIVE_CONTROL, POSITIVE_CONTROL, STANDARD, RunFile
from biomarker_science.design.codes import valid_codes
from biomarker_science.formats import qpcr
from biomarker_science.formats.qpcr.wells import DOUBTED, NO_AMPLIFICATION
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
    wells = found.frame.astype(dict.fromkeys(["plate", "well", "sample", "target", "task"], object))
    named = wells["target"] != ""
    untargeted = int((~named & wells["cq"].notna()).sum())
    unused = (wells["sample"] == "") & (wells["task"] == SAMPLE) & wells["cq"].isna()
    wells = wells[named & ~unused].reset_index(drop=True)
    wells["role"] = _roles(wells)
    wells["name"] = wells["sample"].where(wells["sample"] != "", wells["role"].map(_UNNAMED))
    wells["key"] = wells["target"].map({t: key(t) for t in wells["target"].unique()})
    sample = wells["name"].map({n: sample_of(n) for n in wells["name"].unique()})
    wells["reading"] = wells.groupby([sample, "role", "plate"], sort=False).ngroup()
    # Noise can cross the threshold in a well whose curve the software found flat.
    wells["cq"] = wells["cq"].mask(wells["verdict"] == NO_AMPLIFICATION)
    wells["doubted"] = (wells["verdict"] == DOUBTED) | (wells["cq"] < EARLIEST_CQ)
    wells = with_controls(wells)
    first = wells.drop_duplicates("reading", ignore_index=True)
    readings = first[["name", "plate", "role", "line"]].assign(source="", group="")
    columns = ["reading", "plate", "well", "target", "key", "role", "cq", "omitted", "ntc_cq"]
    summary = found.summary | (_checks(wells, untargeted, settings) if settings else {})
    return RunFile(found.layout, readings, wells[[*columns, "doubted"]], summary)


def _checks(wells: pd.DataFrame, untargeted: int, settings: QpcrSettings) -> dict[str, Any]:
    ours = wells["key"].isin(by_key([*settings.targets, *settings.spike_ins]))
    samples = wells[wells["role"] == SAMPLE]
    of_panel = samples[samples["key"].isin(by_key(settings.targets))]
    ntcs = wells[(wells["role"] == NEGATIVE_CONTROL) & ~wells["omitted"]]
    amplified = of_panel[of_panel["ntc_cq"] < settings.detection_limit]
    has_ntc = pd.MultiIndex.from_frame(of_panel[["plate", "key"]]).isin(
        pd.MultiIndex.from_frame(ntcs[["plate", "key"]])
    )
    spellings = of_panel.drop_duplicates("target").groupby("key")["target"].agg(list)
    spiked = set(samples["key"])
    return {
        "sample_count": int(samples["reading"].nunique()),
        "panel_targets": int(of_panel["key"].nunique()),
        "wells": len(wells),
        "omitted_wells": int(wells["omitted"].sum()),
        "untargeted": untargeted,
        "not_in_panel": wells.loc[~ours, "target"].unique().tolist(),
        "spelled_twice": [" = ".join(names) for names in spellings if len(names) > 1],
        "spike_ins_absent": [name for name in settings.spike_ins if key(name) not in spiked],
        "without_ntc": int(of_panel.loc[~has_ntc, "key"].nunique()),
        "too_early": [
            f"{row['name']} {row['target']} (Cq {row['cq']:.1f})"
            for row in of_panel[(of_panel["cq"] < EARLIEST_CQ) & ~of_panel["omitted"]].to_dict(
                "records"
            )
        ],
        "ntc_amplified": [
            f"{row['target']} (Cq {row['ntc_cq']:.1f}{', ' * bool(row['plate'])}{row['plate']})"
            for row in amplified.drop_duplicates(["plate", "key"]).to_dict("records")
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
