import os

from biomarker_science.executor import run_units
from biomarker_science.local_executor import LocalExecutor


def test_a_pool_gives_the_same_numbers_in_the_same_order():
    def draw(shared, unit, rng):
        return shared + unit + rng.random(), os.getpid()

    expected = [number for number, _ in run_units(7, "draws", draw, 100, range(40))]
    for pool_after, in_pool in ((60, False), (0, True)):
        seen = []
        executor = LocalExecutor(7, 2, lambda *step, seen=seen: seen.append(step), pool_after)
        numbers, processes = zip(*executor.map("draws", draw, 100, range(40)), strict=True)
        assert list(numbers) == expected
        assert (set(processes) != {os.getpid()}) == in_pool
        assert seen == sorted(seen)
        assert seen[-1] == ("draws", 40, 40)
