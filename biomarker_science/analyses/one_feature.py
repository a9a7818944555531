"""Analyses of a single feature, which is named or given by its position."""

from dataclasses import replace
from math import inf
from typing import Any

import pandas as pd

from biomarker_science.analyses import columns, features
from biomarker_science.analyses.dataset import NO_TRACE, TRACE, Dataset
from biomarker_science.refusal import Refusal

# A position stands for the nearest feature, if that lies within this share of it.
NEAR = 0.005
QUALIFIER = "_qualifier"
ABSENT = "The sample has no value for this feature"


def _feature(data: Dataset, asked: str, setting: str, *, or_field: bool) -> str:
    assert data.traced
    positions = data.traced.positions
    [asked] = features.as_spelled(data, [asked])
    if asked in positions:
        return asked
    if or_field and (field := columns.first_column(data, asked)) not in (None, TRACE):
        return str(field)
    if data.is_normalized:
        raise Refusal(features.no_feature(data, asked), field=setting)
    position = pd.to_numeric(asked.rpartition("_")[2], errors="coerce")
    if not -inf < position < inf:
        example = list(positions)[len(positions) // 2]
        message = f'"{asked}" is no feature. Give a name such as {example}, or a position.'
        raise Refusal(message, field=setting)
    nearest = min(positions, key=lambda name: abs(positions[name] - position))
    if abs(positions[nearest] - position) > NEAR * abs(position):
        raise Refusal(f"No feature lies at {position:g}. The nearest is {nearest}.", field=setting)
    return nearest


def _chosen(data: Dataset, settings: dict[str, Any], several: str, *, or_field: bool) -> list[str]:
    """The features that `marker` and one more setting name. The settings take their names."""
    names = []
    for setting in ("marker", several):
        asked = settings.get(setting) or []
        each = [asked] if isinstance(asked, str) else asked
        if found := [_feature(data, text, setting, or_field=or_field) for text in each]:
            settings[setting] = found[0] if isinstance(asked, str) else found
        names += found
    assert data.traced
    return [name for name in dict.fromkeys(names) if name in data.traced.positions]


def _why(table: pd.DataFrame, name: str) -> pd.Series:
    return table[NO_TRACE].astype(object).fillna(ABSENT).where(table[name].isna())


def _without_features(data: Dataset) -> pd.DataFrame:
    assert data.traced
    own = [name + end for name in data.traced.positions for end in ("", QUALIFIER)]
    return data.table.drop(columns=[*own, NO_TRACE, TRACE], errors="ignore")


def _beside(table: pd.DataFrame, name: str, column: str) -> dict[str, pd.Series]:
    """A feature's reasons and any qualifiers, named as the companions of `column`."""
    signs = {column + QUALIFIER: table[name + QUALIFIER]} if name + QUALIFIER in table else {}
    return {f"{column}_reason": _why(table, name), **signs}


def as_columns(data: Dataset, settings: dict[str, Any]) -> Dataset:
    if not data.traced:
        return data
    table = _without_features(data)
    for name in _chosen(data, settings, "compare", or_field=True):
        table = table.assign(**{name: data.table[name]}, **_beside(data.table, name, name))
    return replace(data, table=table)


def as_results(data: Dataset, settings: dict[str, Any]) -> Dataset:
    if not data.traced:
        return data
    table = _without_features(data)
    if data.is_normalized:  # It took a row per code.
        if not columns.first_column(data, settings.get("sample") or "sample"):
            whose = table[columns.present(data, ["participant", "visit"])].astype(str)
            table = table.assign(sample=whose.agg(" / ".join, axis=1)) if whose.size else table
        table = table.assign(result=None)
    rows = [
        table.assign(
            marker=name, result_value=data.table[name], **_beside(data.table, name, "result")
        )
        for name in _chosen(data, settings, "second_marker", or_field=False)
    ]
    return replace(data, table=pd.concat(rows, ignore_index=True))
