"""Backups, and the one that each release leaves in tests/released for every later one to open."""

import json
import os
import re
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner
from django.db import DatabaseError, connection, transaction
from django.test import Client
from django.urls import reverse

from apps.analyses.models import Analysis, FrozenModel, Revision
from apps.core.models import User
from apps.randomization.models import Round
from apps.validation import hashes
from apps.validation.models import Plan
from apps.validation.verifying import verify
from biomarker_portal.backups import loading, saving
from biomarker_portal.backups.archive import MANIFEST, opened
from biomarker_portal.cli import main
from biomarker_science.refusal import Refusal
from tests import authenticator
from tests.apps.test_withdrawal_in_analyses import withdraw
from tests.released import observed, studies
from tests.tampering import triggers_off
from tests.world import PASSWORD, World

RELEASED = sorted((Path(__file__).parents[1] / "released").glob("*.zip"))
# Each has rows of a locked round in the released backups.
GUARDED = {
    "core": "auditentry storedfile filechunk",
    "studies": "assayversion",
    "randomization": "round wave inclusion batch shipment aliquot tube keyentry roundseed waveseed",
    "assays": "upload run assignment controlvalue result storedtrace decision settlement rating "
    "labsetup",
    "analyses": "revision frozenmodel",
    "validation": "plan unblinding amendment",
}


def restore(path):
    with opened(path) as backup:
        loading.load(*backup)


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, folder, contents=(), **stated):
    parts = members(path) | dict(contents)
    parts[MANIFEST] = json.dumps(json.loads(parts[MANIFEST]) | stated)
    with zipfile.ZipFile(folder / "changed.zip", "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return folder / "changed.zip"


@pytest.fixture(scope="module", params=RELEASED, ids=lambda path: path.stem)
def released(request, django_db_setup, django_db_blocker):
    """Restored into a new database, which takes the place of the tests' own."""
    usual = connection.settings_dict["NAME"]

    def use(name):
        connection.close()
        connection.settings_dict["NAME"] = name

    try:
        with django_db_blocker.unblock():
            sql("CREATE DATABASE restored")
            use("restored")
            restore(request.param)
        yield request.param
    finally:
        with django_db_blocker.unblock():
            use(usual)
            sql("DROP DATABASE IF EXISTS restored WITH (FORCE)")


def test_a_released_backup_shows_what_it_did_then(released, db):
    then = json.loads(released.with_suffix(".json").read_text())
    assert observed.stored() == then["stored"]  # First, since looking adds to the trail.
    now = observed.shown()
    assert now["rounds"] == then["shown"]["rounds"]
    assert now["summaries"] == then["shown"]["summaries"] != {}
    for sha256, scores in then["shown"]["scores"].items():
        assert now["scores"][sha256] == pytest.approx(scores)
    kinds = {round["kind"] for round in now["rounds"].values()}
    assert kinds >= {"msa", "seldi", "gcms", "qpcr", "general"}

    for round in Round.objects.all():
        by = observed.Returning(round.study_id, "statistician")
        assert round.name in by.page("round", round.pk).text
    model = FrozenModel.objects.get()
    by = observed.Returning(model.study_id, "statistician")
    assert model.file_id in by.page("model", model.pk).text
    assert "AUC" in by.page("analysis", model.analysis_id).text
    round = Analysis.objects.filter(name="verdict")[0].round
    report = observed.Returning(round.study_id, "monitor").page("study-report", round.pk).text
    assert [revision.hash in report for revision in round.revisions.all()] == [True, True]


def test_a_second_factor_works_under_another_secret_key(released, db):
    client, form = Client(), {"login": "lab@simulated-msa.example", "password": PASSWORD}
    asked = client.post(reverse("account_login"), form)
    assert asked.url == reverse("mfa_authenticate")
    assert client.post(asked.url, {"code": authenticator.code()}).url == reverse("studies")


def test_every_kind_verifies_after_what_may_follow_a_lock(released, db):
    locked, before = Round.objects.filter(state="locked"), Revision.objects.count()
    for round in locked:
        world = World.__new__(World)
        world.round, person = round.pk, "zzP003" if round.name == "First" else "zzP103"
        for post in ("data_manager", "coordinator"):
            setattr(world, post, observed.Returning(round.study_id, post))
        withdraw(world, person)
        studies.amend(world)
        studies.correct(world, "zzP002")
    found = verify()
    assert (found.faults, len(found.hashes)) == ([], before + 4)


def test_the_database_refuses_to_change_what_is_locked(released, db):
    statements = [
        "UPDATE randomization_round SET pass_mark = 50",
        "UPDATE specimens_specimen SET barcode = barcode || 'x'",
    ]
    for table in [f"{app}_{name}" for app, names in GUARDED.items() for name in names.split()]:
        with connection.cursor() as cursor:
            column = connection.introspection.get_table_description(cursor, table)[-1].name
        statements += [f"DELETE FROM {table}", f"TRUNCATE {table} CASCADE"]
        if table != "randomization_round":
            statements.append(f'UPDATE {table} SET "{column}" = "{column}"')
    allowed = []
    for statement in statements:
        try:
            with undone():
                sql(statement)
            allowed.append(statement)
        except DatabaseError as error:
            assert re.search("Cannot (update|delete|truncate)", str(error)), statement  # noqa: PT017
    assert allowed == []


TAMPERING = {
    "UPDATE assays_result SET value = value + 1e-9 WHERE analyte = 'a'": (
        "simulated-general: First, lock: there is a change to its results"
    ),
    "UPDATE assays_decision SET status = 'positive'": "simulated-msa: First, revision 2: there is",
    "UPDATE randomization_keyentry SET replicate = 2": "simulated-qpcr: First, lock: there is a "
    "change to its key",
    "UPDATE assays_rating SET degraded = true": "simulated-seldi: First, lock: there is a change "
    "to its assay",
    "DELETE FROM assays_storedtrace WHERE aliquot_id IN (SELECT aliquot_id FROM assays_result "
    "WHERE analyte <> 'spectrum')": "simulated-gcms: First, lock: there is a change to its results",
    "UPDATE validation_plan SET reason = 'x'": "simulated-msa: First, plan 1 does not match",
    "DELETE FROM analyses_revision WHERE number = 2": "has for amendment.approved is gone",
    "UPDATE randomization_round SET state = 'unblinded' WHERE name = 'Second'": (
        "simulated-general: Second is unblinded, but has no approved unblinding"
    ),
    "UPDATE analyses_frozenmodel SET threshold = 7": "Model 1: its threshold or features",
    "UPDATE core_filechunk SET data = substr(data, 2) WHERE file_id IN "
    "(SELECT file_id FROM assays_run)": "does not match its hash",
    "UPDATE analyses_revision SET clinical_id = (SELECT file_id FROM analyses_frozenmodel)": (
        "simulated-general: Second, lock: there is a change to its outcomes"
    ),
}


def test_verify_names_what_was_changed(released, db):
    # Made together, since a check of every file for each would take too long.
    removal = "DELETE FROM analyses_revision WHERE number = 2"
    for statements in ([s for s in TAMPERING if s != removal], [removal]):
        with undone():
            with triggers_off():
                sql(";".join(statements))
            faults = "\n".join(verify().faults)
        assert [TAMPERING[s] for s in statements if TAMPERING[s] not in faults] == []


def test_verify_fails_the_command(released, db, monkeypatch):
    monkeypatch.setattr(connection, "close", lambda: None)
    monkeypatch.setattr("django.setup", lambda: None)  # It would reset later tests' logging.
    with triggers_off():
        Plan.objects.filter(round__name="Second").update(reason="Another")
    ran = CliRunner().invoke(main, ["verify"])
    assert ran.exit_code == 1
    assert "DIFFERS  simulated-general: Second, plan 1 does not match its hash." in ran.output
    assert Revision.objects.filter(number=2)[0].hash in ran.output


def test_a_plans_hash_survives_how_postgres_spells_numbers(released, db):
    plan = Plan.objects.all()[0]
    plan.pk, plan.number, plan.settings = None, 9, {"at": [1e16, -0.0, 1.0, 1e-9, 2.5e20]}
    plan.save()
    assert hashes.of_plan(Plan.objects.get(number=9), None) == hashes.of_plan(plan, None)


def test_a_backup_is_private_and_comes_back_whole_or_not_at_all(released, db, tmp_path):
    path, before = tmp_path / "portal.zip", observed.stored()
    manifest = saving.save(path)
    assert path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(Refusal, match="exists"):
        saving.save(path)
    assert os.listdir(tmp_path) == [path.name]
    with pytest.raises(Refusal, match="only into an empty instance"):
        restore(path)

    with triggers_off():
        sql(";".join(f"DELETE FROM {table.name}" for table in manifest.tables))
    later = [*manifest.migrations, ("core", "9999_later")]
    with pytest.raises(Refusal, match=r"later release \(99\.0\)"):
        restore(rewritten(path, tmp_path, migrations=later, release="99.0"))
    with pytest.raises(Refusal, match="studies_lab has 0 rows of 10"):
        restore(rewritten(path, tmp_path, {"studies_lab.tsv": b""}))
    assert not User.objects.exists()
    restore(path)
    assert observed.stored() == before


def test_a_damaged_or_foreign_file_is_refused_before_anything_is_made(tmp_path):
    whole = RELEASED[0].read_bytes()
    middle = whole.index(b"core_filechunk.bin") + 2000
    newer = rewritten(RELEASED[0], tmp_path, format=99).read_bytes()
    for content, cause in [
        (whole[:-500], "only part of one"),
        (b"", "not a backup"),
        (whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :], "checksum"),
        (newer, "later release"),
    ]:
        (tmp_path / "bad.zip").write_bytes(content)
        arguments = ["restore", str(tmp_path / "bad.zip"), "--data", str(tmp_path / "new")]
        ran = CliRunner().invoke(main, arguments)
        assert (ran.exit_code, cause in ran.stderr) == (2, True), ran.stderr
    assert not (tmp_path / "new").exists()
