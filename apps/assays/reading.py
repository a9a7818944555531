"""Reading a run's stored file, and reading it again when the settings that shaped it change."""

from typing import Any

from apps.assays import measurements
from apps.assays.models import Run
from apps.core import files
from apps.randomization.models import Round
from biomarker_science.assay_kind import Method

FIELDS = ["layout", "summary", "readings", "arrays", "read_with"]


def _shaping(method: Method) -> dict[str, Any]:
    return method.rules.model_dump(mode="json", include=set(method.reread_for))


def read(run: Run, method: Method) -> None:
    """Fill in `FIELDS`, or raise a Refusal. The caller saves the run."""
    measurements.attach(run, method.read(files.read(run.file), run.name, method.rules), method)
    run.read_with = _shaping(method)


def bring_up_to_date(round: Round, method: Method) -> None:
    """Read again whatever was read under other settings. The caller holds the round."""
    if not method.reread_for:
        return
    have_arrays = round.runs.filter(state__in=Run.LIVE, arrays__isnull=False)
    stale = list(have_arrays.exclude(read_with=_shaping(method)).select_related("file"))
    for run in stale:
        read(run, method)
    Run.objects.bulk_update(stale, FIELDS, 200)
