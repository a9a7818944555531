"""Each usable code's trace, kept as an Arrow table among the stored files."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, overload

import pandas as pd
import pyarrow as pa
from django.db.models import QuerySet

from apps.assays.models import StoredTrace
from apps.assays.models.runs import UNFIT_STATUSES
from apps.core import files
from apps.core.bulk import among, text
from apps.core.models import StoredFile
from apps.randomization.models import Round
from biomarker_science.traces import Trace

__all__ = ["StoredTrace", "Traces", "current", "of", "replace"]
# A query costs more than a small trace's bytes do.
AT_ONCE = 16


def _keep(trace: Trace) -> StoredFile:
    kind = {"peaks_only": "yes" if trace.peaks_only else "no"}
    return files.store_table(pa.table({"x": trace.x, "y": trace.y}, metadata=kind))


def _trace(table: pa.Table) -> Trace:
    x, y = (table[name].to_numpy().copy() for name in "xy")
    return Trace(x, y, table.schema.metadata[b"peaks_only"] == b"yes")


class Traces(Sequence[Trace]):
    """The traces with these hashes. They are fetched a few at a time, and none is kept."""

    def __init__(self, hashes: Iterable[str]) -> None:
        self.hashes = list(hashes)

    def __len__(self) -> int:
        return len(self.hashes)

    def __iter__(self) -> Iterator[Trace]:
        for first in range(0, len(self), AT_ONCE):
            some = self.hashes[first : first + AT_ONCE]
            tables = files.read_tables(some)
            yield from (_trace(tables[sha256]) for sha256 in some)

    @overload
    def __getitem__(self, at: int) -> Trace: ...
    @overload
    def __getitem__(self, at: slice) -> "Traces": ...
    def __getitem__(self, at: int | slice) -> "Trace | Traces":
        if isinstance(at, slice):
            return Traces(self.hashes[at])
        return _trace(files.read_table(StoredFile(sha256=self.hashes[at])))


def current(round: Round) -> QuerySet[StoredTrace]:
    """Every lab's traces under the round's assay version. Not narrowed by member."""
    return StoredTrace.objects.filter(aliquot__round=round, assay_version=round.assay_version_id)


def of(round: Round, aliquots: Iterable[Any]) -> tuple[dict[str, str], Traces]:
    """The hashes by aliquot ID, and the traces, of those that have one, in the order given."""
    asked = list(map(str, aliquots))
    rows = current(round).filter(aliquot__in=among(asked))
    found = dict(rows.values_list(text("aliquot"), "file"))
    hashes = {aliquot: found[aliquot] for aliquot in asked if aliquot in found}
    return hashes, Traces(hashes.values())


def replace(
    round: Round, aliquots: Collection[str], results: pd.DataFrame, made: Mapping[str, Trace]
) -> None:
    """Of the traces just `made`, keep those whose result is still usable after review."""
    version = round.assay_version_id
    StoredTrace.objects.filter(assay_version=version, aliquot__in=among(aliquots)).delete()
    scores = results[results["analyte"] == round.method.score]
    usable = scores["value"].notna() & ~scores["status"].isin(UNFIT_STATUSES)
    StoredTrace.objects.bulk_create(
        StoredTrace(aliquot_id=sample, assay_version_id=version, file=_keep(made[sample]))
        for sample in scores.loc[usable, "sample"]
        if sample in made
    )
