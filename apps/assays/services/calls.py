"""Keeping results in step with the readings in force."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd

from apps.assays import measurements, selectors
from apps.assays.models import LabSetup, PendingCalls, Result
from apps.core import jobs
from apps.core.bulk import among, as_arrays, copy_rows
from apps.core.models import Job
from apps.randomization.models import Round
from apps.studies.models import Lab

RESULT_COLUMNS = ["analyte", "value", "qualifier", "status", "positive", "reason", "flags"]


def request(round: Round, lab: Lab, aliquots: Iterable[Any]) -> None:
    """Mark codes as out of date. The caller holds the round."""
    job = jobs.enqueue("assays.call", queue="uploads", round=round.pk)
    PendingCalls.objects.create(round=round, lab=lab, aliquots=list(map(str, aliquots)), job=job)


def retry(round: Round) -> None:
    """Give calls whose job has ended without making them another job."""
    stuck = round.pending_calls.exclude(job__state__in=Job.PENDING)
    if stuck.exists():
        stuck.update(job=jobs.enqueue("assays.call", queue="uploads", round=round.pk))


def _store(round: Round, called: pd.DataFrame) -> None:
    copy_rows(
        Result,
        {
            "aliquot_id": called["sample"],
            "assay_version_id": [str(round.assay_version_id)] * len(called),
            **{column: called[column] for column in RESULT_COLUMNS},
            "numbers": as_arrays(called[list(round.method.details)]),
        },
    )


def make(round: Round) -> None:
    """Call every code that is out of date. The caller holds the round, so no call is overtaken."""
    method, rules = round.method, round.assay_version.rules
    stale: dict[Lab, set[str]] = defaultdict(set)
    for pending in round.pending_calls.select_related("lab"):
        stale[pending.lab].update(pending.aliquots)
    for lab, aliquots in stale.items():
        of_version = Result.objects.filter(assay_version=round.assay_version_id)
        of_version.filter(aliquot__in=among(aliquots)).delete()
        if measured := measurements.for_calling(aliquots):
            stated = selectors.lab_settings(round, lab)
            # From its first call on, a round no longer follows what the lab states elsewhere.
            LabSetup.objects.get_or_create(
                round=round, lab=lab, defaults={"settings": stated.model_dump(mode="json")}
            )
            _store(round, method.call(*measured, rules, stated))
    round.pending_calls.all().delete()
