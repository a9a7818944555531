"""RDML 1.0 to 1.3: experiments of runs of reactions, as XML in a zip."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pyarrow as pa

from biomarker_science.formats.qpcr import values
from biomarker_science.formats.qpcr.wells import Wells, new_frame
from biomarker_science.formats.safe_xml import child, line_of, read_xml, refusal_at
from biomarker_science.refusal import Refusal

VERSIONS = ("1.0", "1.1", "1.2", "1.3")
MAX_XML_BYTES = 256 * 2**20
_TASKS = {"std": "standard", "pos": "positive_control"} | dict.fromkeys(
    ["ntc", "nac", "ntp", "nrt"], "ntc"
)
# The points of amplification and melting curves are nearly all of a file.
_CURVES = ("adp", "mdp")
# Version 1.0 names its plates: "96-well plate; A1-H12".
_NAMED_PLATES = {"48": 8, "96": 12, "384": 24}


def check_size(size: int) -> None:
    if size > MAX_XML_BYTES:
        raise Refusal(f"Its XML is over {MAX_XML_BYTES >> 20} MB. Export fewer runs to a file.")


def read_rdml(xml: bytes) -> Wells:
    check_size(len(xml))
    root = read_xml(xml, skip=_CURVES)
    if root.tag != "rdml":
        raise refusal_at(root, "This XML is not RDML. Export the run as RDML, or as a table.")
    if (version := root.get("version", "")) not in VERSIONS:
        raise refusal_at(root, "Only RDML 1.0 to 1.3 is read. Export one of those.", version)
    rows = list(_results(root))
    found = {name: [row[name] for row in rows] for name in (rows[0] if rows else ["raw", "line"])}
    raw = pa.array(found["raw"], pa.string())
    # The standard's own mark for no Cq is -1.
    text = pa.array(np.where(values.numbers(raw) == -1, "", found["raw"]).tolist(), pa.string())
    cq = values.cq_values(text, np.array(found["line"]), lambda _: "cq")
    frame = new_frame(found | {"cq": cq})
    if (frame["raw"] == "").all():
        raise Refusal("No reaction has a Cq. Analyse the run, and export it again.")
    return Wells(f"RDML {version}", frame)


def _results(root: Element) -> Iterator[dict[str, Any]]:
    # From 1.3 on, a sample can have a type for each target.
    types = {
        (sample.get("id"), kind.get("targetId")): (kind.text or "").strip()
        for sample in root.iterfind("sample")
        for kind in sample.iterfind("type")
    }
    dyes = {dye.get("id") for dye in root.iterfind("dye")}
    experiments = root.findall("experiment")
    for experiment in experiments:
        for run in experiment.iterfind("run"):
            # Bio-Rad writes a plate as a run for each dye.
            stem, _, dye = (plate := run.get("id", "")).rpartition("_")
            plate = stem if dye in dyes else plate
            if len(experiments) > 1:
                plate = f"{experiment.get('id', '')}: {plate}"
            width = _columns(run)
            for react in run.iterfind("react"):
                well = _well(react.get("id", "").strip(), width)
                sample = child(react, "sample").get("id", "")
                for data in react.iterfind("data"):
                    target, cq = child(data, "tar").get("id", ""), data.find("cq")
                    kind = types.get((sample, target)) or types.get((sample, None), "")
                    excluded = data.find("excl")
                    yield {
                        "plate": plate,
                        "well": well,
                        "sample": sample.strip(),
                        "target": target.strip(),
                        "task": _TASKS.get(kind) or values.task(sample),
                        "raw": "" if cq is None else (cq.text or "").strip(),
                        "omitted": excluded is not None
                        and (excluded.text or "").strip().lower() != "false",
                        "line": line_of(data if cq is None else cq),
                    }


def _columns(run: Element) -> int:
    """The plate's width; 0 for a rotor or a plate of no stated shape."""
    if named := re.match(r"\s*(\d+)-well plate", run.findtext("pcrFormat", "")):
        return _NAMED_PLATES.get(named[1], 0)
    width = values.well_number(run.findtext("pcrFormat/columns", "").strip())
    return width if width > 1 else 0


def _well(name: str, width: int) -> str:
    if width and (number := values.well_number(name)):
        return values.numbered_well(number, width)
    return values.well_name(name) or ""
