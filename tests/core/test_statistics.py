from django.db import connection

from apps.core import bulk
from apps.specimens.models import Participant, Specimen, Visit
from tests.world import World


def test_postgres_knows_of_a_long_import_at_once(db, monkeypatch):
    """Else it plans for a study of one row, and a join of thousands takes minutes."""
    monkeypatch.setattr(bulk, "LONG", 12)
    world = World().enrol(6, 6)
    for model, rows in [(Participant, 12), (Visit, 12), (Specimen, 24)]:
        with connection.cursor() as cursor:
            query = (
                f"EXPLAIN (FORMAT JSON) SELECT * FROM {model._meta.db_table} WHERE study_id = %s"
            )
            cursor.execute(query, [world.study])
            assert cursor.fetchone()[0][0]["Plan"]["Plan Rows"] == rows
