"""Whether stored files, plans, locks and frozen models are still what their hashes say."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from apps.analyses.frozen.attaching import text_of
from apps.analyses.models import FrozenModel, Revision
from apps.core import files
from apps.core.models import AuditEntry, StoredFile
from apps.core.snapshot import snapshot
from apps.randomization.models import Round
from apps.validation import hashes
from apps.validation.models import Plan, Unblinding
from biomarker_science.learning import frozen_file
from biomarker_science.refusal import Refusal

RECORDED_AS = [
    *("round.locked", "amendment.approved", "model.frozen"),
    *("plan.registered", "plan.discovery_declared"),
]
PARTS = {
    "outcomes": "outcomes",
    "results": "results, traces, runs or decisions",
    "key": "key or layout",
    "assay": "assay version, ratings or quality models",
    "plan": "plan",
}


@dataclass
class Findings:
    """Nothing here names a participant, a code or a value."""

    counts: dict[str, int] = field(default_factory=dict)
    # Of each revision that holds, for comparing with a study report.
    hashes: list[tuple[str, str]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def _file_faults() -> Iterator[str]:
    for file in StoredFile.objects.order_by("pk").iterator():
        try:
            if sum(map(len, files.stream(file))) != file.size:
                yield f"Stored file {file.sha256} does not have its recorded size."
        except files.DamagedFile as error:
            yield str(error)


def _plan_faults(round: Round) -> Iterator[str]:
    previous = None
    for plan in round.plans.order_by("number"):
        if plan.hash != hashes.of_plan(plan, previous):
            yield f"{round.study}: {plan} does not match its hash."
        previous = plan


def _revision_faults(revision: Revision, previous: Revision | None) -> Iterator[str]:
    if revision.hash != hashes.of_parts(revision.hashes):
        yield "its hash is not that of its parts"
    if revision.hashes.get("previous") != (previous and previous.hash):
        yield "it does not follow from the revision before it"
    try:
        now = hashes.parts(revision.round, revision.clinical, revision.withdrawn_codes)
    # Changed data can fail in any way, and the other rounds must still be checked.
    except Exception as error:
        yield f"its hashes cannot be worked out again ({type(error).__name__})"
        return
    for part, covers in PARTS.items():
        if now[part] != revision.hashes.get(part):
            yield f"there is a change to its {covers}"


def _check_round(round: Round, found: Findings) -> None:
    found.faults += _plan_faults(round)
    previous = None
    for revision in round.revisions.order_by("number"):
        step = "lock" if revision.number == 1 else f"revision {revision.number}"
        name = f"{round.study}: {round}, {step}"
        if faults := list(_revision_faults(revision, previous)):
            found.faults += [f"{name}: {fault}." for fault in faults]
        else:
            found.hashes.append((name, revision.hash))
        previous = revision
    if round.is_frozen != bool(previous):
        has = "has a" if previous else "has no"
        found.faults.append(f"{round.study}: {round} is {round.state}, but {has} lock.")
    approved = Unblinding.objects.filter(round=round).exclude(approved_at=None).exists()
    if (round.state == Round.State.UNBLINDED) != approved:
        has = "has an" if approved else "has no"
        found.faults.append(
            f"{round.study}: {round} is {round.state}, but {has} approved unblinding."
        )


def _model_faults(model: FrozenModel) -> Iterator[str]:
    try:
        loaded = frozen_file.load(text_of(model))
    except files.DamagedFile:
        yield "its file is damaged."
    except Refusal as refusal:
        yield refusal.problems[0].message
    else:
        if (loaded.threshold, list(loaded.features)) != (model.threshold, model.features):
            yield "its threshold or features are not those in its file."


def _trail_faults(kept: dict[str, str]) -> Iterator[str]:
    """The trail has its own copy of each hash, so one that was replaced or removed shows."""
    entries = AuditEntry.objects.filter(action__in=RECORDED_AS)
    recorded = {str((entry.new or {}).get("hash")): entry for entry in entries}
    for sha256, name in kept.items():
        if sha256 not in recorded:
            yield f"{name}: the audit trail does not record its hash."
    for sha256, entry in recorded.items():
        if sha256 not in kept:
            yield f"{entry.subject}: the hash that the audit trail has for {entry.action} is gone."


def verify() -> Findings:
    found = Findings()
    with snapshot():
        found.faults += _file_faults()
        for round in Round.objects.select_related("study").order_by("study__name", "created_at"):
            _check_round(round, found)
        models = FrozenModel.objects.exclude(file=None).order_by("study__name", "number")
        kept = {str(model.file_id): f"{model.study}: {model.title}" for model in models}
        for model in models:
            found.faults += [f"{model.study}: {model.title}: {f}" for f in _model_faults(model)]
        kept |= {plan.hash: f"{plan.round.study}: {plan}" for plan in Plan.objects.all()}
        kept |= {r.hash: f"{r.round.study}: {r}" for r in Revision.objects.all()}
        found.faults += _trail_faults(kept)
        found.counts = {
            "stored files": StoredFile.objects.count(),
            "plans": Plan.objects.count(),
            "locks and amendments": Revision.objects.count(),
            "frozen models": len(models),
        }
    return found
