"""What the portal needs from a kind of assay. Everything else about a study is common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic import BaseModel


@dataclass(frozen=True)
class RunFile:
    """An instrument file as it was read, before any matching, trimming or filtering.

    readings: a row per injection, well or spot, in file order, indexed 0..n-1.
        name    the sample's name, or its run file where the export has no names
        source  the instrument's run file, or ""
        group   what the file says was run (a GeneMapper panel), or ""
        role    sample, ladder, positive_control or negative_control
        line    the reading's first line in the file
    arrays: the measurements. `reading` is the index above; the other columns are the kind's own.
    summary: the counts that `biomarker-portal inspect` prints.
    """

    layout: str
    readings: pd.DataFrame
    arrays: pd.DataFrame
    summary: dict[str, Any]


@dataclass(frozen=True)
class AssayKind:
    """A reader, a per-run step and a per-code step.

    tubes(settings): the suffix of each tube of a code, with the specimen type that fills it.
    groups(settings): the reactions that a sample is split into (multiplex tubes); may be empty.
    covers(run, groups, settings): for each reading, the analytes that it was run for, whether or
        not they gave a signal. `groups` holds a person's word on each reading's group, or "".
        None stands for a reading that cannot be placed until someone names its group.
        Two readings of one tube that cover the same analyte are reruns.
    call(arrays, uses, settings, lab_settings): results for every sample in `uses`.
        uses has a row per (sample, tube, analyte) with the `reading` that supplies it; one reading
        may serve several samples. The result has a row per sample and analyte, `score` included:
        sample, analyte, value (NaN: none), qualifier ("", "<" or ">"), status (the kind's word),
        positive (nullable boolean; null: no call), reason, flags ("; " between, or ""), and a
        column of numbers for each of `details`.
    score: the analyte that sums a sample up. Its value is NaN unless the sample has a call, and
        its status is "incomplete" while a tube has no reading.
    details: stored by position, so changing their order needs a migration.
    signal(arrays): how strong each reading is, by `reading`; shown when reruns are compared.
    figure(arrays, uses, analyte, result, settings, lab_settings): a Plotly figure of one call.
    """

    name: str
    title: str
    settings: type[BaseModel]
    lab_settings: type[BaseModel]
    score: str
    score_label: str
    positive_from: float | None
    statuses: Mapping[str, str]
    tubes: Callable[[Any], dict[str, str]]
    groups: Callable[[Any], list[str]]
    analytes: Callable[[Any], list[str]]
    read: Callable[[bytes, str], RunFile]
    covers: Callable[[RunFile, Sequence[str], Any], list[tuple[str, ...] | None]]
    call: Callable[[pd.DataFrame, pd.DataFrame, Any, Any], pd.DataFrame]
    details: Sequence[str]
    signal: Callable[[pd.DataFrame], "pd.Series[float]"]
    signal_label: str
    figure: Callable[..., dict[str, Any]]
