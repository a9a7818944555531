"""Two people at once, each on a connection of their own."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection, transaction

from apps.analyses.models import Analysis
from apps.assays.models import Assignment, Result, Upload
from apps.core.models import AuditEntry
from apps.randomization.models import Round
from apps.specimens.models import Participant
from biomarker_portal.backups import saving
from tests.core.drain import drain
from tests.portal import wait_for
from tests.world import PASSWORD, World, file

LOCK = {"accept_gaps": True, "discovery": True}


def race(first, second):
    """`second` sets out while `first` is done but not committed. Gives its refusal."""

    def on_its_own_connection():
        try:
            return second(status=400)["detail"]
        finally:
            connection.close()

    def is_waiting():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))"
            )
            return cursor.fetchone()

    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            first()
            rival = pool.submit(on_its_own_connection)
            wait_for(lambda: rival.done() or is_waiting())
        return rival.result()


@pytest.mark.usefixtures("committing", "empty_queues")
def test_a_lock_races_an_upload_and_a_confirmation_and_two_people_unblind():
    """One story, since emptying the database after each race would take longer than all five."""
    world = World().enrol(5, 5).open_round().randomize(0)
    lock = partial(world.coordinator.post, "lock", world.round, body=LOCK)

    def upload(seed):
        body = {"files": [file("plate.txt", world.export(seed=seed))]}
        return partial(world.lab.post, "uploads", world.round, body=body)

    def confirm(upload):
        body = {"other_reruns": "last"}
        return partial(world.lab.post, "confirm-upload", upload, body=body)

    assert "still being processed" in race(upload(0), lock)
    drain()
    assert "still being processed" in race(confirm(Upload.objects.get().pk), lock)
    drain()
    assert Round.objects.get().state == "blinded"

    unconfirmed = world.upload(world.export(seed=1))
    results = set(Result.objects.values_list("aliquot", "analyte", "value"))
    assert "is locked" in race(lock, confirm(unconfirmed))
    drain()
    assert results == set(Result.objects.values_list("aliquot", "analyte", "value"))
    assert not Assignment.objects.filter(run__upload=unconfirmed).exists()

    asking = {"reason": "All run", "password": PASSWORD}
    world.statistician.post("request-unblinding", world.round, body=asking)
    approvals = [
        partial(person.post, "approve-unblinding", world.round, body={"password": PASSWORD})
        for person in (world.coordinator, world.join("deputy", roles=["coordinator"]))
    ]
    assert "is unblinded" in race(*approvals)
    assert AuditEntry.objects.get(action="round.unblinded").actor == world.coordinator.user
    assert sorted(Analysis.objects.values_list("name", flat=True)) == ["accuracy", "bias"]

    world.open_round("Second").randomize(0)
    lock = partial(world.coordinator.post, "lock", world.round, body=LOCK)
    assert "is locked" in race(lock, upload(0))
    assert not Upload.objects.filter(round=world.round).exists()


@pytest.mark.usefixtures("committing")
def test_a_backup_during_writes_is_of_one_moment_and_holds_nobody_up(tmp_path, monkeypatch):
    world = World().enrol(2, 2)
    tables = {model._meta.db_table: model for model in (AuditEntry, Participant)}
    before = {name: model.objects.count() for name, model in tables.items()}
    write_table = saving._write_table

    def enrol(name):
        try:
            world.data_manager.post("participants", body={"participant": name, "site": "zzNorth"})
        finally:
            connection.close()

    def write_after_an_enrolment(archive, model):
        if (name := model._meta.db_table) in tables:
            with ThreadPoolExecutor(1) as pool:
                pool.submit(enrol, name).result(timeout=60)
        return write_table(archive, model)

    monkeypatch.setattr(saving, "_write_table", write_after_an_enrolment)
    manifest = saving.save(tmp_path / "backup.zip")
    assert {table.name: table.rows for table in manifest.tables if table.name in tables} == before
    assert Participant.objects.count() == before["specimens_participant"] + 2
