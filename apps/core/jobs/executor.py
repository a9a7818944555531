"""`Executor.map` over all workers, with no task waiting for another.

The job starts on a map itself. If that is not quick, it cuts the rest into parts and gives up its
lease. The last part to finish queues the job again, and this time the handler finds the map stored.
"""

import hashlib
import io
import math
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pkgutil import resolve_name
from typing import Any

from django.db import transaction
from django.db.models import F, Sum

from apps.core import files
from apps.core.jobs import broker, lifecycle
from apps.core.jobs.lease import RELEASED, Lease, LeaseLost
from apps.core.jobs.packing import pack, unpack
from apps.core.models import Job, JobMap, JobPart, MapChunk
from biomarker_science.executor import R, Work, run_units
from biomarker_science.refusal import Refusal

Kind = MapChunk.Kind

# A map that ends within this time is not worth sharing.
QUICK_SECONDS = 1.0
# Enough parts to keep workers evenly busy, each long enough to be worth its round trip.
PARTS_WANTED = 32
SHORTEST_PART_SECONDS = 0.5
LONGEST_PART_SECONDS = 15.0
MOST_PARTS = 500
# A part that turns out slower than planned hands the rest of its units on.
OVERRUN_SECONDS = 30.0


@dataclass(frozen=True)
class Stretch:
    """What came of working on some units for a limited time."""

    packed_results: bytes
    stop: int
    units_left: list[Any]
    seconds_a_unit: float


class JobExecutor:
    def __init__(self, job: Job, lease: Lease, seed: int) -> None:
        self._job = job
        self._lease = lease
        self._seed = seed
        self._names: set[str] = set()

    def map(self, name: str, function: Work[R], shared: Any, units: Sequence[Any]) -> list[R]:
        if name in self._names:
            raise ValueError(f"Two maps are named {name!r}.")
        self._names.add(name)
        path = _path_of(function)
        packed_shared, packed_units = pack(shared), pack(list(units))
        digest = hashlib.sha256(f"{self._seed} {path} ".encode())
        digest.update(packed_shared)
        digest.update(packed_units)

        if stored := self._job.maps.filter(name=name).first():
            if stored.input_sha256 != digest.hexdigest():
                raise Refusal("The data changed while this was running. Start it again.")
            results = [result for part in _load(stored, Kind.RESULTS) for result in part]
            if len(results) != stored.size:
                raise LeaseLost  # The job has ended, and its maps went with it.
            return results

        map_ = JobMap(
            job=self._job,
            name=name,
            function=path,
            seed=str(self._seed),
            size=len(units),
            input_sha256=digest.hexdigest(),
        )
        # On unpacked copies, as in a part, so that it cannot matter where a unit runs.
        stretch = _run(
            map_, unpack(packed_shared), unpack(packed_units), 0, self._lease, QUICK_SECONDS
        )
        with transaction.atomic():
            job = self._lease.get(lock=True)
            map_.save()
            _save(map_, Kind.RESULTS, 0, stretch.packed_results)
            if not stretch.units_left:
                return unpack(stretch.packed_results)
            _save(map_, Kind.SHARED, 0, packed_shared)
            self._lease.update(**RELEASED)
            _hand_on(job, map_, stretch)
        raise LeaseLost  # Given up on purpose: the handler stops here until the parts are back.


def work_on_part(part: JobPart, lease: Lease) -> None:
    map_ = part.map
    inputs = _load(map_, Kind.SHARED) + _load(map_, Kind.UNITS, start=part.start)
    lease.get()  # Had the job ended meanwhile, the inputs would be gone.
    shared, units = inputs
    stretch = _run(map_, shared, units, part.start, lease, OVERRUN_SECONDS)
    with transaction.atomic():
        job = lifecycle.lock(map_.job_id)
        lease.update(is_done=True, stop=stretch.stop, **RELEASED)
        _save(map_, Kind.RESULTS, part.start, stretch.packed_results)
        job.parts_left -= 1
        _hand_on(job, map_, stretch)


def _path_of(function: Work[Any]) -> str:
    name = getattr(function, "__qualname__", "")
    path = f"{function.__module__}:{name}"
    if not name.isidentifier() or resolve_name(path) is not function:
        raise TypeError(f"{function!r} is not defined at a module's top level.")
    return path


def _run(
    map_: JobMap, shared: Any, units: list[Any], start: int, lease: Lease, seconds: float
) -> Stretch:
    function, seed = resolve_name(map_.function), int(map_.seed)
    results: list[Any] = []
    durations = []
    deadline = time.monotonic() + seconds
    for position, unit in enumerate(units, start):
        lease.check()
        began = time.monotonic()
        results += run_units(seed, map_.name, function, shared, [unit], position)
        ended = time.monotonic()
        durations.append(ended - began)
        if ended >= deadline:
            break
    # The first unit may have paid for imports or compilation.
    pace = statistics.fmean(durations[1:] or durations or [0])
    return Stretch(pack(results), start + len(results), units[len(results) :], pace)


def _units_a_part(count: int, seconds_a_unit: float) -> int:
    seconds = count * seconds_a_unit / PARTS_WANTED
    seconds = min(max(seconds, SHORTEST_PART_SECONDS), LONGEST_PART_SECONDS)
    return max(int(seconds / max(seconds_a_unit, 1e-6)), math.ceil(count / MOST_PARTS), 1)


def _hand_on(job: Job, map_: JobMap, stretch: Stretch) -> None:
    """Under the job's row lock: queue the units left as parts, or the job if no part is left."""
    size = _units_a_part(len(stretch.units_left), stretch.seconds_a_unit)
    parts = []
    for offset in range(0, len(stretch.units_left), size):
        units, start = stretch.units_left[offset : offset + size], stretch.stop + offset
        parts.append(JobPart(map=map_, start=start, stop=start + len(units)))
        _save(map_, Kind.UNITS, start, pack(units))
    JobPart.objects.bulk_create(parts)

    to_do = map_.parts.filter(is_done=False).aggregate(units=Sum(F("stop") - F("start"), default=0))
    job.parts_left += len(parts)
    job.step, job.progress = map_.name, 1 - to_do["units"] / map_.size
    job.save(update_fields=["parts_left", "step", "progress"])
    if parts:
        broker.publish_on_commit(broker.PART_TASK, job.queue, [part.pk for part in parts])
    elif not job.parts_left:
        broker.publish_on_commit(broker.JOB_TASK, job.queue, [job.pk])


def _save(map_: JobMap, kind: str, start: int, packed: bytes) -> None:
    files.write_chunks(io.BytesIO(packed), MapChunk, map=map_, kind=kind, start=start)


def _load(map_: JobMap, kind: str, **where: int) -> list[Any]:
    """The values of one kind, in the order of their units."""
    chunks = map_.chunks.filter(kind=kind, **where).order_by("start", "position")
    return [
        unpack(b"".join(map(files.expand, of_one_value)))
        for _, of_one_value in groupby(chunks, lambda chunk: chunk.start)
    ]
