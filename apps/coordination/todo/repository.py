from collections.abc import Iterator

from apps.coordination.todo.task import Task, counted, task
from apps.core.totals import count_of
from apps.randomization.custody import selectors as custody
from apps.randomization.models import Round
from apps.studies.models import Member


def for_study(by: Member) -> Iterator[Task]:
    what = "Specimens to pull, because consent is withdrawn"
    yield from counted(by, count_of(custody.to_pull, by), what, "See them", "to-pull")


def for_round(round: Round, by: Member) -> Iterator[Task]:
    if round.is_frozen:
        return
    if planned := count_of(custody.to_aliquot, round, by):
        text = "The labelling sheet says which specimen goes into which tube."
        yield task(by, text, "Labelling sheet", "labels", round.pk)
        yield task(
            by, "Each tube gets a label with its code.", "Print labels", "print-labels", round.pk
        )
    for count, *step in [
        (planned, "Tubes to make", "Record aliquoting", "aliquoting"),
        (count_of(custody.to_ship, round, by), "Tubes ready to ship", "Ship", "ship"),
        (
            count_of(custody.to_replace, round, by),
            "Aliquots to replace",
            "See them",
            "replacements",
        ),
    ]:
        yield from counted(by, count, *step, round.pk)
