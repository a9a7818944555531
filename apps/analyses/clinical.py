"""The clinic's side of a round: its visits and outcomes, live or as a revision holds them."""

import json
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from apps.analyses.models import Revision
from apps.core import files
from apps.randomization.models import Round

Visits = dict[str, dict[str, Any]]

_PERSON = "visit__participant__"
COLUMNS = {
    "participant": f"{_PERSON}code",
    "visit": "visit__name",
    "site": f"{_PERSON}site__name",
    "outcome": "visit__outcome__name",
    "outcome_kind": "visit__outcome__kind",
    **{name: f"{_PERSON}{name}" for name in ("sex", "age", "enrolled_on")},
    **{name: f"visit__{name}" for name in ("date", "stage", "grade", "cytology")},
    **{
        name: f"specimen__{name}"
        for name in ("collected_at", "frozen_at", "storage_celsius", "freeze_thaws")
    },
}
_OWN_FIELDS = [f"{_PERSON}extra", "visit__extra", "specimen__extra"]


def as_bytes(visits: Visits) -> bytes:
    """The same visits always give the same bytes, and so the same hash."""
    return json.dumps(visits, sort_keys=True, cls=DjangoJSONEncoder).encode()


def live(round: Round) -> Visits:
    """By inclusion, in one query, so that it is one moment's view. Empty cells are left out."""
    visits = {}
    for row in round.inclusions.values("pk", *COLUMNS.values(), *_OWN_FIELDS):
        cells = {name: row[path] for name, path in COLUMNS.items()}
        for path in _OWN_FIELDS:
            cells |= row[path]
        visits[str(row["pk"])] = {name: v for name, v in cells.items() if v not in (None, "")}
    return json.loads(as_bytes(visits))


def frozen(revision: Revision) -> Visits:
    return json.loads(files.read(revision.clinical))


def differences(old: Visits, new: Visits) -> list[dict[str, Any]]:
    changes = [
        {
            "participant": new[pk]["participant"],
            "visit": new[pk]["visit"],
            "field": name,
            "old": old[pk].get(name),
            "new": new[pk].get(name),
        }
        for pk in old
        for name in {*old[pk], *new[pk]}
        if old[pk].get(name) != new[pk].get(name)
    ]
    return sorted(
        changes, key=lambda change: (change["participant"], change["visit"], change["field"])
    )
