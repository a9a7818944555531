"""A kept total is always the one that counting now would give."""

import pytest
from django.core.cache import cache
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from redis import ConnectionError as RedisDown

from apps.core.models import AuditEntry
from apps.core.totals import count_of, remembered, remembering
from apps.specimens.selectors import participants
from apps.studies.models import Lab, Member, Site, Study
from tests import big_study
from tests.world import World


def sites(study):
    return Site.objects.filter(study=study)


def entries(study):
    return AuditEntry.objects.filter(study_id=study.pk)


@remembered
def name_of(study):
    return study.name


def queries(*counted):
    with CaptureQueriesContext(connection) as made:
        count_of(*counted)
    return len(made)


@pytest.fixture
def study(db):
    return Study.objects.create(name="one")


def test_a_total_is_kept_until_its_own_tables_change_by_whatever_means(study):
    Site.objects.create(study=study, name="North")
    assert count_of(sites, study) == 1
    Lab.objects.create(study=study, name="Main")
    assert queries(sites, study) == 1
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM studies_site")
    assert count_of(sites, study) == 0


def test_a_total_from_a_write_that_was_undone_is_not_used(study):
    with transaction.atomic():
        Site.objects.create(study=study, name="North")
        assert count_of(sites, study) == 1
        transaction.set_rollback(True)
    assert count_of(sites, study) == 0


def test_a_caller_with_an_outdated_record_does_not_spoil_what_is_kept(study):
    Study.objects.update(name="two")
    assert name_of(study) == "two"


def test_what_reads_a_table_with_no_stamps_is_never_kept(study):
    assert count_of(entries, study) == 0
    AuditEntry.objects.create(study_id=study.pk, action="a", subject_id="1", subject="s")
    assert count_of(entries, study) == 1


def test_a_function_with_no_name_of_its_own_is_refused(study):
    with pytest.raises(TypeError, match="no name of its own"):
        count_of(lambda study: sites(study), study)


def test_totals_do_not_need_redis(study, monkeypatch):
    class Down:
        def __getattr__(self, name):
            raise RedisDown

    monkeypatch.setattr(remembering, "cache", Down())
    assert count_of(sites, study) == 0


def test_one_members_total_is_not_anothers_and_follows_a_change_of_post(db):
    world = World().enrol(2, 1)
    people = world.monitor, world.site, world.other_site, world.lab
    members = [Member.objects.get(user=person.user) for person in people]
    assert [count_of(participants, member) for member in members] == [3, 2, 1, 0]
    Member.objects.filter(pk=members[1].pk).update(site=members[2].site)
    assert count_of(participants, members[1]) == 1


def test_pages_of_totals_are_kept_and_say_what_they_would_say_afresh(db):
    world = big_study.build(400)

    def read():
        asked = [("coordinator", "dashboard"), ("lab", "to-do"), ("repository", "to-do")]
        with CaptureQueriesContext(connection) as made:
            answers = [getattr(world, who).get(route) for who, route in asked]
        return answers, sum("assays_result" in query["sql"] for query in made)

    first, counted = read()
    assert "agreed on" in first[0]["rounds"][0]["agreement"]
    again, still_counted = read()
    # The codes that wait to be replaced are few, and are counted at each visit.
    assert (again, still_counted) == (first, 1)
    assert counted > 5
    with connection.cursor() as cursor:
        cursor.execute("UPDATE assays_result SET status = 'incomplete', positive = NULL")
    changed = read()[0]
    cache.clear()
    assert first != changed == read()[0]
