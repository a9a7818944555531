"""Postgres joins in quadratic time where it takes thousands of rows for one."""

from apps.assays.models import Result
from apps.core.bulk import expected_rows, refresh_statistics
from apps.randomization.models import Round


def test_the_results_of_a_new_assay_version_are_made_known_to_postgres(world, monkeypatch):
    monkeypatch.setattr("apps.assays.services.calls.LONG", 100)
    world.enrol().open_round().randomize(qc_percent=0)
    world.confirm(world.upload(world.export()))
    refresh_statistics(Result)
    world.coordinator.patch("assay", world.assay, body={"min_height": 150})
    world.open_round("Second").randomize(qc_percent=0)
    new = Result.objects.filter(assay_version=Round.objects.get(pk=world.round).assay_version)
    assert expected_rows(new) == 1
    world.confirm(world.upload(world.export()))
    assert expected_rows(new) == new.count() > 100
