from django.db import connection, transaction

from apps.core.totals import count_of
from apps.studies.models import Site, Study


def sites(study):
    return Site.objects.filter(study=study)


def test_writers_do_not_wait_for_each_other_and_the_later_commit_still_counts(committing):
    study = Study.objects.create(name="one")
    slow = connection.copy()
    try:
        slow.set_autocommit(False)
        Site.objects.create(study=study, name="North")
        slow.cursor().execute("DELETE FROM studies_site")
        with transaction.atomic():
            connection.cursor().execute("SET LOCAL lock_timeout = '5s'")
            Site.objects.create(study=study, name="South")
        assert count_of(sites, study) == 2
        slow.commit()
    finally:
        slow.close()
    assert count_of(sites, study) == 1
