"""Keeping results in step with the readings in force."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any
from uuid import UUID

import pandas as pd
from django.db.models import Exists

from apps.assays import measurements, reading, selectors, traces
from apps.assays.models import Assignment, LabSetup, PendingCalls, Recall, Result, Run
from apps.assays.overrides import applying
from apps.assays.recall import changes, versions
from apps.assays.services import finishing, peers
from apps.core import audit, jobs
from apps.core.bulk import (
    LONG,
    among,
    as_arrays,
    copy_rows,
    expected_rows,
    refresh_statistics,
    text,
)
from apps.core.models import Job
from apps.randomization.models import Round
from apps.studies.models import AssayVersion, Lab
from biomarker_science.refusal import Refusal
from biomarker_science.traces import Trace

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


def store(round: Round, called: pd.DataFrame) -> None:
    copy_rows(
        Result,
        {
            "aliquot_id": called["sample"],
            "assay_version_id": [str(round.assay_version_id)] * len(called),
            **{column: called[column] for column in RESULT_COLUMNS},
            "numbers": as_arrays(called[list(round.method.details)]),
        },
    )


def call_again(round: Round, lab: Lab, aliquots: set[str], *, reviewed: bool = True) -> None:
    """Replace these codes' results. `reviewed` is False where no call has a decision to honour."""
    for portion in measurements.in_portions(aliquots) if round.method.features else [aliquots]:
        _call(round, lab, portion, reviewed)
    _keep_sampled(round)


def _keep_sampled(round: Round) -> None:
    """Postgres samples a table anew only once a tenth of it has changed, which a new assay version
    in a large portal may never bring about."""
    expected = expected_rows(Result.objects.filter(assay_version=round.assay_version_id))
    if expected < LONG / 10 and Result.objects.filter(aliquot__round=round)[LONG:].exists():
        refresh_statistics(Result, Run, Assignment, traces.StoredTrace)


def _call(round: Round, lab: Lab, aliquots: set[str], reviewed: bool) -> None:
    of_version = Result.objects.filter(assay_version=round.assay_version_id)
    of_version.filter(aliquot__in=among(aliquots)).delete()
    called = pd.DataFrame()
    if measured := measurements.for_calling(aliquots):
        stated = selectors.lab_settings(round, lab)
        # From its first call on, a round no longer follows what the lab states elsewhere.
        LabSetup.objects.get_or_create(
            round=round, lab=lab, defaults={"settings": stated.model_dump(mode="json")}
        )
        called = round.method.call(*measured, round.assay_version.rules, stated)
    made = {}
    if "trace" in called:
        pairs = zip(called["sample"], called.pop("trace"), strict=True)
        made = {sample: trace for sample, trace in pairs if isinstance(trace, Trace)}
    called = peers.apply(round, lab, called)
    if reviewed:
        called = applying.apply(round, called, aliquots)
    if len(called := finishing.finish(round, lab, called, aliquots)):
        store(round, called)
    if round.method.features:
        traces.replace(round, aliquots, called, made)


def _read_again(round: Round, version: AssayVersion, ahead: Sequence[Run]) -> None:
    try:
        reading.bring_up_to_date(round, version.method, ahead)
    except Refusal:
        # A blind coordinator reads this, and the reader's own words name a file.
        raise Refusal(f"Some of the round's files cannot be read under {version}.") from None


def change_version(round: Round, ahead: Sequence[Run] = ()) -> None:
    """Carry out the pending recall. The version and its results appear in one commit."""
    recall = round.recalls.get(state=Recall.State.PENDING)
    try:
        # Runs may have been confirmed since it was asked for.
        versions.require_fit(round, recall.new_version)
        _read_again(round, recall.new_version, ahead)
    except Refusal as refusal:
        recall.state, recall.refusal = Recall.State.REFUSED, str(refusal)
        audit.record("recall.refused", recall, by=recall.by, reason=recall.refusal)
    else:
        round.assay_version = recall.new_version
        round.save(update_fields=["assay_version"])
        codes: dict[UUID, set[str]] = defaultdict(set)
        for lab_id, aliquot in round.aliquots.values_list("lab", text("pk")):
            codes[lab_id].add(aliquot)
        for lab in Lab.objects.filter(pk__in=codes):
            call_again(round, lab, codes[lab.pk])
        changes.record(recall)
        recall.state = Recall.State.DONE
    recall.save(update_fields=["state", "refusal"])


def make(round: Round, ahead: Sequence[Run] = ()) -> None:
    """Call every code that is out of date. The caller holds the round, so no call is overtaken."""
    # Asked along with the codes, so that a round with neither pays for no further query.
    waiting = round.pending_calls.select_related("lab").annotate(
        reviewed=Exists(round.decisions.all()),
        recalled=Exists(round.recalls.filter(state=Recall.State.PENDING)),
    )
    stale: dict[Lab, set[str]] = defaultdict(set)
    reviewed = recalled = False
    for pending in waiting:
        stale[pending.lab].update(pending.aliquots)
        reviewed, recalled = pending.reviewed, pending.recalled
    for lab, aliquots in stale.items():
        if aliquots:
            call_again(round, lab, aliquots, reviewed=reviewed)
    if recalled:
        change_version(round, ahead)
    for lab in stale:
        if flagged_anew := peers.refresh(round, lab):
            call_again(round, lab, flagged_anew)
    round.pending_calls.all().delete()
