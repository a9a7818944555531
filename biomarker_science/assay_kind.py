"""What the portal needs from a kind of assay. Everything else about a study is common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from pydantic import BaseModel

POSITIVE_CONTROL, NEGATIVE_CONTROL = "positive_control", "negative_control"


@dataclass(frozen=True)
class RunFile:
    """An instrument file as it was read, before any matching, trimming or filtering.

    readings: a row per injection, well or spot, in file order, indexed 0..n-1.
        name    the sample's name, or its run file where the export has no names
        source  the instrument's run file, or ""
        group   what the file says was run (a GeneMapper panel), or ""
        plate   the instrument's name for the run that made it (GeneMapper's Run Name), or ""
        role    sample, ladder, reference, positive_control or negative_control
        line    the reading's first line in the file
    arrays: the measurements. `reading` is the index above; the other columns are the kind's own.
    summary: the counts that `biomarker-portal inspect` prints.
    """

    layout: str
    readings: pd.DataFrame
    arrays: pd.DataFrame
    summary: dict[str, Any]


class Control(NamedTuple):
    """A reading that is to be judged as a positive or a negative control for these analytes."""

    reading: int
    role: str
    analytes: tuple[str, ...]


class Finding(NamedTuple):
    """`passed` is None where the export cannot tell. `values`, by measure, are charted."""

    analyte: str
    expected: str
    found: str
    passed: bool | None
    values: dict[str, float]


@dataclass(frozen=True)
class AssayKind:
    """A reader, a per-run step and a per-code step.

    tubes(settings): the suffix of each tube of a code, with the specimen type that fills it.
    groups(settings): the reactions that a sample is split into (multiplex tubes); may be empty.
    covers(run, groups, settings): for each reading, the analytes that it was run for, whether or
        not they gave a signal. `groups` holds a person's word on each reading's group, or "".
        None stands for a reading that cannot be placed until someone names its group.
        Two readings of one tube that cover the same analyte are reruns.
    group_of(settings): each analyte's group, or "" if the panel names none.
    check_controls(arrays, controls, settings, lab_settings): for each control, a finding for each
        of its analytes. biomarker_science.acceptance makes a run's verdict of them.
    call(arrays, uses, settings, lab_settings): results for every sample in `uses`.
        uses has a row per (sample, tube, analyte) with the `reading` that supplies it; one reading
        may serve several samples. The result has a row per sample and analyte, `score` included:
        sample, analyte, value (NaN: none), qualifier ("", "<" or ">"), status (the kind's word),
        positive (nullable boolean; null: no call), reason, flags ("; " between, or ""), and a
        column of numbers for each of `details`.
    overrides: the statuses that a person may give an analyte in review.
    regrade(results, overrides, settings): `call`'s results with overrides (sample, analyte,
        status) applied, and each sample's score worked out again.
    extras: analytes that a lab enters by hand, each with its label. They never change a call.
    grade_extras(entered, settings): adds status, reason and sample_flag (or "") to rows of
        sample, analyte and value.
    score: the analyte that sums a sample up. Its value is NaN unless the sample has a call, and
        its status is "incomplete" while a tube has no reading. "failed" and "mismatch" put a sample
        on the repeat list, and the portal turns a second "failed" into "qns".
    fixed_while_blind: settings that decide whether a negative sample fails where a positive one
        would not. A blinded round is never recalled under other values.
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
    group_of: Callable[[Any], dict[str, str]]
    check_controls: Callable[[pd.DataFrame, Sequence[Control], Any, Any], list[list[Finding]]]
    overrides: Sequence[str]
    regrade: Callable[[pd.DataFrame, pd.DataFrame, Any], pd.DataFrame]
    extras: Mapping[str, str]
    grade_extras: Callable[[pd.DataFrame, Any], pd.DataFrame]
    fixed_while_blind: Sequence[str]
    details: Sequence[str]
    signal: Callable[[pd.DataFrame], "pd.Series[float]"]
    signal_label: str
    figure: Callable[..., dict[str, Any]]
