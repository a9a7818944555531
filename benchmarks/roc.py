"""A ROC curve with 2,000 bootstrap resamples of 500 samples, against R's pROC."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.timing import Row, seconds, typical
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.stats import roc, roc_bootstrap

SAMPLES, CASES, RESAMPLES, RUNS = 500, 200, 2000, 3
# Two bootstraps draw different resamples, so their limits agree only this well.
AREA_SLACK, BAND_SLACK = 0.006, 0.04

# Prints a line for each call: its median seconds, then its answer. Then the AUC.
SCRIPT = f"""
suppressMessages(library(pROC))
d <- read.csv(file("stdin"))
set.seed(1)
timed <- function(call) {{
  took <- numeric({RUNS})
  for (i in seq_along(took)) took[i] <- system.time(answer <- call())[["elapsed"]]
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


def _ours(value: np.ndarray, case: np.ndarray) -> roc_bootstrap.Resampled:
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
    work = partial(_ours, value, case)
    ours, found = typical([seconds(work) for _ in range(16)]), work()
    (area_time, low, _, high), (band_time, *band), (area,) = peer
    gaps = np.abs(
        np.array([found.auc.value, found.auc.low, found.auc.high], float) - [area, low, high]
    )
    band_gap = np.abs(found.band - np.reshape(band, (2, -1))).max()
    if gaps[0] > 1e-9 or gaps.max() > AREA_SLACK or band_gap > BAND_SLACK:
        raise AssertionError(f"pROC disagrees: AUC and limits by {gaps}, the band by {band_gap}")
    job = f"ROC with {RESAMPLES:,} resamples, n = {SAMPLES}"
    note = f"Ours gives the AUC, partial AUC, band and optimism. Limits agree to {gaps.max():.4f}."
    yield Row(job, 'ci.auc(roc(...), method = "bootstrap")', ours, area_time, faster=40, note=note)
    note = f"The bands agree to {band_gap:.3f}."
    yield Row(
        f"{job}, and its band",
        "ci.auc, then ci.se",
        ours,
        area_time + band_time,
        faster=40,
        note=note,
    )
