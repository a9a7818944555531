"""Reading and processing a simulated spectrum of 42,000 points, against R's MALDIquant."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.timing import Row, typical
from biomarker_science.formats.spectra import Spectrum
from biomarker_science.seldi.processing import process
from biomarker_science.seldi.reader import read_spectra
from biomarker_science.seldi.settings import Processing

POINTS, BATCHES, BATCH = 42_000, 8, 10
SETTINGS = Processing()

# Prints the CPU seconds with reading and without, then the processed intensities.
SCRIPT = f"""
suppressMessages({{library(MALDIquant); library(MALDIquantForeign)}})
load <- function() importCsv(commandArgs(TRUE)[1], verbose = FALSE)[[1]]
work <- function(s) {{
  s <- trim(s, c({SETTINGS.mz_from}, {SETTINGS.mz_to}))
  s <- removeBaseline(s, method = "SNIP", iterations = {SETTINGS.baseline_points})
  calibrateIntensity(s, method = "TIC")
}}
timed <- function(call) {{
  took <- replicate({BATCHES}, sum(system.time(for (i in 1:{BATCH}) call())[1:2]))
  median(took[-1]) / {BATCH}
}}
s <- load()
times <- c(timed(function() work(load())), timed(function() work(s)))
cat(format(c(times, intensity(work(s))), digits = 15))
"""


def _export() -> str:
    rng = np.random.default_rng(1)
    mz = np.linspace(1000**0.5, 20_000**0.5, POINTS) ** 2
    height = 3 + 30 * np.exp(-mz / 3000) + rng.normal(0, 0.1, POINTS)
    for centre in rng.uniform(2000, 19_000, 60):
        height += rng.exponential(8) * np.exp(-(((mz - centre) / (centre / 700)) ** 2))
    lines = (f"{m:.8g},{h:.8g}\r\n" for m, h in zip(mz, height, strict=True))
    return "M/Z,Intensity\r\n" + "".join(lines)


def _cpu(work: Callable[[], object]) -> float:
    """In batches, as R's clock counts whole milliseconds."""
    marks = [time.process_time()]
    for _ in range(BATCHES):
        for _ in range(BATCH):
            work()
        marks.append(time.process_time())
    return typical(np.diff(marks).tolist()) / BATCH


def rows() -> Iterator[Row]:
    probe = ["Rscript", "-e", "library(MALDIquantForeign)"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        print("spectrum: skipped, as it needs R with MALDIquantForeign", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "simulated.csv"
        path.write_text(_export(), newline="")
        said = subprocess.run(
            ["Rscript", "-e", SCRIPT, str(path)], capture_output=True, text=True, check=True
        )

        def load() -> Spectrum:
            return read_spectra(path.read_bytes(), path.name).spectra[0]

        spectrum = load()
        in_all = _cpu(lambda: process(load(), SETTINGS))
    peer_in_all, peer_alone, *peer = map(float, said.stdout.split())
    done = process(spectrum, SETTINGS)
    # MALDIquant scales the area to 1, and we the mean.
    gap = np.abs(done.intensity / np.trapezoid(done.intensity, done.mz) - peer).max() / max(peer)
    if not gap < 1e-9:
        raise AssertionError(f"MALDIquant disagrees by {gap} of the highest peak")
    calls = 'trim, removeBaseline("SNIP"), calibrateIntensity("TIC")'
    yield Row(
        f"Read and process a spectrum of {POINTS:,} points",
        f"importCsv, {calls}",
        in_all,
        peer_in_all,
        faster=5,
        note=f"Ours adds the quality measures. They agree to {gap:.0e} of the highest peak.",
    )
    alone = _cpu(lambda: process(spectrum, SETTINGS))
    yield Row("The same without reading", calls, alone, peer_alone, faster=2)
