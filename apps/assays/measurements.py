"""A run's readings and measurements, kept as Arrow tables, and the readings in force for a code."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from apps.assays.models import Assignment, Run
from apps.core import files
from apps.core.bulk import among, text
from apps.core.models import StoredFile
from biomarker_science.assay_kind import AssayKind, RunFile


class Seen(NamedTuple):
    """A reading. `signal` lets a person judge a rerun without seeing the call that it gives."""

    run: str
    position: int
    file: str
    is_stored: bool
    line: int
    name: str
    source: str
    signal: float | None
    fingerprint: int

    @property
    def id(self) -> tuple[str, int]:
        return self.run, self.position


class Use(NamedTuple):
    """A confirmed match of a reading to a tube; `sample` is the aliquot's ID."""

    sample: str
    tube: str
    run: str
    position: int
    analytes: list[str]
    declined: Sequence[str] = ()


def _keep(table: pd.DataFrame) -> StoredFile:
    arrow, sink = pa.Table.from_pandas(table, preserve_index=False), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, arrow.schema) as writer:
        writer.write_table(arrow)
    return files.store(sink.getvalue().to_pybytes())


def _open(file: StoredFile | None) -> pd.DataFrame:
    assert file
    return pa.ipc.open_stream(files.read(file)).read_pandas()


def _fingerprints(run: Run, read: RunFile, signal: "pd.Series[float]") -> Any:
    """Equal for one injection that was exported twice, which is then no rerun."""
    rows = pd.util.hash_pandas_object(read.arrays.drop(columns="reading"), index=False)
    sums = np.zeros(len(read.readings), np.uint64)
    np.add.at(sums, read.arrays["reading"].to_numpy(), rows.to_numpy())
    if (blank := ~(signal.to_numpy() > 0)).any():
        # Injections with no signal all look alike, and a second failure must not pass for a copy.
        places = zip(read.readings["plate"][blank], read.readings["source"][blank], strict=True)
        where = [f"{plate}\n{source}" if plate else str(run.file_id) for plate, source in places]
        sums[blank] += pd.util.hash_array(np.array(where, dtype=object))
    return sums.view(np.int64)


def attach(run: Run, read: RunFile, method: AssayKind) -> None:
    """Store what was read, and point the run at it. The caller saves the run."""
    signal = method.signal(read.arrays).reindex(read.readings.index)
    fingerprints = _fingerprints(run, read, signal)
    run.readings = _keep(read.readings.assign(signal=signal, fingerprint=fingerprints))
    run.arrays = _keep(read.arrays)
    run.layout, run.summary = read.layout, read.summary


def load(run: Run) -> RunFile:
    return RunFile(run.layout, _open(run.readings), _open(run.arrays), run.summary)


def seen_in(run: Run, readings: pd.DataFrame) -> list[Seen]:
    same = run.name, run.state != Run.State.PENDING
    pk, signal = (
        str(run.pk),
        readings["signal"].astype(object).where(readings["signal"].notna(), None),
    )
    columns = [
        *(readings[name] for name in ("line", "name", "source")),
        signal,
        readings["fingerprint"],
    ]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [Seen(pk, position, *same, *row) for position, row in enumerate(rows)]


def _runs(uses: Iterable[Use]) -> Iterator[Run]:
    wanted = Run.objects.filter(pk__in={use.run for use in uses})
    return wanted.select_related("readings", "arrays").defer("checks").iterator()


def readings_of(uses: list[Use]) -> dict[tuple[str, int], Seen]:
    return {seen.id: seen for run in _runs(uses) for seen in seen_in(run, _open(run.readings))}


def uses_of(aliquots: Collection[Any], *states: Run.State) -> list[Use]:
    """Every match in the runs in use, or in those of `states`, oldest first."""
    states = states or (Run.State.ACTIVE,)
    rows = Assignment.objects.filter(run__state__in=states, aliquot__in=among(aliquots))
    found = rows.order_by("pk").values_list(text("aliquot"), text("run"), "readings")
    return [
        Use(sample, tube, run, position, *analytes)
        for sample, run, readings in found
        for tube, position, *analytes in readings
    ]


def in_force(uses: Iterable[Use]) -> dict[tuple[str, str], dict[str, Use]]:
    """By sample and tube, the last match that supplies each analyte."""
    tubes: dict[tuple[str, str], dict[str, Use]] = defaultdict(dict)
    for use in uses:
        if use.analytes:
            tubes[use.sample, use.tube].update(dict.fromkeys(use.analytes, use))
    return tubes


def for_calling(aliquots: Collection[Any]) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """`arrays` and `uses` as an assay kind's `call` takes them; None when nothing was measured."""
    uses = [use for use in uses_of(aliquots) if use.analytes]
    return tables_of(uses) if uses else None


def tables_of(uses: Collection[Use]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """As `for_calling`, from those of `uses` that are in force."""
    wanted: dict[str, list[int]] = defaultdict(list)
    for use in uses:
        wanted[use.run].append(use.position)
    tables, first, offset = [], {}, 0
    for run in _runs(uses):
        arrays, positions = _open(run.arrays), wanted[str(run.pk)]
        arrays = arrays[arrays["reading"].isin(positions)]
        tables.append(arrays.assign(reading=arrays["reading"] + offset))
        first[str(run.pk)], offset = offset, offset + max(positions) + 1
    tubes = in_force(uses)
    counts = list(map(len, tubes.values()))
    samples, suffixes = np.array(list(tubes), dtype=object).repeat(counts, axis=0).T
    analytes = np.array(list(chain.from_iterable(tubes.values())), dtype=object)
    table = pd.DataFrame({"sample": samples, "tube": suffixes, "analyte": analytes}, dtype=object)
    supplying = chain.from_iterable(map(dict.values, tubes.values()))
    table["reading"] = np.array([first[use.run] + use.position for use in supplying])
    return pd.concat(tables, ignore_index=True), table
