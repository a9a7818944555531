from functools import cache, partial

import pytest


@pytest.fixture(scope="package")
def study(django_db_setup, django_db_blocker):
    from tests.access.crawl import kept
    from tests.access.study import FourRounds

    yield from kept(FourRounds, django_db_blocker)


@pytest.fixture(scope="package")
def answer(study):
    from tests.access.crawl import answers_of

    return answers_of(study)


@pytest.fixture(scope="package")
def marks(study, django_db_blocker):
    from tests.access.marks import marks_of

    with django_db_blocker.unblock():
        return marks_of(study)


@pytest.fixture(scope="package")
def explore(study, marks, django_db_blocker):
    """`explore(who, get)`: a fresh crawl of the study, in the rounds that they enter."""
    from apps.analyses.models import Analysis
    from apps.assays.models import Recall
    from tests.access.crawl import UUID, crawl
    from tests.access.marks import alike_in
    from tests.access.matrix import ENTERS

    state_of = {value: mark.state for value, mark in marks.items() if mark.state}
    with django_db_blocker.unblock():
        for state, round in study.rounds.items():
            own = [*Analysis.objects.filter(round=round), *Recall.objects.filter(round=round)]
            state_of |= dict.fromkeys([round, *(str(row.pk) for row in own)], state)

    def entered(who, url):
        return all(state_of[pk] in ENTERS[who] for pk in UUID.findall(url) if pk in state_of)

    return lambda who, get: crawl(study, get, alike_in(marks), partial(entered, who))


@pytest.fixture(scope="package")
def shown(explore, answer):
    """`shown(who)`: all that they can reach, by address."""
    return cache(lambda who: explore(who, partial(answer, who, "get")))
