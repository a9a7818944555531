"""A dataset as JSON that reads back as it was: every type, every bit, every kind of blank."""

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import fields
from datetime import date, datetime
from typing import Any, get_type_hints

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from pydantic_core import to_json

from biomarker_science.analyses.dataset import Dataset, Traced, step_of
from biomarker_science.formats.grid import check_row_count
from biomarker_science.learning import plain_state

_TYPES = re.compile(r"(?i:u?int|float)\d+|bool(ean)?|object|str(ing)?|datetime64\[\w+(, \S+)?\]")
# What JSON has no word for is written as {tag: text}.
_TAGS: dict[str, Callable[[str], Any]] = {
    "float": float,
    "date": date.fromisoformat,
    "time": pd.Timestamp,
    "missing": lambda _: pd.NA,
}
_ABOUT: dict[str, TypeAdapter[Any]] = {
    field.name: TypeAdapter(get_type_hints(Dataset)[field.name])
    for field in fields(Dataset)
    if field.name not in ("table", "traced")
}


def _cell(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is pd.NA:
        return {"missing": ""}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if isinstance(value, date):
        return {"time" if isinstance(value, datetime) else "date": value.isoformat()}
    return value


def _value(cell: Any) -> Any:
    if isinstance(cell, list):
        raise ValueError("a cell holds a list")
    if isinstance(cell, dict):
        [(tag, text)] = cell.items()
        return _TAGS[tag](text)
    return cell


def _written(values: pd.Series | pd.Index) -> dict[str, Any]:
    kind = values.dtype
    if isinstance(kind, pd.CategoricalDtype):
        levels = {"categories": _written(kind.categories), "ordered": kind.ordered}
        return {"type": "category", **levels, "values": pd.Categorical(values).codes.tolist()}
    cells = values.tolist()
    if kind == "float64" and np.isfinite(values.to_numpy()).all():  # Thousands of features.
        return {"type": str(kind), "values": cells}
    if not pd.api.types.is_object_dtype(kind):  # Any other type has one kind of blank.
        cells = [None if blank else cell for cell, blank in zip(cells, values.isna(), strict=True)]
    return {"type": str(kind), "values": list(map(_cell, cells))}


def _read(column: dict[str, Any]) -> pd.Series:
    check_row_count(len(column["values"]))
    if column["type"] == "category":
        levels = pd.Index(_read(column["categories"]))
        return pd.Series(pd.Categorical.from_codes(column["values"], levels, column["ordered"]))
    if not _TYPES.fullmatch(column["type"]):
        raise ValueError("a column is of an unknown type")
    return pd.Series(list(map(_value, column["values"])), dtype=column["type"])


def _json(value: Any) -> bytes:
    return json.dumps(value, allow_nan=False, separators=(",", ":")).encode()


def dump(data: Dataset) -> Iterator[bytes]:
    """A column at a time, since a table of chromatograms has millions of cells."""
    about = {name: t.dump_python(getattr(data, name), mode="json") for name, t in _ABOUT.items()}
    about["index"] = _written(data.table.index)
    if data.traced:
        about["step"] = {"kind": data.traced.kind, "state": plain_state.written(data.traced.state)}
    yield _json(about)[:-1] + b',"columns":{'
    for place, (name, values) in enumerate(data.table.items()):
        # pydantic writes floats ten times as fast, and as exactly.
        write = to_json if values.dtype == "float64" else _json
        yield b"," * bool(place) + _json(str(name)) + b":" + write(_written(values))
    yield b"}}"


def load(content: bytes) -> Dataset:
    whole = json.loads(content)
    index = pd.Index(_read(whole["index"]))
    table = pd.DataFrame(
        {name: _read(column).set_axis(index) for name, column in whole["columns"].items()}
    )
    about = {name: t.validate_python(whole[name]) for name, t in _ABOUT.items() if name in whole}
    if step := whole.get("step"):
        about["traced"] = Traced(step["kind"], plain_state.read(step["state"]))
        step_of(step["kind"]).positions(about["traced"].state)  # A damaged one fails here.
    return Dataset(table, **about)
