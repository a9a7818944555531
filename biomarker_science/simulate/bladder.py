"""A simulated bladder-cancer study: its people, their visits and specimens, and the truth."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from biomarker_science.simulate.msa import Pair, simulate_pairs

GROUPS = {"healthy": 100, "benign": 100, "cancer": 300}
SITES = {"Site A": 0.35, "Site B": 0.3, "Site C": 0.2, "Site D": 0.15}
BASELINE, FOLLOW_UP = "baseline", "month 6"
OPENING = datetime(2025, 1, 6, 8)


@dataclass
class Cohort:
    """Rows as they would be imported, and what each specimen's barcode really holds."""

    participants: list[dict[str, Any]] = field(default_factory=list)
    visits: list[dict[str, Any]] = field(default_factory=list)
    specimens: list[dict[str, Any]] = field(default_factory=list)
    truth: dict[str, Pair] = field(default_factory=dict)


def _findings(group: str, rng: np.random.Generator) -> dict[str, str]:
    positive = rng.random() < (0.4 if group == "cancer" else 0.04)
    found = {"outcome": group, "cytology": "positive" if positive else "negative"}
    if group == "cancer":
        found["stage"] = str(rng.choice(["Ta", "T1", "Tis"], p=[0.65, 0.27, 0.08]))
        found["grade"] = str(rng.choice(["low", "high"]))
    return found


def simulate_cohort(
    rng: np.random.Generator, groups: dict[str, int] = GROUPS, followed: int = 60
) -> Cohort:
    """The first `followed` people to enrol are seen again after six months."""
    cohort = Cohort()
    outcomes = rng.permutation(
        [name for name, size in groups.items() for _ in range(size)]
    ).tolist()
    days = np.sort(rng.integers(0, 480, len(outcomes))).tolist()
    seen = []
    for number, (group, day) in enumerate(zip(outcomes, days, strict=True), 1):
        person, at = f"SIM-{number:04d}", OPENING + timedelta(day, minutes=int(rng.integers(480)))
        cohort.participants.append(
            {
                "participant": person,
                "site": str(rng.choice(list(SITES), p=list(SITES.values()))),
                "sex": "male" if rng.random() < 0.72 else "female",
                "age": int(np.clip(rng.normal(66, 9), 40, 90)),
                "enrolled_on": at.date(),
            }
        )
        seen.append((person, BASELINE, at, group))
        if number <= followed:
            seen.append((person, FOLLOW_UP, at + timedelta(182), group))
    pairs = simulate_pairs([group == "cancer" for *_, group in seen], rng)
    barcodes = iter(rng.choice(9_000_000, 2 * len(seen), replace=False) + 1_000_000)
    for (person, name, at, group), pair in zip(seen, pairs, strict=True):
        visit = {"participant": person, "visit": name}
        cohort.visits.append({**visit, "date": at.date(), **_findings(group, rng)})
        for kind, volume in [("blood", 5), ("urine", 30)]:
            barcode = f"S{next(barcodes)}"
            cohort.truth[barcode] = pair
            cohort.specimens.append(
                {
                    **visit,
                    "barcode": barcode,
                    "type": kind,
                    "collected_at": at,
                    "frozen_at": at + timedelta(minutes=int(rng.integers(30, 240))),
                    "storage_celsius": -80,
                    "freeze_thaws": int(rng.random() < 0.15),
                    "volume_ml": volume,
                }
            )
    return cohort
