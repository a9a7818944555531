"""A formula and a link in every name, in a study of each kind: they stay text everywhere."""

import re
from collections.abc import Iterator

from django.db import transaction

from tests import planted_names as planted
from tests.core.drain import drain

ROLES = ["coordinator", "monitor", "repository", "lab", "qc_reviewer"]
STUDIES = [
    planted.whole_qpcr,
    planted.seldi,
    planted.chromatograms,
    planted.microsatellites,
    planted.table,
]


def rows() -> Iterator[str]:
    wrong = 0
    for build in STUDIES:
        with transaction.atomic():
            world = build()
            drain()
            faults, seen = planted.search(world, [getattr(world, role) for role in ROLES])
            transaction.set_rollback(True)
        wrong += len(faults) + (not seen)
        yield f"{build.__name__}: {seen} pages and files hold a planted name; {len(faults)} faults"
        yield from dict.fromkeys(re.sub(r"[-0-9a-f]{36}", "ID", fault) for fault in faults)
    if wrong:
        raise AssertionError("A name did not stay text, or was never shown")
