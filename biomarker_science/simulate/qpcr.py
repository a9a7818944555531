"""A simulated plasma miRNA panel. The names are real; every level and effect is made up."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

LIMIT = 35.0


class Mirna(NamedTuple):
    """cq: in healthy plasma. spread: the SD between people. effect: the cases' rise, in cycles.
    red_cells: how many times its plasma level 1% of red cells add."""

    cq: float
    spread: float = 0.7
    effect: float = 0.0
    red_cells: float = 0.0


_NAMED = {
    "hsa-miR-103a-3p": Mirna(26, 0.1),
    "hsa-miR-191-5p": Mirna(27, 0.1),
    "hsa-miR-423-5p": Mirna(28, 0.1),
    "hsa-miR-21-5p": Mirna(24, effect=0.8),
    "hsa-miR-378a-3p": Mirna(29, effect=0.7),
    "hsa-miR-150-5p": Mirna(26.5, effect=-0.7),
    "hsa-miR-23a-3p": Mirna(24.5, 0.2),
    "hsa-miR-451a": Mirna(21.5, 0.4, red_cells=120),
    "hsa-miR-16-5p": Mirna(21, 0.4, red_cells=40),
    "hsa-miR-486-5p": Mirna(25, 0.5, red_cells=60),
    "hsa-miR-21-3p": Mirna(31),
    "hsa-miR-122-5p": Mirna(34.5, 1.2),
    "hsa-miR-92a-3p": Mirna(23, 0.5, red_cells=25),
    "hsa-miR-342-3p": Mirna(28, effect=0.5),
    "hsa-miR-30c-5p": Mirna(27.5),
    "hsa-miR-208a-3p": Mirna(38),
}
SPIKE_INS = {"cel-miR-39-3p": 22.0, "UniSp6": 19.0}
REFERENCES = list(_NAMED)[:3]
MARKERS = [name for name, mirna in _NAMED.items() if mirna.effect]
AFFECTED = [name for name, mirna in _NAMED.items() if mirna.red_cells]
Panel = Mapping[str, Mirna]


def panel(size: int = 16) -> dict[str, Mirna]:
    """A larger panel begins with a smaller one. Past the named miRNAs come ones with no effect."""
    levels = np.random.default_rng(0).uniform(24, 36, max(size, 0))
    more = {f"sim-miR-{n + 1}": Mirna(float(levels[n])) for n in range(len(_NAMED), size)}
    return dict(list(_NAMED.items())[:size]) | more


def settings(mirnas: Panel) -> dict[str, object]:
    """An assay's settings for this panel."""
    limits = [{"name": n, "low": cq - 3, "high": cq + 3} for n, cq in SPIKE_INS.items()]
    return {"targets": list(mirnas), "spike_ins": list(SPIKE_INS), "spike_in_limits": limits}


def shifts(mirnas: Panel, seed: int, spread: float = 0.3, mean: float = 0.0) -> dict[str, float]:
    """What a hospital's handling, or a platform, adds to each miRNA's Cq. Stable ones move less."""
    rng = np.random.default_rng(seed)
    return {n: mean + spread * min(1, m.spread / 0.7) * rng.normal() for n, m in mirnas.items()}


@dataclass(frozen=True)
class Plasma:
    """cq: without haemolysis. red_cells: percent. lost: cycles that a poor extraction costs."""

    cq: dict[str, float]
    red_cells: float = 0.0
    lost: float = 0.0

    def true_cq(self, mirnas: Panel) -> dict[str, float]:
        added = {n: float(np.log2(1 + m.red_cells * self.red_cells)) for n, m in mirnas.items()}
        found = {name: self.cq[name] - added[name] for name in mirnas} | SPIKE_INS
        return {name: cq + self.lost for name, cq in found.items()}


def plasma(
    mirnas: Panel,
    rng: np.random.Generator,
    *,
    disease: float = 0.0,
    red_cells: float = 0.0,
    hospital: Mapping[str, float] | None = None,
) -> Plasma:
    """`disease` scales the effects: 1 for a usual case. Loading moves all miRNAs alike."""
    loading, shift = rng.normal(0, 0.8), hospital or {}
    cq = {
        name: m.cq + loading + rng.normal(0, m.spread) - disease * m.effect + shift.get(name, 0)
        for name, m in mirnas.items()
    }
    return Plasma(cq, red_cells)


def dilution_series(
    clean: Plasma, percents: Iterable[float] = (0, 0.004, 0.008, 0.016, 0.031, 0.062, 0.125, 0.25)
) -> list[Plasma]:
    return [replace(clean, red_cells=percent) for percent in percents]


def absorbances(sample: Plasma, rng: np.random.Generator) -> dict[str, float]:
    """Haemoglobin's peak on a sloping background."""
    bands = {375: (0.1, 0.22), 380: (0.095, 0.25), 385: (0.09, 0.3), 414: (0.085, 1.0)}
    bands |= {415: (0.085, 0.99), 450: (0.06, 0.13)}
    turbid = rng.lognormal(0, 0.1)
    return {
        f"a{nm}": round(base * turbid + 3 * share * sample.red_cells + rng.normal(0, 0.001), 4)
        for nm, (base, share) in bands.items()
    }


class Well(NamedTuple):
    """`cq` is None where nothing amplified."""

    sample: str
    target: str
    cq: float | None
    task: str = "UNKNOWN"
    omitted: bool = False


def wells(
    name: str,
    sample: Plasma,
    mirnas: Panel,
    rng: np.random.Generator,
    *,
    replicates: int = 2,
    platform: Mapping[str, float] | None = None,
) -> list[Well]:
    """A sample's wells, spike-ins included. Noise grows as copies get few."""
    found = []
    for target, true in sample.true_cq(mirnas).items():
        level = true + (platform or {}).get(target, 0)
        noise = 0.06 + 0.15 * min(2, 2 ** ((level - LIMIT) / 2))
        for cq in rng.normal(level, noise, replicates).tolist():
            found.append(Well(name, target, round(cq, 3) if cq < LIMIT + 2 else None))
    return found


def ntcs(targets: Iterable[str], contaminated: Mapping[str, float] | None = None) -> list[Well]:
    return [Well("", target, (contaminated or {}).get(target), "NTC") for target in targets]


def _cell(cq: float | None) -> str:
    return "Undetermined" if cq is None else f"{cq:.3f}"


def quantstudio(plate: Sequence[Well], name: str = "Simulated", size: int = 384) -> bytes:
    """One plate of 96 or 384 wells, filled row by row."""
    if len(plate) > size:
        raise ValueError(f"{len(plate)} wells do not fit on a plate of {size}.")
    columns = {96: 12, 384: 24}[size]
    lines = [
        f"* Block Type = {size}-Well Block",
        "* Experiment Comment = Simulated data",
        f"* Experiment Name = {name}",
        "* Instrument Type = QuantStudio 7 Flex",
        "",
        "[Results]",
        "Well\tWell Position\tOmit\tSample Name\tTarget Name\tTask\tReporter\tCT",
    ]
    for at, well in enumerate(plate):
        place = f"{chr(ord('A') + at // columns)}{at % columns + 1}"
        cells = [str(at + 1), place, str(well.omitted).lower(), well.sample, well.target, well.task]
        lines.append("\t".join([*cells, "FAM", _cell(well.cq)]))
    return "\r\n".join([*lines, ""]).encode()


def card(plate: Sequence[Well], name: str = "Simulated") -> bytes:
    """One TaqMan card, as SDS 2.3 exports it."""
    if len(plate) > 384:
        raise ValueError(f"{len(plate)} wells do not fit on a card.")
    lines = ["SDS 2.3\tRQ Results\t1.2", f"Filename\t{name} (simulated data).sdm", ""]
    lines.append("# \tPlate\tPos\tFlag\tSample\tDetector\tTask\tCt\tOmit")
    for at, well in enumerate(plate):
        place = f"{chr(ord('A') + at // 24)}{at % 24 + 1}"
        task = "NTC" if well.task == "NTC" else "Target"
        cells = [str(at + 1), name, place, "Passed", well.sample, well.target, task]
        lines.append("\t".join([*cells, _cell(well.cq), str(well.omitted).lower()]))
    return "\r\n".join([*lines, ""]).encode()


def exports(
    samples: Sequence[tuple[str, Plasma]],
    mirnas: Panel,
    rng: np.random.Generator,
    *,
    cards: bool = False,
    name: str = "plate",
    platform: Mapping[str, float] | None = None,
    contaminated: Mapping[str, float] | None = None,
) -> dict[str, bytes]:
    """Files by name. Plates hold whole samples in duplicate, and an NTC for each target; a card
    holds one sample, once. A panel that is too large for one is split, and each part has the
    spike-ins."""
    room = (384 if cards else 384 // 3) - len(SPIKE_INS)
    items, plates = list(mirnas.items()), []
    for part in (dict(items[at : at + room]) for at in range(0, len(items), room)):
        controls = [] if cards else ntcs(part, contaminated)
        each = 1 if cards else (384 - len(controls)) // (2 * (len(part) + len(SPIKE_INS)))
        for first in range(0, len(samples), each):
            own = [
                wells(code, sample, part, rng, replicates=1 if cards else 2, platform=platform)
                for code, sample in samples[first : first + each]
            ]
            plates.append([well for some in own for well in some] + controls)
    write = card if cards else quantstudio
    return {f"{name}{n:03}.txt": write(p, f"{name}{n:03}") for n, p in enumerate(plates, 1)}
