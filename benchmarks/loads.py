"""The two papers' loads, from files to stored traces, by the API of a real `serve`."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from knox.models import AuthToken

from apps.assays import traces
from apps.randomization.models import Round
from benchmarks.served import served
from biomarker_science.simulate import gcms, seldi
from tests.trace_world import GcmsWorld, SeldiWorld, TraceWorld, zipped

MOST_BYTES = 2**30
LABS, SERA, REPLICATES = 6, 84, 3
# With a blank after every five in a day's 25, these make 832 runs.
URINES, A_DAY = 694, 25
SCANS, IONS_A_SCAN = 8400, 300

Drop = tuple[TraceWorld, dict[str, bytes], int]


def _spectra(fraction: float) -> Iterator[Drop]:
    """A zip from each lab. Each is a round here, so that one account can send them all."""
    world, half = SeldiWorld("loads-seldi"), max(5, round(SERA * fraction / 2))
    world.points = seldi.POINTS
    world.enrol(half, half)
    for lab in range(LABS):
        world.open_round(f"Lab {lab}").randomize(layout="chip_8", replicates=REPLICATES).deliver()
        files = world.files(seed=lab, xml=lab % 2 == 0)
        yield world, {f"lab{lab}.zip": zipped(files)}, len(files)


def _runs(fraction: float) -> Iterator[Drop]:
    """A day's files at a time."""
    world, half = GcmsWorld("loads-gcms"), max(5, round(URINES * fraction / 2))
    tubes = world.enrol(half, half).open_round().randomize().deliver().tubes()
    for day, first in enumerate(range(0, len(tubes), A_DAY), 1):
        samples = [(code, world.truth[barcode]) for code, barcode in tubes[first : first + A_DAY]]
        rng = np.random.default_rng(day)
        files = dict(gcms.batch(samples, rng, number=day, scans=SCANS, background_ions=IONS_A_SCAN))
        yield world, files, len(files)


def _timed(what: str, drops: Iterable[Drop]) -> str:
    """One upload after another. Simulating the files is not timed."""
    took: dict[str, float] = Counter()
    count = size = 0
    with served(workers=1, token="") as portal:
        for world, files, held in drops:
            portal.token = AuthToken.objects.create(world.lab.user)[1]
            marks = [time.perf_counter()]
            upload = portal.upload(world.lab.url("api:uploads", world.round), files)
            marks.append(time.perf_counter())
            portal.wait()
            marks.append(time.perf_counter())
            portal.ask(world.lab.url("api:upload", upload))
            portal.ask(world.lab.url("api:confirm-upload", upload), b"{}")
            marks.append(time.perf_counter())
            portal.wait()
            marks.append(time.perf_counter())
            steps = ("send and store", "read", "review and confirm", "call")
            took.update(dict(zip(steps, np.diff(marks), strict=True)))
            count, size = count + held, size + sum(map(len, files.values()))
    for one in Round.objects.filter(study=world.study):
        assert traces.current(one).count() == one.aliquots.count(), "A code has no trace."
    reached = portal.peaks["uploads"] < MOST_BYTES
    return "\n  ".join(
        [
            f"{count:,} {what}, {size / 1e6:,.0f} MB as sent: {'reached' if reached else 'MISSED'}",
            f"{sum(took.values()):,.0f} s: " + "; ".join(f"{k} {s:,.1f}" for k, s in took.items()),
            f"peak memory: upload worker {portal.peaks['uploads'] / 2**20:,.0f} MB, web process "
            f"{portal.peaks['web'] / 2**20:,.0f} MB; goal: a worker under 1 GB",
        ]
    )


def rows(fraction: float = 1) -> Iterator[str]:
    yield _timed(f"spectra of {seldi.POINTS:,} points", _spectra(fraction))
    yield _timed(f"GC-MS runs of {SCANS:,} scans", _runs(fraction))
