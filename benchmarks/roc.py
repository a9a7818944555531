"""A ROC curve with 2,000 bootstrap resamples of 500 samples, against R's pROC."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.timing import Row, typical
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.stats import roc, roc_bootstrap
from biomarker_science.stats.resampling import percentiles

SAMPLES, CASES, RESAMPLES, RUNS = 500, 200, 2000, 3
# Two bootstraps draw different resamples, so their limits agree only this well.
AREA_SLACK, BAND_SLACK = 0.006, 0.04

# Prints a line for each call: its median CPU seconds, then its answer. Then the AUC.
SCRIPT = f"""
suppressMessages(library(pROC))
d <- read.csv(file("stdin"))
set.seed(1)
timed <- function(call) {{
  took <- numeric({RUNS})
  for (i in seq_along(took)) took[i] <- sum(system.time(answer <- call())[1:2])
  cat(format(c(median(took), as.numeric(answer)), digits = 15), "\\n")
}}
curve <- function() roc(d$case, d$value, levels = 0:1, direction = "<")
timed(function() ci.auc(curve(), method = "bootstrap", boot.n = {RESAMPLES}, progress = "none"))
timed(function() ci.se(curve(), c({", ".join(f"{1 - rate:g}" for rate in roc_bootstrap.BAND)}),
                       boot.n = {RESAMPLES}, progress = "none")[, c(1, 3)])
cat(format(as.numeric(auc(curve())), digits = 15), "\\n")
"""


def _proc(value: np.ndarray, case: np.ndarray) -> list[np.ndarray] | None:
    if not shutil.which("Rscript"):
        return None
    if subprocess.run(["Rscript", "-e", "library(pROC)"], capture_output=True).returncode:
        return None
    table = "case,value\n" + "".join(
        f"{c:d},{v:.17g}\n" for c, v in zip(case.tolist(), value, strict=True)
    )
    said = subprocess.run(
        ["Rscript", "-e", SCRIPT], input=table, capture_output=True, text=True, check=True
    )
    return [np.array(line.split(), dtype=float) for line in said.stdout.splitlines()]


def _cpu(work: Callable[[], object]) -> float:
    """Both sides use one core, and CPU time leaves out whatever else the machine is doing."""
    times = []
    for _ in range(16):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return typical(times)


def _area_limits(value: np.ndarray, case: np.ndarray) -> np.ndarray:
    executor, person = LocalExecutor(1, workers=1), np.arange(len(value))
    areas = roc.resampled_areas([value], case, person, executor, "AUC", RESAMPLES)
    return percentiles(areas[:, 0], 0.95)


def _everything(value: np.ndarray, case: np.ndarray) -> roc_bootstrap.Resampled:
    person = np.arange(len(value))
    curve = roc.curve(value, case, person, "higher")
    return roc_bootstrap.bootstrap(
        *(curve, value, case, person, roc_bootstrap.Aims()),
        confidence=0.95,
        resamples=RESAMPLES,
        executor=LocalExecutor(1, workers=1),
        name="ROC",
    )


def rows() -> Iterator[Row]:
    case = np.arange(SAMPLES) < CASES
    value = np.random.default_rng(1).normal(case * 1.0)
    if not (peer := _proc(value, case)):
        print("roc: skipped, as it needs R with pROC", file=sys.stderr)
        return
    (area_time, low, _, high), (band_time, *band), (area,) = peer
    found = _everything(value, case)
    ours = np.array([_area_limits(value, case), [found.auc.low, found.auc.high]], float)
    gap = np.abs(ours - [low, high]).max()
    band_gap = np.abs(found.band - np.reshape(band, (2, -1))).max()
    if abs(found.auc.value - area) > 1e-9 or gap > AREA_SLACK or band_gap > BAND_SLACK:
        raise AssertionError(f"pROC disagrees: {found.auc} against {area}; bands by {band_gap}")
    job = f"ROC with {RESAMPLES:,} resamples, n = {SAMPLES}"
    yield Row(
        f"{job}: the AUC's interval",
        'ci.auc(roc(...), method = "bootstrap")',
        _cpu(lambda: _area_limits(value, case)),
        area_time,
        faster=40,
        note=f"The limits agree to {gap:.4f}.",
    )
    yield Row(
        f"{job}: that and the band",
        "the same, then ci.se",
        _cpu(lambda: _everything(value, case)),
        area_time + band_time,
        faster=40,
        note=f"Ours also gives the partial AUC and optimism. The bands agree to {band_gap:.3f}.",
    )
