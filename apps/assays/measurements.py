"""A run's measurements, kept as one Arrow table, and the readings in force for a set of codes."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from django.db.models import CharField, QuerySet
from django.db.models.functions import Cast

from apps.assays.models import Assignment, Reading, Run
from apps.core import files
from apps.core.bulk import copy_rows, frame
from biomarker_science.assay_kind import AssayKind, RunFile

READING_COLUMNS = ["line", "name", "source", "group", "role"]


def _fingerprints(read: RunFile) -> Any:
    rows = pd.util.hash_pandas_object(read.arrays.drop(columns="reading"), index=False)
    sums = np.zeros(len(read.readings), np.uint64)
    np.add.at(sums, read.arrays["reading"].to_numpy(), rows.to_numpy())
    return sums.view(np.int64)


def store(run: Run, read: RunFile, method: AssayKind) -> None:
    table = pa.Table.from_pandas(read.arrays, preserve_index=False)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    run.arrays = files.store(sink.getvalue().to_pybytes())
    run.layout, run.summary = read.layout, read.summary
    run.save(update_fields=["arrays", "layout", "summary"])
    readings = read.readings
    copy_rows(
        Reading,
        {
            "run_id": [str(run.pk)] * len(readings),
            "position": readings.index,
            **{column: readings[column] for column in READING_COLUMNS},
            "signal": method.signal(read.arrays).reindex(readings.index),
            "fingerprint": _fingerprints(read),
        },
    )


def _arrays(run: Run) -> pd.DataFrame:
    assert run.arrays
    return pa.ipc.open_stream(files.read(run.arrays)).read_pandas()


def load(run: Run) -> RunFile:
    """The run as it was read; its readings also have `id`, `signal` and `fingerprint`."""
    columns = ["id", *READING_COLUMNS, "signal", "fingerprint"]
    readings = frame(run.readings.order_by("position"), **{name: name for name in columns})
    return RunFile(run.layout, readings, _arrays(run), run.summary)


def text(path: str) -> Cast:
    """An ID as text, which is much quicker to fetch and to group by than UUID objects."""
    return Cast(path, CharField())


def assignments(aliquots: Collection[Any]) -> QuerySet[Assignment]:
    in_use = Assignment.objects.filter(reading__run__state=Run.State.ACTIVE)
    return in_use.filter(aliquot__in=aliquots).order_by("pk")


def in_force(aliquots: Collection[Any]) -> pd.DataFrame:
    """A row per sample (an aliquot's ID), tube and analyte: reading_id, run, position."""
    rows = frame(
        assignments(aliquots),
        sample=text("aliquot"),
        tube="tube",
        analyte="analytes",
        reading_id="reading",
        run=text("reading__run"),
        position="reading__position",
    )
    rows = rows.explode("analyte").dropna(subset="analyte")
    return rows.drop_duplicates(["sample", "tube", "analyte"], keep="last", ignore_index=True)


def for_calling(aliquots: Sequence[Any]) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """`arrays` and `uses` as an assay kind's `call` takes them; None when nothing was measured."""
    uses = in_force(aliquots)
    if uses.empty:
        return None
    tables, first, offset = [], {}, 0
    for run in Run.objects.filter(pk__in=uses["run"].unique()).select_related("arrays"):
        arrays, wanted = _arrays(run), uses.loc[uses["run"] == str(run.pk), "position"]
        arrays = arrays[arrays["reading"].isin(wanted)]
        tables.append(arrays.assign(reading=arrays["reading"] + offset))
        first[str(run.pk)], offset = offset, offset + int(wanted.max()) + 1
    uses["reading"] = uses["position"] + uses["run"].map(first).astype(int)
    return pd.concat(tables, ignore_index=True), uses[["sample", "tube", "analyte", "reading"]]
