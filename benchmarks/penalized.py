"""A logistic model's penalty chosen among 19, on 300 simulated rows, against R's rms."""

import shutil
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.timing import Row, typical
from biomarker_science.learning.signature import pmle
from biomarker_science.learning.signature.search import search
from biomarker_science.learning.signature.subsets import every_subset

SAMPLES, CASES, CANDIDATES, MANY = 300, 120, 10, 15
# The peer fits every sixteenth of the 1,023 subsets.
MEMBERS = every_subset(0, CANDIDATES, CANDIDATES)[::16]
TRACE_SLACK, COEFFICIENT_SLACK = 1e-5, 1e-6

# For each subset, a line: pentrace's CPU seconds, its penalty, each df and corrected AIC, and the
# coefficients of a precise fit at that penalty. Only pentrace is timed, after one call to warm up.
SCRIPT = f"""
suppressMessages(library(rms))
d <- read.csv(file("stdin"))
grid <- c({", ".join(map(str, pmle.PENALTIES[1:]))})
invisible(pentrace(lrm(case ~ x0 + x1, d, x = TRUE, y = TRUE), grid))
for (model in commandArgs(TRUE)) {{
  fit <- lrm(as.formula(model), d, x = TRUE, y = TRUE)
  took <- sum(system.time(trace <- pentrace(fit, grid), gcFirst = FALSE)[1:2])
  best <- lrm(as.formula(model), d, penalty = trace$penalty, eps = 1e-10)
  all <- trace$results.all
  cat(format(c(took, trace$penalty, all[, "df"], all[, "aic.c"], coef(best)), digits = 15), "\\n")
}}
"""


def _rms(x: np.ndarray, case: np.ndarray) -> list[np.ndarray] | None:
    probe = ["Rscript", "-e", "library(rms)"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        return None
    names = np.array([f"x{j}" for j in range(x.shape[1])])
    lines = [["case", *names], *np.c_[case, x].astype(str)]
    said = subprocess.run(
        ["Rscript", "-e", SCRIPT, *("case~" + "+".join(names[own]) for own in MEMBERS)],
        input="".join(",".join(line) + "\n" for line in lines),
        capture_output=True,
        text=True,
        check=True,
    )
    return [np.array(line.split(), dtype=float) for line in said.stdout.splitlines()]


def _cpu(work: Callable[[], object], runs: int = 8) -> float:
    return typical(timeit.repeat(work, timer=time.process_time, number=1, repeat=runs))


def _gaps(fits: pmle.Fits, peer: list[np.ndarray]) -> np.ndarray:
    """The largest differences in penalty, trace and coefficients."""
    ours = np.c_[fits.trace.df, fits.trace.aic_c]
    gaps = []
    for row, (own, said) in enumerate(zip(MEMBERS, peer, strict=True)):
        _, penalty, trace, coefficients = np.split(said, [1, 2, 2 + ours.shape[1]])
        model = np.r_[fits.intercept[row], fits.coefficients[row, own]]
        differences = penalty - fits.penalty[row], trace - ours[row], coefficients - model
        gaps.append([abs(difference).max() for difference in differences])
    return np.max(gaps, axis=0)


def rows() -> Iterator[Row]:
    rng, case = np.random.default_rng(1), np.arange(SAMPLES) < CASES
    wide = rng.normal(size=(SAMPLES, MANY)) + 0.6 * rng.normal(size=(SAMPLES, 1))
    wide += np.outer(case, 0.8 ** np.arange(MANY))
    x = wide[:, :CANDIDATES]
    if not (peer := _rms(x, case)):
        print("penalized: skipped, as it needs R with rms", file=sys.stderr)
        return
    gaps = _gaps(pmle.fit_subsets(x, case, MEMBERS), peer)
    if not (gaps <= [0, TRACE_SLACK, COEFFICIENT_SLACK]).all():
        raise AssertionError(f"rms disagrees in penalty, trace and coefficients by {gaps}")
    theirs = float(np.mean([said[0] for said in peer]))
    job = f"Penalized logistic model, {len(pmle.PENALTIES)} penalties, n = {SAMPLES}"
    yield Row(
        f"{job}: a subset, in a whole search",
        "pentrace(fit, penalties)",
        _cpu(lambda: search(x, case, {})) / (2**CANDIDATES - 1),
        theirs,
        faster=50,
        note=f"The same penalties win. Traces agree to {gaps[1]:.0e}, and coefficients to "
        f"{gaps[2]:.0e}. A search of {MANY} candidates takes "
        f"{_cpu(lambda: search(wide, case, {'candidates': MANY}), runs=2):.1f} s.",
    )
    yield Row(
        f"{job}: a subset, fitted alone",
        "the same",
        _cpu(lambda: [pmle.fit(x[:, own], case) for own in MEMBERS]) / len(MEMBERS),
        theirs,
        faster=50,
    )
