"""The clinic's side of a round: its visits and outcomes, live or as a revision holds them."""

import json
from operator import itemgetter
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import F, OuterRef, Subquery

from apps.analyses.models import Revision
from apps.core import files
from apps.randomization.models import Round
from apps.specimens.facts import COLUMNS, OWN_FIELDS, WITHDRAWN_ON
from apps.specimens.models import Visit

Visits = dict[str, dict[str, Any]]

WITHDRAWN = "consent_withdrawn"
# The day of a participant's first visit as a case, in this round or not. Unknown if one is undated.
DIAGNOSED = "diagnosed_on"


def as_bytes(visits: Visits) -> bytes:
    """The same visits always give the same bytes, and so the same hash."""
    return json.dumps(visits, sort_keys=True, cls=DjangoJSONEncoder).encode()


def live(round: Round) -> Visits:
    """By inclusion, in one query, so that it is one moment's view. Empty cells are left out.

    Of someone who has withdrawn consent, only that fact is kept.
    """
    as_case = Visit.objects.filter(participant=OuterRef("visit__participant"), outcome__kind="case")
    first = Subquery(as_case.order_by(F("date").asc(nulls_first=True)).values("date")[:1])
    paths = ["pk", WITHDRAWN_ON, *COLUMNS.values(), *OWN_FIELDS]
    visits = {}
    for row in round.inclusions.values(*paths, diagnosed=first):
        cells = {name: row[path] for name, path in COLUMNS.items()} | {DIAGNOSED: row["diagnosed"]}
        for path in OWN_FIELDS:
            cells |= row[path]
        if row[WITHDRAWN_ON]:
            cells = {"participant": cells["participant"], "visit": cells["visit"], WITHDRAWN: True}
        visits[str(row["pk"])] = {name: v for name, v in cells.items() if v not in (None, "")}
    return json.loads(as_bytes(visits))


def frozen(revision: Revision) -> Visits:
    return json.loads(files.read(revision.clinical))


def _changed(old: dict[str, Any], new: dict[str, Any]) -> set[str]:
    names = {name for name in {*old, *new} if old.get(name) != new.get(name)}
    # What only follows from another change is not listed beside it.
    if WITHDRAWN in names:
        return {WITHDRAWN}
    return names - {"outcome_kind", DIAGNOSED} if names & {"outcome", "date"} else names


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
        for name in _changed(old[pk], new[pk])
    ]
    return sorted(changes, key=itemgetter("participant", "visit", "field"))


def unamended_withdrawals(revision: Revision) -> int:
    """How many visits the revision still holds of people who have since withdrawn consent."""
    withdrawn = revision.round.inclusions.filter(**{f"{WITHDRAWN_ON}__isnull": False})
    ids = [str(pk) for pk in withdrawn.values_list("pk", flat=True)]
    visits = frozen(revision) if ids else {}
    return sum(WITHDRAWN not in visits[pk] for pk in ids)
