"""What each member should do next, most pressing first."""

from collections.abc import Iterator

from apps.coordination.queries.selectors import waiting_for
from apps.coordination.todo import bench, center, clinic, repository
from apps.coordination.todo.task import Task, task, task_of
from apps.core.models import Job
from apps.randomization.models import Round
from apps.randomization.selectors import rounds
from apps.studies.models import Member
from apps.studies.roles import Permission, Role

__all__ = ["Task", "for_round", "for_study"]

QUERIES_NAMED = 5


def _queries(by: Member) -> Iterator[Task]:
    waiting = list(waiting_for(by).order_by("created_at")[: QUERIES_NAMED + 1])
    for query in waiting[:QUERIES_NAMED]:
        news = "has been answered" if query.state == query.State.ANSWERED else "waits for you"
        yield task(by, f"A query about {query} {news}.", "Read it", "query", query.pk)
    if len(waiting) > QUERIES_NAMED:
        yield task(by, "More queries are waiting.", "All queries", "queries")


def for_round(round: Round, by: Member) -> Iterator[Task]:
    if not round.aliquots.exists():
        text = "The round has no samples until it is randomized."
        yield task_of(by, Permission.RANDOMIZE, text, "Randomize", "randomize", round.pk)
        return
    if round.pending_calls.exclude(job__state__in=Job.PENDING).exists():
        text = "Some calls could not be made."
        yield task_of(by, Permission.RETRY_CALLS, text, "Try again", "retry-calls", round.pk)
    if by.has(Role.REPOSITORY):
        yield from repository.for_round(round, by)
    else:
        yield from bench.for_round(round, by)
    if by.at_center:
        yield from center.for_round(round, by)


def for_study(by: Member) -> Iterator[Task]:
    if by.has(Role.REPOSITORY):
        yield from repository.for_study(by)
    yield from _queries(by)
    if by.can(Permission.SET_UP):
        yield from clinic.set_up(by)
    if by.can(Permission.VIEW_PARTICIPANTS):
        yield from clinic.records(by)
    elif not rounds(by).exists():
        yield Task("Your work starts when the coordinator has randomized a round.")
