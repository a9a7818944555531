"""A simulated serum study of prostate cancer, in which the disease changes no protein at all.

Most of the training cases lay in the freezer for years before the first control was drawn. The
validation cohort's cases and controls were collected side by side.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from biomarker_science.simulate import seldi

TRAINING, VALIDATION = "Training", "Validation"
CANCER, HEALTHY = "cancer", "healthy"
# Of each outcome.
TRAINEES, VALIDATED = 70, {"Site A": 7, "Site B": 7, "Site C": 14, "Site D": 14}
ARCHIVE, ARCHIVED_SHARE = "Site A", 0.7
LAST_DAY = datetime(2025, 3, 3, 9)


@dataclass
class Cohort:
    """Rows as they would be imported, and the serum that each barcode really holds."""

    participants: list[dict[str, Any]] = field(default_factory=list)
    visits: list[dict[str, Any]] = field(default_factory=list)
    specimens: list[dict[str, Any]] = field(default_factory=list)
    truth: dict[str, np.ndarray] = field(default_factory=dict)


def simulate_cohort(rng: np.random.Generator) -> Cohort:
    archived = round(TRAINEES * ARCHIVED_SHARE)
    # Cohort, site, outcome, and the least and most years in the freezer.
    people = [(TRAINING, ARCHIVE, CANCER, 7, 15)] * archived
    people += [(TRAINING, ARCHIVE, CANCER, 1, 5)] * (TRAINEES - archived)
    people += [(TRAINING, ARCHIVE, HEALTHY, 1, 5)] * TRAINEES
    for site, each in VALIDATED.items():
        people += [(VALIDATION, site, outcome, 0, 2) for outcome in (CANCER, HEALTHY)] * each
    cohort = Cohort()
    barcodes = rng.choice(9_000_000, len(people), replace=False) + 1_000_000
    for number, at in enumerate(rng.permutation(len(people)), 1):
        part, site, outcome, least, most = people[at]
        years, barcode = rng.uniform(least, most), f"S{barcodes[at]}"
        drawn = LAST_DAY - timedelta(round(365.25 * years))
        person = {"participant": f"SIM-{number:04d}"}
        age = int(np.clip(rng.normal(62, 7), 45, 80))
        facts = {"cohort": part, "site": site, "sex": "male", "age": age}
        cohort.participants.append({**person, **facts, "enrolled_on": drawn.date()})
        visit = {**person, "visit": "baseline"}
        cohort.visits.append({**visit, "date": drawn.date(), "outcome": outcome})
        cohort.specimens.append(
            {
                **visit,
                "barcode": barcode,
                "type": "serum",
                "collected_at": drawn,
                "frozen_at": drawn + timedelta(minutes=int(rng.integers(30, 240))),
                "storage_celsius": -80,
                "volume_ml": 2,
            }
        )
        cohort.truth[barcode] = seldi.serum(rng, stored_years=years)
    return cohort
