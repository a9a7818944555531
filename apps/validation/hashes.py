"""What a lock covers, as SHA-256 hashes that can be worked out again from the database.

Released hashes are printed in reports, so every later release must work out the same ones.
"""

import hashlib
import json
from collections.abc import Iterable
from decimal import Decimal
from itertools import chain
from typing import Any

from apps.analyses.models import Revision
from apps.analyses.selectors import latest_revision
from apps.assays import traces
from apps.assays.models import Run
from apps.assays.selectors import current_results
from apps.assays.spectra import screening
from apps.core.bulk import text
from apps.core.models import StoredFile
from apps.randomization import key
from apps.randomization.models import Round
from apps.validation.models import Plan

RESULT_FIELDS = [
    *("aliquot__code", "analyte", "value", "qualifier", "status", "positive"),
    *("reason", "flags", "numbers"),
]


def _digest(rows: Iterable[Any]) -> str:
    """Of a set of rows, so that neither their order nor the database's collation matters."""
    lines = sorted(map(json.JSONEncoder(sort_keys=True).encode, rows))
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def _as_stored(number: str) -> float:
    """Postgres gives 1e+16 back as a whole number, and -0.0 as 0.0."""
    return int(Decimal(number)) if "e+" in number else float(number) + 0.0


def of_plan(plan: Plan, previous: Plan | None) -> str:
    """Each version's hash covers the one before it."""
    settings = json.loads(json.dumps(plan.settings), parse_float=_as_stored)
    facts = [str(plan.round_id), plan.number, settings, str(plan.lab_id), plan.reason]
    return _digest([[*facts, previous and previous.hash]])


def of_parts(hashes: dict[str, str]) -> str:
    return _digest([hashes])


def _sources(round: Round) -> Iterable[Any]:
    """The files and decisions behind the results, and the codes that no longer count."""
    runs = round.runs.filter(state__in=Run.CONFIRMED)
    return chain(
        runs.values_list(text("pk"), "state", "file", "readings", "arrays"),
        round.decisions.values_list(text("pk"), "aliquot__code", "analyte", "status", "reason"),
        round.aliquots.filter(is_retired=True).values_list("code"),
    )


def parts(round: Round, clinical: StoredFile, withdrawn_codes: list[str]) -> dict[str, str]:
    results = current_results(round).exclude(aliquot__code__in=withdrawn_codes)
    rows: Iterable[Any] = results.values_list(*RESULT_FIELDS).iterator(10_000)
    if round.method.features:
        kept = traces.current(round).exclude(aliquot__code__in=withdrawn_codes)
        rows = chain(rows, kept.values_list("aliquot__code", "file"))
    return {
        "outcomes": clinical.sha256,
        "results": _digest(chain(rows, _sources(round))),
        "key": key.digest(round),
        "assay": _digest([round.assay_version.settings, *screening.locked(round)]),
        "plan": round.plans.latest("number").hash,
    }


def append_revision(round: Round, clinical: StoredFile, withdrawn_codes: list[str]) -> Revision:
    """Each revision's hash covers the one before it. The caller holds the round."""
    previous = latest_revision(round)
    hashes = parts(round, clinical, withdrawn_codes)
    if previous:
        hashes["previous"] = previous.hash
    return Revision.objects.create(
        round=round,
        number=previous.number + 1 if previous else 1,
        clinical=clinical,
        withdrawn_codes=withdrawn_codes,
        hashes=hashes,
        hash=of_parts(hashes),
    )
