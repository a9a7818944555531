"""The database's own guard on the rows of a locked round."""

from typing import Literal

import pgtrigger

from apps.core.models.base import no_truncate

_ROUND_OF = {
    "round_id": "round_id",
    "aliquot_id": "(SELECT round_id FROM randomization_aliquot WHERE id = owners.aliquot_id)",
    "run_id": "(SELECT round_id FROM assays_run WHERE id = owners.run_id)",
}


def final_once_locked(
    owner: Literal["round_id", "aliquot_id", "run_id"] = "round_id",
) -> list[pgtrigger.Trigger]:
    """Refuse to change or remove a row whose `owner` column leads to a locked round.

    The check runs once a statement and never on an insert, so storing in bulk pays nothing.
    """
    # EXECUTE plans anew each time; a plan kept from when the tables were small would scan them.
    func = f"""
        EXECUTE 'SELECT EXISTS (
            SELECT FROM randomization_round
            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(
                SELECT DISTINCT {_ROUND_OF[owner]}
                FROM (SELECT DISTINCT {owner} FROM old_rows) owners
            ))
        )' INTO is_locked;
        IF is_locked THEN
            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;
        END IF;
        RETURN NULL;
    """
    guards = [
        pgtrigger.Trigger(
            name=name,
            when=pgtrigger.After,
            operation=operation,
            level=pgtrigger.Statement,
            referencing=pgtrigger.Referencing(old="old_rows"),
            declare=[("is_locked", "boolean")],
            func=func,
        )
        for name, operation in [
            ("locked_update", pgtrigger.Update),
            ("locked_delete", pgtrigger.Delete),
        ]
    ]
    return [*guards, no_truncate()]
