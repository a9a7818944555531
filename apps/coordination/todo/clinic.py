"""What the study's set-up and its records still lack."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from apps.coordination.todo.task import Task, counted, task_of
from apps.core.totals import count_of
from apps.randomization.selectors import rounds
from apps.specimens import selectors as clinic
from apps.studies import selectors as design
from apps.studies.models import Member
from apps.studies.roles import Permission, Role


def set_up(by: Member) -> Iterator[Task]:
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
    people: list[tuple[QuerySet[Any], str, str, str]] = [
        (
            held.filter(roles__contains=[Role.LAB], lab=lab),
            f"Nobody from {lab} has joined yet.",
            "Invite",
            "invite",
        )
        for lab in design.labs(by).order_by("name")
    ]
    repository = held.filter(roles__contains=[Role.REPOSITORY])
    people.append((repository, "Nobody from the repository has joined yet.", "Invite", "invite"))
    # In an open round the center does their work itself.
    if set(by.study.rounds.values_list("state", flat=True)) != {"open"}:
        lacking += people
    for rows, text, button, route in lacking:
        if not rows.exists():
            yield task_of(by, Permission.SET_UP, text, button, route)
    for assay in design.assays(by).order_by("name"):
        lack, advice = assay.latest.lack, assay.latest.advice
        if lack or advice:
            text = f"{assay} is not ready for a round. {lack}" if lack else f"{assay}: {advice}"
            yield task_of(by, Permission.SET_UP, text, "Finish the assay", "assay", assay.pk)


def _pending(by: Member) -> QuerySet[Any]:
    return clinic.visits(by).filter(outcome=None, participant__withdrawn_on=None)


def records(by: Member) -> Iterator[Task]:
    for rows, noun in [
        (clinic.participants(by), "participants"),
        (clinic.visits(by), "visits"),
        (clinic.specimens(by), "specimens"),
    ]:
        if not rows.exists():
            yield task_of(
                by, Permission.RECORD, f"No {noun} are recorded yet.", f"Add {noun}", noun
            )
            return
    pending = count_of(_pending, by)
    what, query = "Visits with a pending outcome", "?outcome=pending&withdrawn_on=none"
    yield from counted(by, pending, what, "See them", "visits", query=query)
    if by.at_center and not rounds(by).exists():
        text = "Specimens are recorded, but no round is open."
        yield task_of(by, Permission.RANDOMIZE, text, "Open a round", "add-round")
