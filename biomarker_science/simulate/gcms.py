"""Simulated GC-MS runs of urine headspace, as ANDI files. Every compound is made up.

The groups, the internal standard at m/z 99 and the blank after every five injections follow
the urine headspace study in docs/methods.md. No value is that study's.
"""

import io
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np
from scipy.io import netcdf_file

SECONDS, STANDARD_SECOND = 840, 420
# The assay's settings that suit these runs.
SETTINGS = {"from_second": STANDARD_SECOND - 15, "to_second": STANDARD_SECOND + 15}
CANCER = "cancer"
GROUPS = (CANCER, "healthy", "other disease", "urological disease")
OPENING = datetime(2025, 3, 3, 8, tzinfo=UTC)
LIGHTEST, BLANK_EVERY, THRESHOLD = 33, 5, 20


class Compound(NamedTuple):
    """`spectrum` is by m/z, with 100 for the base peak. `folds` are by group; else 1."""

    name: str
    second: float
    spectrum: dict[int, float]
    height: float
    folds: dict[str, float]


def _compounds() -> list[Compound]:
    rng = np.random.default_rng(99)
    folds = {
        3: {CANCER: 2.2},
        8: {CANCER: 0.45},
        14: {CANCER: 2.0, "urological disease": 1.6},
        17: {"other disease": 1.8},
    }
    seconds = [*np.linspace(70, 370, 10), *np.linspace(470, 770, 10)]
    made = []
    for at, second in enumerate(seconds):
        masses = rng.choice(np.setdiff1d(np.arange(35, 90 + 6 * at), [99]), 8, replace=False)
        shares = [100, *rng.integers(5, 70, 7).tolist()]
        spectrum = dict(zip(masses.tolist(), map(float, shares), strict=True))
        # Two that give the standard's ion as well, one of them as its base peak.
        spectrum |= {5: {99: 30.0}, 16: {int(masses[0]): 40.0, 99: 100.0}}.get(at, {})
        name, height = f"Simulated compound {chr(ord('A') + at)}", rng.uniform(2e4, 6e4)
        made.append(Compound(name, round(float(second), 1), spectrum, height, folds.get(at, {})))
    return made


COMPOUNDS = _compounds()
STANDARD = Compound(
    "Simulated internal standard", STANDARD_SECOND, {99: 100, 71: 38, 42: 15, 70: 12}, 1e5, {}
)


def library() -> str:
    """Every compound's spectrum, as MSP text."""
    return "".join(
        f"Name: {compound.name}\nComments: Simulated, not a real compound\n"
        f"Num Peaks: {len(compound.spectrum)}\n"
        + "".join(f"{mz} {share * 9.99:.0f}\n" for mz, share in sorted(compound.spectrum.items()))
        + "\n"
        for compound in (*COMPOUNDS, STANDARD)
    )


def levels(group: str, rng: np.random.Generator, spread: float = 0.35) -> np.ndarray:
    """One person's amount of each compound, where 1 is usual. Any unknown group is healthy."""
    folds = np.array([compound.folds.get(group, 1) for compound in COMPOUNDS])
    return folds * rng.lognormal(0, spread, len(COMPOUNDS))


def run(
    amounts: np.ndarray,
    rng: np.random.Generator,
    *,
    scans: int = 420,
    background_ions: int = 3,
    standard: float = 1,
    gain: float = 1,
    drift: float = 0,
    ends_at: float = SECONDS,
    injected_at: datetime | None = OPENING,
) -> bytes:
    """One injection. Peaks in the middle of the run are `drift` seconds late.

    A file takes about 8 bytes x scans x background_ions: 8,400 and 300 give 20 MB. Under 280
    scans the peaks, which widen to span several scans, run into each other.
    """
    times = np.linspace(0, SECONDS, scans + 1)[1:]
    width, times = max(1.5, 1.2 * times[0]), times[times <= ends_at]
    masses = np.arange(LIGHTEST, LIGHTEST + max(background_ions, 200))
    counts = np.zeros((len(times), len(masses)), np.float32)
    counts[:, :background_ions] = rng.normal(150, 20, (len(times), background_ions))
    for compound, amount in zip((*COMPOUNDS, STANDARD), (*amounts, standard), strict=True):
        centre = compound.second + drift * np.sin(np.pi * compound.second / SECONDS)
        near = np.flatnonzero(np.abs(times - centre) < 5 * width)
        shape = (
            gain * amount * compound.height * np.exp(-0.5 * ((times[near] - centre) / width) ** 2)
        )
        for mz, share in compound.spectrum.items():
            counts[near, mz - LIGHTEST] += rng.poisson(shape * share / 100)
    scan, column = np.nonzero(counts >= THRESHOLD)
    sizes = np.bincount(scan, minlength=len(times))
    variables = {
        "scan_acquisition_time": ("scan_number", "d", times),
        "scan_index": ("scan_number", "i", np.cumsum(sizes) - sizes),
        "point_count": ("scan_number", "i", sizes),
        "total_intensity": (
            "scan_number",
            "d",
            np.bincount(scan, counts[scan, column], len(times)),
        ),
        "mass_values": ("point_number", "f", masses[column]),
        "intensity_values": ("point_number", "f", counts[scan, column]),
    }
    written = io.BytesIO()
    with netcdf_file(written, "w") as file:
        file.experiment_title, file.units = "Simulated run", "Seconds"
        if injected_at:
            file.experiment_date_time_stamp = injected_at.strftime("%Y%m%d%H%M%S%z")
        file.createDimension("scan_number", len(times))
        file.createDimension("point_number", len(scan))
        for name, (dimension, kind, values) in variables.items():
            file.createVariable(name, kind, [dimension])[:] = values
        file.flush()
        return written.getvalue()


def batch(
    samples: Iterable[tuple[str, np.ndarray]],
    rng: np.random.Generator,
    *,
    number: int = 1,
    carry_over: float = 0.01,
    without_standard: Iterable[str] = (),
    scans: int = 420,
    background_ions: int = 3,
) -> Iterator[tuple[str, bytes]]:
    """File names and bytes for (code, levels) in run order, with a blank after every five.

    Batches are two days apart, and each has its own gain and drift. The gain sags as it goes on.
    """
    clock = OPENING + timedelta(days=2 * (number - 1))
    gain, drift, lacking = rng.lognormal(0, 0.1), rng.uniform(-2.5, 2.5), set(without_standard)
    before = np.zeros(len(COMPOUNDS))

    def inject(amounts: np.ndarray, standard: float) -> bytes:
        nonlocal clock, gain, before
        clock, gain = clock + timedelta(minutes=20), gain * 0.998
        before = amounts * rng.lognormal(0, 0.05, len(amounts)) + carry_over * before
        return run(
            before,
            rng,
            scans=scans,
            background_ions=background_ions,
            standard=standard,
            gain=gain * rng.lognormal(0, 0.06),
            drift=drift + rng.uniform(-2, 2),
            injected_at=clock,
        )

    for done, (code, amounts) in enumerate(samples, 1):
        yield f"{code}.cdf", inject(amounts, code not in lacking)
        if done % BLANK_EVERY == 0:
            yield f"blank_{number}_{done // BLANK_EVERY:02d}.cdf", inject(0 * amounts, 0)
