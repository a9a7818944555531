"""A run's readings and measurements, kept as Arrow tables, and the readings in force for a code."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from django.db import transaction
from django.db.models import QuerySet

from apps.assays.models import Assignment, Run
from apps.core import files
from apps.core.bulk import among, text
from apps.core.models import StoredFile
from biomarker_science.assay_kind import AssayKind, RunFile

PORTION_BYTES = 32 * 2**20
RUNS_A_QUERY = 200
_SEEN_COLUMNS = ("line", "name", "source", "signal", "fingerprint", "role", "plate", "spot")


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
    role: str
    plate: str
    spot: str
    # Its file holds nothing else, so the file's name may say what it is.
    is_whole_file: bool

    @property
    def id(self) -> tuple[str, int]:
        return self.run, self.position

    @property
    def known_as(self) -> str:
        """The most exact of the names that a sample sheet may call it by."""
        return self.file if self.is_whole_file else self.source or self.name


class Use(NamedTuple):
    """A confirmed match of a reading to a tube; `sample` is the aliquot's ID."""

    sample: str
    tube: str
    run: str
    position: int
    analytes: list[str]
    declined: Sequence[str] = ()


def _keep(table: pd.DataFrame) -> StoredFile:
    return files.store_table(pa.Table.from_pandas(table, preserve_index=False))


def _open(file: StoredFile | None) -> pd.DataFrame:
    assert file
    return files.read_table(file).to_pandas()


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
    with transaction.atomic(savepoint=False):  # one wait for the disk
        run.readings = _keep(read.readings.assign(signal=signal, fingerprint=fingerprints))
        run.arrays = _keep(read.arrays)
    run.layout, run.summary = read.layout, read.summary


def add_negatives(run: Run, positions: Sequence[int], method: AssayKind) -> None:
    """Have the samples held against these readings too. The caller saves the run."""
    assert method.with_negatives
    run.arrays = _keep(method.with_negatives(_open(run.arrays), positions))


def _only(positions: list[int], rows: pa.RecordBatch) -> pa.RecordBatch:
    return rows.filter(np.isin(rows["reading"], positions))


def load(run: Run) -> RunFile:
    return RunFile(run.layout, _open(run.readings), _open(run.arrays), run.summary)


def load_each(runs: Sequence[Run]) -> Iterator[RunFile]:
    """As `load`, in few queries. The runs come with their `readings` and `arrays`."""
    stored = [cast(StoredFile, file) for run in runs for file in (run.readings, run.arrays)]
    tables = (table.to_pandas() for table in files.each_table(stored, repeat(files.whole)))
    return (RunFile(run.layout, next(tables), next(tables), run.summary) for run in runs)


def seen_in(runs: Sequence[Run], method: AssayKind) -> Iterator[tuple[Run, list[Seen]]]:
    """Each run's readings. No array is opened."""
    for first in range(0, len(runs), RUNS_A_QUERY):
        some = runs[first : first + RUNS_A_QUERY]
        tables = files.read_tables([str(run.readings_id) for run in some])
        for run in some:
            table, pk = tables[str(run.readings_id)], str(run.pk)
            columns = [
                table[name].to_pylist() if name in table.schema.names else [""] * len(table)
                for name in _SEEN_COLUMNS
            ]
            same = run.name, run.state != Run.State.PENDING
            whole = bool(method.features) and len(table) == 1
            rows = enumerate(zip(*columns, strict=True))
            yield run, [Seen._make((pk, at, *same, *row, whole)) for at, row in rows]


def _runs(uses: Iterable[Use]) -> QuerySet[Run]:
    return Run.objects.filter(pk__in=among({use.run for use in uses})).defer("checks", "summary")


def readings_of(uses: list[Use], method: AssayKind) -> dict[tuple[str, int], Seen]:
    runs = list(_runs(uses)) if uses else []
    return {seen.id: seen for _, readings in seen_in(runs, method) for seen in readings}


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


def in_force(uses: list[Use]) -> dict[tuple[str, str, str], Use]:
    """The last match that supplies each sample, tube and analyte."""
    return {(use.sample, use.tube, analyte): use for use in uses for analyte in use.analytes}


def in_portions(aliquots: Collection[str]) -> list[set[str]]:
    """These codes, in groups whose arrays fit in memory together, in their runs' order."""
    rows = Assignment.objects.filter(run__state=Run.State.ACTIVE, aliquot__in=among(aliquots))
    found = list(rows.order_by("pk").values_list(text("aliquot"), "run", "run__arrays__size"))
    codes_in = Counter(run for _, run, _ in found)
    shares: dict[str, float] = defaultdict(float)
    for aliquot, run, size in found:
        shares[aliquot] += size / codes_in[run]
    portions, total = defaultdict(set, {0: set(aliquots) - set(shares)}), 0.0
    for aliquot, share in shares.items():
        portions[int(total // PORTION_BYTES)].add(aliquot)
        total += share
    return list(portions.values())


def for_calling(aliquots: Collection[Any]) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """`arrays` and `uses` as an assay kind's `call` takes them; None when nothing was measured."""
    uses = uses_of(aliquots)
    current = in_force(uses)
    return tables_of(current, uses) if current else None


def tables_of(
    current: Mapping[tuple[str, str, str], Use], uses: Collection[Use]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """As `for_calling`, from the one of `uses` that is to supply each sample, tube and analyte."""
    wanted: dict[str, list[int]] = {}
    for use in uses:
        wanted.setdefault(use.run, []).append(use.position)
    tables, first, offset = [], {}, 0
    runs = list(_runs(uses).select_related("arrays"))
    narrows = (partial(_only, wanted[str(run.pk)]) for run in runs)
    kept = files.each_table([cast(StoredFile, run.arrays) for run in runs], narrows)
    for run, own in zip(runs, kept, strict=True):
        positions, arrays = wanted[str(run.pk)], own.to_pandas()
        tables.append(arrays.assign(reading=arrays["reading"] + offset))
        first[str(run.pk)], offset = offset, offset + max(positions) + 1
    table = pd.DataFrame(list(current), columns=["sample", "tube", "analyte"], dtype=object)
    table["reading"] = np.fromiter((first[u.run] + u.position for u in current.values()), int)
    return pd.concat(tables, ignore_index=True), table
