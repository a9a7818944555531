"""Each feature at the papers' size and at ten times that: does its cost grow faster than the job?

`growth.NAME` runs one study, and `growth=0.5` halves both sizes. The data are simulated from a new
seed at each run, which is printed; GROWTH_SEED repeats one.
"""

import os
import secrets
from collections.abc import Iterator

from benchmarks.databases import empty_portal
from benchmarks.growth import steps
from benchmarks.growth.meter import Meter, comparison
from benchmarks.growth.studies import STUDIES
from benchmarks.served import quick_passwords

TIMES, WARM_UP = 10, 24


def rows(fraction: float = 1, only: str = "") -> Iterator[str]:
    if only and only not in STUDIES:
        raise SystemExit(f"There is no growth.{only}. There are: {', '.join(STUDIES)}.")
    # The worlds count IDs and dates from the seed, so it stays small.
    seed = int(os.environ.get("GROWTH_SEED") or 1 + secrets.randbelow(900))
    for name in [only] if only else STUDIES:
        study, people, what = STUDIES[name]
        people = max(WARM_UP, round(people * fraction))
        # The first run imports and compiles, which would flatter the ratios.
        meters = [Meter(size, seed) for size in (WARM_UP, people, TIMES * people)]
        for meter in meters:
            with quick_passwords, empty_portal():
                # Postgres then has a sample of each table, and it holds none of the timed study.
                steps.earlier_study()
                study(meter)
                steps.back_up(meter)
        yield f"{name}: {people:,} and {TIMES * people:,} {what}; seed {seed}"
        yield from comparison(*meters[1:])
