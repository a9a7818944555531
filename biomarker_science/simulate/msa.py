"""Simulated blood and urine pairs, and the GeneMapper export of a lab that measured them."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from biomarker_science.msa.settings import BLOOD, URINE, MsaSettings
from biomarker_science.refusal import Refusal

ASSAY = MsaSettings()
PANEL = ASSAY.markers
REPEAT = np.array([marker.repeat_length for marker in PANEL])
MOST_ALLELES = 10
HOMOZYGOSITY = 0.2
EXPORT_THRESHOLD, SATURATION = 50, 32_000
WELLS = [f"{row}{column:02}" for column in range(1, 13) for row in "ABCDEFGH"]
PAIRS_A_PLATE = 14
# What can go wrong with a run's controls: K562 barely amplifies, K562 is sized 6 bp too long,
# the blank holds DNA, or neither was run.
Fault = Literal["", "weak", "shifted", "contaminated", "absent"]


def _bins() -> list[np.ndarray]:
    """Each marker's allele sizes: whole repeats in the middle of its range."""
    bins = []
    for marker in PANEL:
        assert marker.size_range
        low, high = map(int, marker.size_range)
        sizes = np.arange(low + 1, high, marker.repeat_length)
        bins.append(sizes[max(0, len(sizes) - MOST_ALLELES) // 2 :][:MOST_ALLELES])
    return bins


BINS = _bins()


@dataclass(frozen=True, eq=False)
class Pair:
    """The truth about one person's two specimens. Arrays have a row per default-panel marker."""

    genotype: np.ndarray  # two sizes in bp, the shorter first; equal when homozygous
    lost: np.ndarray  # the allele that altered cells lack: 0, 1, or -1 for neither
    new_allele: np.ndarray  # the size that the lost allele has become, or 0
    tumour_fraction: float  # altered cells' share of the urine's DNA
    blood_yield: float  # 1 is an ordinary amount of DNA
    urine_yield: float


def simulate_pairs(
    is_case: Sequence[bool],
    rng: np.random.Generator,
    *,
    altered_cases: float = 0.87,
    altered_controls: float = 0.11,
    weak: float = 0.03,
) -> list[Pair]:
    """The shares of cases and controls whose urine holds altered cells, and of weak urines."""
    case = np.asarray(is_case, dtype=bool)
    people = len(case)
    shape = people, len(PANEL)
    counts = np.array([len(bins) for bins in BINS])
    first = rng.integers(counts, size=shape)
    step = rng.integers(1, counts, size=shape) * (rng.random(shape) >= HOMOZYGOSITY)
    index = np.sort(np.stack([first, (first + step) % counts], axis=-1))
    shortest = np.array([bins[0] for bins in BINS])
    genotype = shortest[:, None] + REPEAT[:, None] * index

    altered = rng.random(people) < np.where(case, altered_cases, altered_controls)
    # A control's changes are a small benign clone: few markers, in few cells.
    extent = np.where(
        case, 2 + rng.binomial(9, rng.beta(1.5, 3, people)), rng.integers(1, 3, people)
    )
    fraction = np.where(case, rng.uniform(0.35, 0.97, people), rng.uniform(0.35, 0.65, people))
    hit = rng.permuted(np.arange(len(PANEL)) < (extent * altered)[:, None], axis=1)
    lost = np.where(hit, rng.integers(2, size=shape), -1)
    slipped = np.where(lost == 0, index[..., 0] - 2, index[..., 1] + 2)
    gained = hit & case[:, None] & (rng.random(shape) < 0.04) & (slipped >= 0) & (slipped < counts)
    new_allele = np.where(gained, shortest + REPEAT * slipped, 0)

    blood = rng.lognormal(0, 0.25, people)
    urine = rng.lognormal(-0.2, 0.35, people)
    urine = np.where(rng.random(people) < weak, rng.uniform(0.02, 0.08, people), urine)
    return [
        Pair(*truth)
        for truth in zip(genotype, lost, new_allele, fraction * altered, blood, urine, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class _Tube:
    name: str
    kind: str  # GeneMapper's Sample Type
    sizes: np.ndarray  # (markers, alleles)
    amounts: np.ndarray  # 1 is one allele of an ordinary sample


def genemapper_export(
    samples: Sequence[tuple[str, Pair]],
    rng: np.random.Generator,
    *,
    run_name: str,
    swaps: Iterable[tuple[str, str]] = (),
    control_fault: Fault = "",
) -> bytes:
    """A tab-delimited genotypes table that measures each (code, pair) afresh.

    Each plate opens with a ladder, K562 and a blank for each multiplex. `swaps` are pairs of
    codes whose urines were exchanged. The controls pass, unless there is a `control_fault`.
    """
    urines = dict(samples)
    if len(urines) < len(samples):
        raise Refusal("A code is listed twice. List each once.", field="samples")
    for one, other in swaps:
        if unknown := {one, other} - urines.keys():
            raise Refusal(f"{min(unknown)} is not among the samples.", field="swaps")
        urines[one], urines[other] = urines[other], urines[one]

    rows: list[list[str]] = []
    run = f"{run_name} (simulated)"
    controls = _controls(control_fault)
    for start in range(0, max(len(samples), 1), PAIRS_A_PLATE):
        tubes = list(controls)
        for code, pair in samples[start : start + PAIRS_A_PLATE]:
            normal = replace(pair, tumour_fraction=0)
            tubes.append(_specimen(f"{code}-{BLOOD}", normal, pair.blood_yield))
            tubes.append(_specimen(f"{code}-{URINE}", urines[code], urines[code].urine_yield))
        rows.extend(_plate(tubes, f"P{start // PAIRS_A_PLATE + 1:02}", run, rng))

    header = ["Sample File", "Sample Name", "Sample Type", "Run Name", "Panel", "Marker", "Dye"]
    header += ["ADO", "AE", "OS"]
    slots = (max(map(len, rows)) - len(header)) // 3
    header += [f"{part} {n + 1}" for n in range(slots) for part in ("Allele", "Size", "Height")]
    text = io.StringIO()
    writer = csv.writer(text, dialect="excel-tab")
    writer.writerows(row + [""] * (len(header) - len(row)) for row in [header, *rows])
    return text.getvalue().encode()


def _specimen(name: str, pair: Pair, dna: float) -> _Tube:
    sizes, amounts = np.zeros((2, len(PANEL), MOST_ALLELES))
    sizes[:, :2], sizes[:, 2] = pair.genotype, pair.new_allele
    amounts[:, :2] = 1 - pair.tumour_fraction * (pair.lost[:, None] == [0, 1])
    amounts[:, 2] = pair.tumour_fraction * (pair.new_allele > 0)
    return _Tube(name, "Sample", sizes, amounts * dna)


def _controls(fault: Fault) -> list[_Tube]:
    def tube(name: str, kind: str, alleles: Sequence[Sequence[int]], amount: float) -> _Tube:
        sizes = np.array([[*own, *[0] * (MOST_ALLELES - len(own))] for own in alleles])
        return _Tube(name, kind, sizes, amount * (sizes > 0))

    shift = 6 if fault == "shifted" else 0
    k562 = [[int(size) + shift for size in m.expected_sizes or ()] for m in PANEL]
    stray: list[list[int]] = [bins[:1].tolist() if fault == "contaminated" else [] for bins in BINS]
    tubes = [
        tube("Ladder", "Allelic Ladder", [bins.tolist() for bins in BINS], 0.3),
        tube("K562", "Positive Control", k562, 0.02 if fault == "weak" else 1),
        tube("NTC", "Negative Control", stray, 0.2),
    ]
    return tubes[:1] if fault == "absent" else tubes


def _heights(tubes: Sequence[_Tube], rng: np.random.Generator) -> np.ndarray:
    """Peak height by tube, marker and whole size in bp, before saturation."""
    sizes = np.array([tube.sizes for tube in tubes], dtype=int)
    amounts = np.array([tube.amounts for tube in tubes])
    tube, marker, _ = present = np.nonzero(amounts)
    size, amount, repeat = sizes[present], amounts[present], REPEAT[marker]
    traces = len(tubes), len(PANEL)
    # A control's DNA is measured out, so it never overloads the instrument.
    overloaded = (rng.random(traces) < 0.003) & np.array([[t.kind == "Sample"] for t in tubes])
    gain = 3500 * rng.lognormal(0, 0.25, traces) * np.where(overloaded, 12, 1)
    # Longer alleles amplify less well, and little template amplifies unevenly.
    slope = np.exp(-0.004 * (size - np.array([bins[0] for bins in BINS])[marker]))
    scatter = np.minimum(0.055 / np.sqrt(np.minimum(amount, 1)), 0.3)
    height = gain[tube, marker] * amount * slope * rng.lognormal(0, scatter)

    # A ladder is made of purified alleles, so it has no artefacts.
    amplified = np.array([t.kind != "Allelic Ladder" for t in tubes])[tube]
    stutter = np.where(repeat == 2, 0.4, 0.07) * rng.lognormal(0, 0.08, len(size)) * amplified
    plus_a = rng.uniform(0, 0.1, traces)[tube, marker] * (rng.random(len(tubes)) < 0.3)[tube]
    grid = np.zeros((*traces, sizes.max() + 3 * REPEAT.max()))
    for shift, share in [
        (0, 1),
        (-repeat, stutter),
        (-2 * repeat, stutter**2 * 0.8),
        (repeat, stutter * 0.08),
        (-1, plus_a * amplified),
    ]:
        np.add.at(grid, (tube, marker, size + shift), height * share)
    noisy = np.flatnonzero(rng.random(len(size)) < 0.04 * amplified)
    anywhere = size[noisy] + rng.integers(-8, 9, len(noisy))
    grid[tube[noisy], marker[noisy], anywhere] += rng.uniform(50, 110, len(noisy))
    return grid


def _plate(
    tubes: Sequence[_Tube], plate: str, run: str, rng: np.random.Generator
) -> Iterator[list[str]]:
    grid = _heights(tubes, rng)
    off_scale = grid.max(axis=-1) > SATURATION
    tube, marker, base = found = np.nonzero(grid >= EXPORT_THRESHOLD)
    # Each marker's dye shifts it a little, and each peak is sized with a little error.
    size = base + rng.normal(0, 0.1, len(PANEL))[marker] + rng.normal(0, 0.04, len(base))
    binned = (base - np.array([bins[0] for bins in BINS])[marker]) % REPEAT[marker] == 0
    height = np.minimum(grid[found], SATURATION)
    cells: list[list[list[str]]] = [[[] for _ in PANEL] for _ in tubes]
    for t, m, whole, on_ladder, bp, rfu in zip(
        *(column.tolist() for column in (tube, marker, base, binned, size, height)), strict=True
    ):
        cells[t][m] += str(whole) if on_ladder else "OL", f"{bp:.2f}", f"{rfu:.0f}"

    wells = iter(WELLS)
    for t, source in enumerate(tubes):
        for multiplex in ASSAY.multiplexes:
            name = f"{source.name}_{multiplex}"
            injection = [f"{plate}_{next(wells)}_{name}.fsa", name, source.kind, run, multiplex]
            for m, locus in enumerate(PANEL):
                if locus.multiplex == multiplex:
                    flags = ["false", "false", "1" if off_scale[t, m] else "0"]
                    yield [*injection, locus.name, locus.dye, *flags, *cells[t][m]]
