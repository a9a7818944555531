"""Bench totals: how far each lab is, how fast, and how often it fails. No code, file or value."""

from collections.abc import Iterable
from math import inf
from statistics import median
from typing import Any

from django.db.models import Count, Exists, Max, OuterRef, Q
from django.db.models.functions import Coalesce
from pydantic import Field

from apps.assays.models import Assignment, Run
from apps.assays.selectors import progress
from apps.core.bulk import text
from apps.core.inputs.schema import Reply
from apps.core.totals import remembered
from apps.randomization.models import Round, Tube
from apps.randomization.selectors import labs_in
from apps.studies.models import Member

STAGES = ["shipped", "received", "assayed", "reported", "accepted"]
RAN = (Run.State.ACTIVE, Run.State.REJECTED)
DAY = 24 * 3600


class Funnel(Reply):
    """In codes. A code is shipped, or received, when all its tubes are."""

    codes: int
    shipped: int
    received: int
    assayed: int = Field(description="In a confirmed run, whether or not its controls passed.")
    reported: int = Field(description="With a result from every tube.")
    accepted: int = Field(description="With a value, or a positive or a negative call.")
    failure_rate: float | None = Field(description="The share of those reported that have neither.")


class BatchFunnel(Funnel):
    batch: int | None = Field(description="Null for replacements.")


class LabFunnel(Funnel):
    lab: str
    kind: str
    runs: int
    rejected_runs: int
    replaced: int
    turnaround_days: float | None = Field(
        description="The median, from receipt (or else shipping) to a code's first confirmed run."
    )
    batches: list[BatchFunnel]


def _funnel(rows: Iterable[dict[str, Any]]) -> dict[str, Any]:
    rows = list(rows)
    counts = {stage: sum(row[stage] for row in rows) for stage in ["codes", *STAGES]}
    reported = counts["reported"]
    return {**counts, "failure_rate": 1 - counts["accepted"] / reported if reported else None}


@remembered
def _handled(round: Round) -> dict[str, dict[Any, int]]:
    """A query to a stage: counted side by side, each would be looked up code by code."""
    tubes = Tube.objects.filter(aliquot=OuterRef("pk"))
    reached = {
        "shipped": ~Exists(tubes.filter(shipment=None)),
        "received": ~Exists(tubes.exclude(state__in=Tube.ARRIVED)),
        "assayed": Exists(Assignment.objects.filter(aliquot=OuterRef("pk"), run__state__in=RAN)),
    }
    codes = round.aliquots.filter(is_retired=False).values_list("lab", "batch__number")
    return {
        stage: {(lab, batch): n for lab, batch, n in codes.filter(has).annotate(Count("pk"))}
        for stage, has in reached.items()
    }


def _by_batch(round: Round) -> list[dict[str, Any]]:
    handled = _handled(round)
    rows: list[dict[str, Any]] = [
        {
            "lab": lab,
            "batch": batch,
            "codes": done["codes"],
            **{stage: counts.get((lab, batch), 0) for stage, counts in handled.items()},
            "reported": done["reported"],
            "accepted": done["called"],
        }
        for (lab, batch), done in progress(round).items()
    ]
    return sorted(rows, key=lambda row: row["batch"] or inf)


@remembered
def _turnarounds(round: Round) -> dict[Any, float]:
    """Two flat queries: just after a shipment, Postgres would search its tubes for each code."""
    ran = Assignment.objects.filter(run__round=round, run__state__in=RAN).order_by("-pk")
    confirmed = ran.values_list(text("aliquot"), "run__lab", "run__upload__confirmed_at")
    first_runs = {aliquot: (lab, end) for aliquot, lab, end in confirmed}
    last = Max(Coalesce("received_at", "shipment__shipped_at"), filter=~Q(shipment=None))
    tubes = Tube.objects.filter(aliquot__round=round).values_list(text("aliquot"))
    arrivals = dict(tubes.annotate(at=last)) if first_runs else {}
    days: dict[Any, list[float]] = {}
    for aliquot, (lab, end) in first_runs.items():
        start = arrivals.get(aliquot)
        # A receipt recorded after the run says nothing about how long the run took.
        if start and end and end >= start:
            days.setdefault(lab, []).append((end - start).total_seconds() / DAY)
    return {lab: _typical(taken) for lab, taken in days.items()}


def _typical(days: list[float]) -> float:
    """No finer than a quarter of an hour, so that it is no one tube's exact time."""
    return round(median(days), 2)


def funnels(round: Round, by: Member) -> list[LabFunnel]:
    batches, days = _by_batch(round), _turnarounds(round)
    runs = {
        (lab, state): n
        for lab, state, n in round.runs.order_by().values_list("lab", "state").annotate(Count("pk"))
    }
    replaced = dict(round.aliquots.filter(is_retired=True).values_list("lab").annotate(Count("pk")))
    found = []
    for lab in labs_in(round, by):
        own = [row for row in batches if row["lab"] == lab.pk]
        found.append(
            LabFunnel(
                lab=lab.name,
                kind=lab.kind,
                runs=sum(runs.get((lab.pk, state), 0) for state in RAN),
                rejected_runs=runs.get((lab.pk, Run.State.REJECTED), 0),
                replaced=replaced.get(lab.pk, 0),
                turnaround_days=days.get(lab.pk),
                batches=[BatchFunnel(batch=row["batch"], **_funnel([row])) for row in own],
                **_funnel(own),
            )
        )
    return found
