from collections.abc import Iterator

from apps.coordination.todo.task import Task, counted, task
from apps.randomization.custody import selectors as custody
from apps.randomization.models import Round
from apps.studies.models import Member


def for_study(by: Member) -> Iterator[Task]:
    what = "Specimens to pull, because consent is withdrawn"
    yield from counted(by, custody.to_pull(by).count(), what, "See them", "to-pull")


def for_round(round: Round, by: Member) -> Iterator[Task]:
    if round.is_frozen:
        return
    if planned := custody.to_aliquot(round, by).count():
        text = "The labelling sheet says which specimen goes into which tube."
        yield task(by, text, "Labelling sheet", "labels", round.pk)
    for count, *step in [
        (planned, "Tubes to make", "Record aliquoting", "aliquoting"),
        (custody.to_ship(round, by).count(), "Tubes ready to ship", "Ship", "ship"),
        (custody.to_replace(round, by).count(), "Aliquots to replace", "See them", "replacements"),
    ]:
        yield from counted(by, count, *step, round.pk)
