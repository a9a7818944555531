"""Seeded faults during uploads, confirmations and shared analyses. `faults=20` applies twenty.

The seed fixes which fault comes when in the sequence; what it lands on depends on the machine.
"""

import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count, cycle, islice

from django.db import connection

from apps.core.jobs import broker
from apps.core.jobs.worker import OUTAGES
from apps.core.models import Job, JobMap, JobPart
from benchmarks.faults.installation import Installation
from benchmarks.faults.work import PATIENCE_SECONDS, Work
from tests.portal import wait_for
from tests.trace_world import SeldiWorld
from tests.world import World

SEED, AT_ONCE, LONGEST_PAUSE_SECONDS = 1, 4, 4.0
IN_TWENTY = {
    "kill_a_worker": 7,
    "restart_postgres": 3,
    "empty_redis": 5,
    "deliver_twice": 4,
    "kill_the_server": 1,
}


def _schedule(rng: random.Random) -> Iterator[str]:
    twenty = list(Counter(IN_TWENTY).elements())
    while True:
        yield from rng.sample(twenty, len(twenty))


def _services_answer() -> bool:
    try:
        connection.close()
        connection.ensure_connection()
        with broker.client() as store:
            return bool(store.ping())
    except OUTAGES:
        return False


class Trial:
    def __init__(self, stack: ExitStack) -> None:
        self.portal = Installation(stack)
        self.people = ThreadPoolExecutor(AT_ONCE)
        self._over = threading.Event()
        stack.callback(self._over.set)
        self.worlds = [World("msa").enrol(8, 8), SeldiWorld("seldi").enrol(8, 8)]
        self.started: list[Future[Work]] = []
        self.met: Counter[str] = Counter()
        self._turns = zip(count(1), cycle(self.worlds))

    def start_round(self) -> Future[Work]:
        number, world = next(self._turns)
        work = Work(self.portal.address, world, self._over).prepare(f"Round {number}")
        self.started.append(self.people.submit(work.do))
        return self.started[-1]

    def calm_rounds(self) -> list[Work]:
        return [future.result() for future in [self.start_round() for _ in self.worlds]]

    def _is_busy(self) -> bool:
        """Keep people at work, and say whether a worker holds any of it."""
        self.portal.end_overdue_leases()
        if sum(not future.done() for future in self.started) < AT_ONCE:
            self.start_round()
        held = set(Job.objects.exclude(lease_token=None).values_list("name", flat=True))
        if JobPart.objects.exclude(lease_token=None).exists():
            held.add("parts of a shared analysis")
        self.met.update(held)
        return bool(held)

    def disturb(self, faults: int) -> Counter[str]:
        rng, applied = random.Random(SEED), Counter[str]()
        for name in islice(_schedule(rng), faults):
            time.sleep(rng.uniform(0.2, LONGEST_PAUSE_SECONDS))
            wait_for(_services_answer, PATIENCE_SECONDS)
            wait_for(self._is_busy, PATIENCE_SECONDS)
            applied[name.replace("_", " ")] += 1
            print(f"{time.strftime('%X')} fault {applied.total()}: {name}", file=sys.stderr)
            getattr(self.portal, name)(rng)
        wait_for(_services_answer, PATIENCE_SECONDS)
        return applied


def _listed(counts: Counter[str]) -> str:
    return "; ".join(f"{name} {times}" for name, times in sorted(counts.items())) or "none"


def rows(faults: float = 100) -> Iterator[str]:
    with ExitStack() as stack:
        trial = Trial(stack)
        expected = {work.world: work.numbers() for work in trial.calm_rounds()}
        trial.portal.add_workers()
        with trial.portal.workers_paused(apart=False):
            apart = all(work.numbers() == expected[work.world] for work in trial.calm_rounds())
        yield (
            f"Workers installed apart, doing all the work: {'reached' if apart else 'MISSED'}\n"
            f"  The numbers {'equal' if apart else 'DIFFER from'} those of the server's own."
        )

        began, calm = time.monotonic(), len(trial.started)
        applied = trial.disturb(int(faults))
        # From here on, leases run out in their own time.
        lapses = [str(error) for future in trial.started if (error := future.exception())]
        works = [future.result() for future in trial.started[calm:] if not future.exception()]
        wait_for(lambda: not Job.objects.filter(state__in=Job.PENDING).exists(), PATIENCE_SECONDS)
        took, rounds = time.monotonic() - began, len(works)
        # One set of workers could hide that the other has stopped taking work.
        for paused in (False, True):
            with trial.portal.workers_paused(apart=paused):
                works.append(trial.start_round().result())
        for work in works:
            lapses += work.lapses()
            differing = [k for k, v in work.numbers().items() if v != expected[work.world][k]]
            lapses += [f"The {name} of round {work.round} differ." for name in differing]
        failed = Job.objects.filter(state=Job.State.FAILED)
        lapses += [f"{j}: {j.error}" for j in failed.exclude(error__contains="was interrupted")]
        lapses += ["An ended job has left its maps."] * JobMap.objects.exists()
        if lapses:
            print(trial.portal.log, file=sys.stderr)
        yield "\n  ".join(
            [
                f"{applied.total()} faults in {took:.0f} s: " + ("MISSED" if lapses else "reached"),
                _listed(applied),
                f"held by workers as a fault came: {_listed(trial.met)}",
                f"{rounds} rounds with {sum(len(w.acknowledged) for w in works[:rounds])} "
                "acknowledged uploads; "
                f"{Job.objects.filter(attempts__gt=1).count()} jobs ran again and {failed.count()} "
                "failed with a reason",
                f"sent again: {_listed(sum((w.tried_again for w in works), Counter()))}",
                *lapses,
            ]
        )
