"""What each member should do next."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse

from apps.assays import selectors as bench
from apps.assays.models import Upload
from apps.assays.tables import takes_uploads
from apps.core.models import Job
from apps.randomization import selectors as rounds
from apps.randomization.models import Round
from apps.specimens import selectors as clinic
from apps.studies import selectors as design
from apps.studies.models import Member
from apps.studies.roles import Permission, Role
from apps.validation import selectors as validation


@dataclass(frozen=True)
class Task:
    """With no link, it is somebody else's turn."""

    text: str
    button: str = ""
    link: str = ""


def _task(
    by: Member, permission: Permission, text: str, button: str, route: str, *ids: object
) -> Task:
    if not by.can(permission):
        return Task(text)
    return Task(text, button, reverse(route, args=[by.study_id, *ids]))


def _set_up(by: Member) -> Iterator[Task]:
    groups, held = design.groups(by), design.members(by)
    lacking: list[tuple[QuerySet[Any], str, str, str]] = [
        (design.sites(by), "Add the sites that enrol participants.", "Add site", "add-site"),
        (design.labs(by).filter(kind="testing"), "Add the testing lab.", "Add lab", "add-lab"),
        (groups.filter(kind="case"), "Add an outcome group of cases.", "Add group", "add-group"),
        (
            groups.filter(kind="control"),
            "Add an outcome group of controls.",
            "Add group",
            "add-group",
        ),
        (design.cohorts(by), "Add a cohort.", "Add cohort", "add-cohort"),
        (design.assays(by), "Add the assay to validate.", "Add assay", "add-assay"),
    ]
    lacking += [
        (
            held.filter(roles__contains=[Role.LAB], lab=lab),
            f"Nobody from {lab} has joined yet.",
            "Invite",
            "invite",
        )
        for lab in design.labs(by).order_by("name")
    ]
    repository = held.filter(roles__contains=[Role.REPOSITORY])
    lacking.append((repository, "Nobody from the repository has joined yet.", "Invite", "invite"))
    for rows, text, button, route in lacking:
        if not rows.exists():
            yield _task(by, Permission.SET_UP, text, button, route)


def _records(by: Member) -> Iterator[Task]:
    for rows, noun in [
        (clinic.participants(by), "participants"),
        (clinic.visits(by), "visits"),
        (clinic.specimens(by), "specimens"),
    ]:
        if not rows.exists():
            yield _task(by, Permission.RECORD, f"No {noun} are recorded yet.", f"Add {noun}", noun)
            return
    if pending := clinic.visits(by).filter(outcome=None).count():
        link = reverse("visits", args=[by.study_id])
        yield Task(
            f"Visits with a pending outcome: {pending:,}.", "See them", f"{link}?outcome=pending"
        )
    if by.at_center and not rounds.rounds(by).exists():
        text = "Specimens are recorded, but no round is open."
        yield _task(by, Permission.RANDOMIZE, text, "Open a round", "add-round")


def _at_the_bench(round: Round, by: Member) -> Iterator[Task]:
    unsettled = bench.uploads(by).filter(round=round, state__in=Upload.UNSETTLED)
    for upload in unsettled.filter(lab=by.lab_id) if by.has(Role.LAB) else unsettled:
        text = f"{upload} is not confirmed yet."
        yield _task(by, Permission.UPLOAD, text, "Review it", "upload", upload.pk)
    for lab in bench.totals(round, by):
        if lab.reported < lab.codes and (by.at_center or lab.lab == str(by.lab)):
            if not lab.reported and by.has(Role.LAB):
                text = "The manifest lists your tubes in run order."
                yield _task(by, Permission.VIEW_BENCH, text, "Manifest", "manifest", round.pk)
            text = (
                f"{lab.lab} has {lab.codes - lab.reported:,} of {lab.codes:,} codes still to run."
            )
            yield _task(by, Permission.UPLOAD, text, "Upload files", "add-upload", round.pk)


def _unblinding(round: Round, by: Member) -> Task:
    """A study's only coordinator is not led to make a request that nobody could approve."""
    members = list(design.members(by))
    askers = [
        asker
        for asker in members
        if asker.can(Permission.REQUEST_UNBLINDING)
        and any(other != asker and other.can(Permission.APPROVE_UNBLINDING) for other in members)
    ]
    asked = validation.unblinding(round)
    if not askers:
        text = "Unblinding takes two people: a statistician requests it, a coordinator approves."
        return _task(by, Permission.SET_UP, text, "Invite", "invite")
    if asked is None or asked.asked_by not in askers:
        if by not in askers:
            return Task("The round is locked. The statistician can request unblinding.")
        step = "Request unblinding", "request-unblinding", round.pk
        return _task(by, Permission.REQUEST_UNBLINDING, "The round is locked.", *step)
    if asked.asked_by == by:
        return Task("You have requested unblinding. A coordinator other than you approves it.")
    text = f"{asked.asked_by.user} has requested unblinding. A coordinator approves it."
    step = "Approve unblinding", "approve-unblinding", round.pk
    return _task(by, Permission.APPROVE_UNBLINDING, text, *step)


def _towards_the_report(round: Round, by: Member) -> Iterator[Task]:
    def task(permission: Permission, text: str, button: str, route: str) -> Task:
        return _task(by, permission, text, button, route, round.pk)

    if round.amendments.filter(revision=None).exists():
        text = "An amendment waits for approval."
        yield task(Permission.VIEW_ANALYSES, text, "See it", "amendments")
    elif edits := len(validation.unamended(round)):
        text = f"Values edited since the lock, which count only through an amendment: {edits:,}."
        yield task(Permission.VIEW_ANALYSES, text, "See them", "amendments")
    if round.state == Round.State.BLINDED:
        totals = bench.totals(round, by)
        if left := sum(lab.codes - lab.reported for lab in totals):
            yield Task(f"The labs have {left:,} codes still to run.")
        else:
            yield task(Permission.LOCK, "Every code has a result.", "Lock the round", "lock")
    elif round.state == Round.State.LOCKED:
        yield _unblinding(round, by)
    else:
        text = "Outcomes and results can be read side by side."
        yield task(Permission.VIEW_ANALYSES, text, "Read the report", "report")


def for_round(round: Round, by: Member) -> Iterator[Task]:
    if not round.aliquots.exists():
        text = "The round has no samples until it is randomized."
        yield _task(by, Permission.RANDOMIZE, text, "Randomize", "randomize", round.pk)
        return
    if round.pending_calls.exclude(job__state__in=Job.PENDING).exists():
        text = "Some calls could not be made."
        yield _task(by, Permission.RETRY_CALLS, text, "Try again", "retry-calls", round.pk)
    if by.has(Role.REPOSITORY) and not round.is_frozen:
        text = "Label the tubes and ship them."
        yield _task(by, Permission.VIEW_LABELS, text, "Labelling sheet", "labels", round.pk)
    if takes_uploads(round, by):
        yield from _at_the_bench(round, by)
    if by.has(Role.QC_REVIEWER) and not round.is_frozen:
        text = "Look over the labs' calls."
        yield _task(by, Permission.VIEW_BENCH, text, "See the calls", "calls", round.pk)
    if by.has(Role.LAB) and round.is_frozen:
        text = "The round takes no more uploads."
        yield _task(by, Permission.VIEW_BENCH, text, "See the calls", "calls", round.pk)
    if by.at_center:
        yield from _towards_the_report(round, by)


def for_study(by: Member) -> Iterator[Task]:
    if by.can(Permission.SET_UP):
        yield from _set_up(by)
    if by.can(Permission.VIEW_PARTICIPANTS):
        yield from _records(by)
    elif not rounds.rounds(by).exists():
        yield Task("Your work starts when the coordinator has randomized a round.")
