"""One long analysis on a portal with one Celery worker, and on one with two."""

from collections.abc import Iterator

from benchmarks.served import chromatograms, new_token, served
from benchmarks.timing import Row

SPLITS, PERMUTATIONS, WARM_UP = 150, 400, 20


def rows(fraction: float = 1) -> Iterator[Row]:
    token, permutations = new_token(), max(1, round(PERMUTATIONS * fraction))
    settings = {"model": ["pls_da"], "tuning": "loo", "splits": SPLITS}
    times, reports, made = [], [], None
    for workers in (1, 2):
        with served(workers, token) as portal:
            made = made or portal.take_in(*chromatograms(143, 59, 500))
            portal.wait()
            # So that each worker has imported and compiled what it needs.
            portal.classify(made, **settings, permutations=WARM_UP)
            took, report = portal.classify(made, **settings, permutations=permutations)
        times.append(took)
        reports.append(report)
    same = reports[0] == reports[1]
    yield Row(
        "Two workers against one",
        "one worker",
        ours=times[1],
        theirs=times[0],
        faster=1.6,
        also=same,
        note=f"PLS-DA on 143 x 500, {SPLITS} splits and {permutations} permutations, from the "
        f"request to the job's end. The reports {'are identical' if same else 'DIFFER'}.",
    )
