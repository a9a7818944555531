"""What the columns of a qPCR export are called, and which layout their names give away."""

import re
from collections.abc import Sequence

from biomarker_science.formats.grid import normalize
from biomarker_science.refusal import Problem, Refusal

# In order of preference. A name must match whole, so that "Ct Mean" is never "Ct".
_SPELLINGS = {
    "cq": "Cq, Ct, Crt, Cp, C(t), C(q), ThroughHole.Ct, Cq Value, Ct Value, Cp Value, Raw Cq, "
    "Raw Ct, Quantification Cycle, Threshold Cycle, Crossing Point",
    "well": "Well Position, Pos, Position, ThroughHole.Address, Well, Well ID, Well Name",
    "sample": "Blind Code, Sample Name, Sample, Sample ID, SampleInfo.SampleID, Code, Specimen, "
    "Specimen ID, Patient, Patient ID, Subject, Samples",
    "target": "Target Name, Target, Detector, Detector Name, Assay.Assay Name, miRNA, miRNA Name, "
    "miRNA ID, microRNA, miR, Gene, Gene Name, Assay Name, Assay, Assay.Assay ID, Assay ID, "
    "Targets, miRNAs, Genes",
    "assay": "Assay.Assay ID",
    "task": "Task, Content, Sample Type, Type",
    "plate": "Plate, Plate ID, Plate Name, Plate Barcode, OpenArrayPlate.SerialNumber, "
    "Filename, Experiment Name",
    "omit": "Omit, Omitted, Exclude, Excluded, Outlier, ThroughHole.Outlier",
    "include": "Include",
}
# Applied Biosystems' software spells Ct with a Cyrillic letter, and "?" is that letter lost.
_LETTERS = str.maketrans({"т": "t", "с": "c", "-": None})
_REPLICATE = re.compile(r"c[qtp](rep(licate)?)?\d")
_STATISTIC = (
    r"(mean|avg|average|median|sd|se|std|stdev|dev|conf|confidence|delta|d|δ|∆|\?|endo|threshold"
    r"|norm|normali[sz]ed|adjusted|eq|error|min|max|[()])"
)
_LOOK_ALIKE = re.compile(rf"{_STATISTIC}{{0,6}}(c[qtp]|crt|c\(t\)){_STATISTIC}{{0,6}}")
_GENOTYPING = re.compile(r"allele[12xy]\w*|snpassay\w*|rfu[12]")
_CURVES = {"rn", "deltarn", "fluorescence", "fluor", "rfu"}


def key(header: str) -> str:
    return normalize(header).translate(_LETTERS).replace("c?", "ct")


NAMES = {role: [key(name) for name in names.split(", ")] for role, names in _SPELLINGS.items()}
EXPECTED = {normalize(name) for names in _SPELLINGS.values() for name in names.split(", ")} | {
    "cт",
    "cycle",
}


def places(header: Sequence[str], role: str) -> list[int]:
    """The columns that could have this role, the likeliest first."""
    keys = [key(name) for name in header]
    found = [place for place, name in enumerate(keys) if name in NAMES[role]]
    return sorted(found, key=lambda place: NAMES[role].index(keys[place]))


def cq_places(header: Sequence[str]) -> list[int]:
    """The Cq column, or one for each replicate (Cq 1, Cq 2, ...)."""
    keys = [key(name) for name in header]
    found = places(header, "cq")
    # With no column of samples, CT1 and CT2 are samples in a matrix.
    if not found and places(header, "sample"):
        found = [place for place, name in enumerate(header) if is_replicate(name)]
    # Beside wells or fluorescence, "Cycle" counts the points of a curve.
    if not found and "cycle" in keys and not places(header, "well") and _CURVES.isdisjoint(keys):
        return [keys.index("cycle")]
    return found


def is_replicate(header: str) -> bool:
    return bool(_REPLICATE.fullmatch(key(header)))


def refuse_other_exports(header: Sequence[str], line: int) -> None:
    """Say what a table is, if it is not one Cq a row and cannot be a matrix of them either."""
    keys = [key(name) for name in header]
    alike = [name for name in header if _LOOK_ALIKE.fullmatch(key(name))]
    if any(map(_GENOTYPING.fullmatch, keys)):
        message = (
            "This is a genotyping export: it has allele calls, and no Cq for each target. "
            "Export the results of an expression run (comparative Ct or standard curve)."
        )
    elif any(key(name) != "cp" for name in header if key(name) in NAMES["cq"]):
        message = "There is a Cq column, but none for the target or the well. Add a Target column."
    elif derived := [name for name in alike if key(name) != "cp"]:
        message = (
            f'There is no Cq column. "{derived[0].strip()[:40]}" is worked out from the Cq values '
            "and cannot stand in for them. Export each well's own Cq (or Ct, Crt, Cp)."
        )
    elif "cycle" in keys:
        message = "These are amplification curves, with no Cq column. Export the results table."
    elif places(header, "sample") and places(header, "target"):
        message = 'There is no Cq column. Name the column that holds the Cq values "Cq".'
    else:
        return
    raise Refusal([Problem(message, line)])


def layout(header: Sequence[str]) -> str:
    keys = {key(name) for name in header}
    if "throughholect" in keys:
        return "OpenArray"
    if "cp" in keys and keys & {"pos", "position"}:
        return "LightCycler"
    if {"fluor", "content"} <= keys:
        return "Bio-Rad CFX"
    if "task" in keys and keys & {"detector", "detectorname"}:
        return "SDS"
    if {"well", "task"} <= keys and keys & {"wellposition", "reporter"}:
        return "QuantStudio"
    return "long table"
