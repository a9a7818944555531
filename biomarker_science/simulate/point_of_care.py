"""A simulated study of a lateral-flow urine test, read both by a photometer and by eye.

Its groups, and roughly its accuracy at 10 µg/L, follow the UBC Rapid study in docs/methods.md.
No value is that study's.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import numpy as np

GROUPS = {"cancer": 111, "no evidence of disease": 32, "healthy": 146}
SITES = {"Site A": 0.6, "Site B": 0.4}
READER, VISUAL, UNIT = "reader", "visual", "µg/L"
LOWEST, HIGHEST, THRESHOLD, VISIBLE_FROM = 5, 300, 10, 11
OPENING = datetime(2025, 2, 3, 8)
# Each stage's share of the cancers, and the share of it that is of high grade.
_STAGES = {
    "Ta": (0.55, 0.25),
    "T1": (0.17, 0.8),
    "Tis": (0.06, 1),
    "T2": (0.15, 1),
    "T3": (0.07, 1),
}
# The median concentration, and the standard deviation of its logarithm.
_LEVELS = {
    "healthy": (2.8, 0.95),
    "no evidence of disease": (3.8, 1.1),
    "low": (5.5, 1.3),
    "high": (32, 1.6),
}


@dataclass
class Cohort:
    """Rows as they would be imported, and the concentration in each specimen, by barcode."""

    participants: list[dict[str, Any]] = field(default_factory=list)
    visits: list[dict[str, Any]] = field(default_factory=list)
    specimens: list[dict[str, Any]] = field(default_factory=list)
    truth: dict[str, float] = field(default_factory=dict)


def _tumour(rng: np.random.Generator) -> dict[str, str]:
    stage = str(rng.choice(list(_STAGES), p=[share for share, _ in _STAGES.values()]))
    return {"stage": stage, "grade": "high" if rng.random() < _STAGES[stage][1] else "low"}


def simulate_cohort(rng: np.random.Generator) -> Cohort:
    cohort = Cohort()
    outcomes = rng.permutation(np.repeat(list(GROUPS), list(GROUPS.values()))).tolist()
    minutes = np.sort(rng.integers(0, 400, len(outcomes))) * 1440 + rng.integers(
        480, size=len(outcomes)
    )
    barcodes = rng.choice(9_000_000, len(outcomes), replace=False) + 1_000_000
    for at, group in enumerate(outcomes):
        person, barcode = f"POC-{at + 1:03d}", f"U{barcodes[at]}"
        seen = OPENING + timedelta(minutes=int(minutes[at]))
        tumour = _tumour(rng) if group == "cancer" else {}
        median, spread = _LEVELS[tumour.get("grade", group)]
        cohort.truth[barcode] = median * rng.lognormal(0, spread)
        cohort.participants.append(
            {
                "participant": person,
                "site": str(rng.choice(list(SITES), p=list(SITES.values()))),
                "sex": "male" if rng.random() < 0.74 else "female",
                "age": int(np.clip(rng.normal(70, 10), 35, 92)),
                "enrolled_on": seen.date(),
            }
        )
        visit = {"participant": person, "visit": "baseline"}
        cohort.visits.append({**visit, "date": seen.date(), "outcome": group, **tumour})
        cohort.specimens.append(
            {**visit, "barcode": barcode, "type": "urine", "collected_at": seen, "volume_ml": 30}
        )
    return cohort


def results_table(samples: Iterable[tuple[str, float]], rng: np.random.Generator) -> bytes:
    """A lab's table, sorted by code, of tubes that hold these concentrations."""
    lines = []
    for code, concentration in samples:
        line = concentration * rng.lognormal(0, 0.08)
        value = (
            f"<{LOWEST}" if line < LOWEST else f">{HIGHEST}" if line > HIGHEST else f"{line:.1f}"
        )
        seen = line * rng.lognormal(0, 0.25) >= VISIBLE_FROM
        lines.append(f"{code},{value},{'pos' if seen else 'neg'}")
    return "\n".join([f"code,{READER} ({UNIT}),{VISUAL}", *sorted(lines), ""]).encode()
