"""Reading a run's stored file, and reading it again when the settings that shaped it change."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

from celery.exceptions import SoftTimeLimitExceeded

from apps.assays import measurements, review
from apps.assays.models import Run
from apps.core import files
from apps.randomization.models import Round
from biomarker_science.assay_kind import NEGATIVE_CONTROL, Method
from biomarker_science.refusal import Refusal

logger = logging.getLogger(__name__)

FIELDS = ["layout", "summary", "readings", "arrays", "read_with"]


def _shaping(method: Method) -> dict[str, Any]:
    return method.rules.model_dump(mode="json", include=set(method.reread_for))


def read(run: Run, method: Method) -> None:
    """Fill in `FIELDS`, or raise a Refusal. The caller saves the run."""
    # Fetched first, so that an outage of the database is not taken for a fault of the file.
    data = files.read(run.file)
    plan = (files.read(run.plate_map), run.plate_map_name) if run.plate_map else None
    try:
        if plan and method.read_mapped:
            found = method.read_mapped(data, run.base_name, *plan, method.rules)
        else:
            found = method.read(data, run.base_name, method.rules)
    except Refusal as refusal:
        source = refusal.source
        if source != run.plate_map_name:
            source = source.replace(run.base_name, run.name, 1)
        raise Refusal(refusal.problems, source=source or run.name) from None
    except SoftTimeLimitExceeded:
        raise
    except Exception:
        logger.exception("Run %s could not be read.", run.pk)
        raise Refusal(
            "The portal met an unexpected error in this file. "
            f"Ask the administrator to look for run {run.pk} in the server's log.",
            source=run.name,
        ) from None
    measurements.attach(run, found, method)
    if run.state in Run.CONFIRMED:
        apply_sheet([run], method)
    run.read_with = _shaping(method)


def apply_sheet(runs: Sequence[Run], method: Method) -> list[Run]:
    """Take in the negative controls that only a sample sheet names. Gives the runs to save."""
    changed = []
    for run, readings, roles in review.roles(runs if method.with_negatives else []):
        pairs = zip(readings, roles, strict=True)
        if named := [s.position for s, role in pairs if role == NEGATIVE_CONTROL != s.role]:
            measurements.add_negatives(run, named, method)
            changed.append(run)
    return changed


def _stale(round: Round, method: Method) -> list[Run]:
    if not method.reread_for:
        return []
    have_arrays = round.runs.filter(state__in=Run.LIVE, arrays__isnull=False)
    return list(have_arrays.exclude(read_with=_shaping(method)).select_related("file"))


def read_ahead(round: Round, method: Method) -> list[Run]:
    """The slow part of `bring_up_to_date`, for before the round is held. No run is saved."""
    done = []
    # `bring_up_to_date` comes to the same file, and refuses where that can be recorded.
    with suppress(Refusal):
        for run in _stale(round, method):
            read(run, method)
            done.append(run)
    return done


def bring_up_to_date(round: Round, method: Method, ahead: Sequence[Run] = ()) -> None:
    """Read again whatever was read under other settings. The caller holds the round."""
    # A run that has been confirmed since was read without its sample sheet's controls.
    as_read = attrgetter("pk", "plate_map_id", "state")
    ready = {as_read(run): run for run in ahead if run.read_with == _shaping(method)}
    stale = [ready.get(as_read(run), run) for run in _stale(round, method)]
    for run in stale:
        if as_read(run) not in ready:
            read(run, method)
    Run.objects.bulk_update(stale, FIELDS, 200)
