"""What the portal needs from a kind of assay. Everything else about a study is common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import pandas as pd
from pydantic import BaseModel

from biomarker_science.checked import Checked
from biomarker_science.traces import FeatureStep, Step, TableStep

POSITIVE_CONTROL, NEGATIVE_CONTROL = "positive_control", "negative_control"
STANDARD = "standard"


class NoSettings(Checked):
    pass


@dataclass(frozen=True)
class RunFile:
    """An instrument file as it was read, before any matching, trimming or filtering.

    readings: a row per injection, well or spot, in file order, indexed 0..n-1.
        name    the sample's name, or its run file where the export has no names
        source  the instrument's run file, or ""
        group   what the file says was run (a GeneMapper panel, an analyte), or ""
        plate   the instrument's name for the run that made it (GeneMapper's Run Name), or ""
        role    sample, ladder, reference, standard, positive_control or negative_control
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


class Measure(NamedTuple):
    """A value that rises or falls with disease. From `threshold` on, it is positive."""

    label: str
    threshold: float | None = None
    direction: str = "higher"
    unit: str = ""
    qualitative: bool = False


@dataclass(frozen=True)
class Words:
    """How the pages speak of a kind.

    counts: the keys of a run's summary that the upload page shows, each with its heading.
    templates: its folder under templates/assays/kinds, with the parts that show a result.
    """

    analyte: str = "analyte"
    value: str = "Value"
    evidence: str = "readings"
    signal: str = "Signal"
    set_aside: str = "standards and controls"
    upload: str = "Drop the exports as the instrument's software wrote them."
    counts: Mapping[str, str] = field(default_factory=lambda: {"samples": "Samples"})
    templates: str = "plain"


class Reader(Protocol):
    def __call__(self, data: bytes, name: str, settings: Any = None) -> RunFile: ...


@dataclass(frozen=True, kw_only=True)
class AssayKind:
    """A reader, a per-run step and a per-code step. `using` gives it one assay's settings.

    Every kind supplies:

    tubes(settings): the suffix of each tube of a code, with the specimen type that fills it.
    analytes(settings): what its readings are run for.
    measures(settings): the values that an analysis can judge as they are. The first is the score,
        which sums a sample up: either one of the analytes, which then each stand alone, or a
        result of its own that is made of them. A score has a value or a call once the sample has
        a result. Its status is "incomplete" while a reading is lacking. "failed" and "mismatch"
        put a sample on the repeat list, and the portal turns a second "failed" into "qns".
    read(data, name, settings): `settings` is None where a file is only inspected.
    call(arrays, uses, settings, lab_settings): results for every sample in `uses`.
        uses has a row per (sample, tube, analyte) with the `reading` that supplies it; one reading
        may serve several samples. The result has a row per sample and analyte, the score included:
        sample, analyte, value (NaN: none), qualifier ("", "<" or ">"), status (the kind's word),
        positive (nullable boolean; null: no call), reason, flags ("; " between, or ""), and a
        column of numbers for each of `details`.

    A kind may supply these, and the portal offers nothing that it lacks:

    lab_settings: what each lab states about its instrument.
    read_mapped(data, name, plate_map, map_name, settings): `read`, for an export that came with
        a plate map.
    repeat_flags: flags on a score that list a sample for a repeat, though it has a result.
    details: stored by position, so changing their order needs a migration.
    groups(settings): the reactions that a sample is split into (multiplex tubes).
    group_of(settings): the group whose controls answer for each analyte; else each is its own.
    covers(run, groups, settings): for each reading, the analytes that it was run for, whether or
        not they gave a signal; else all. `groups` holds a person's word on each reading's group,
        or "". None stands for a reading that cannot be placed until someone names its group.
        Two readings of one tube that cover the same analyte are reruns.
    on_every_card(settings): analytes that each card of a set may carry, which makes no rerun.
    check_controls(arrays, controls, settings, lab_settings): for each control, a finding for each
        of its analytes. biomarker_science.acceptance makes a run's verdict of them.
    with_negatives(arrays, readings): where a sample's arrays carry its negative controls, the
        arrays once a sample sheet has made these readings such controls too.
    needs_controls(settings): whether a run that lacks a control needs a person's reason.
    overrides: the statuses that a person may give an analyte in review.
    regrade(results, overrides, settings): `call`'s results with overrides (sample, analyte,
        status) applied, and each sample's score worked out again.
    extras: analytes that a lab enters by hand, each with its label. They never change a call.
    grade_extras(entered, settings): adds status, reason and sample_flag (or "") to rows of
        sample, analyte and value.
    fixed_while_blind: settings that could make bench totals depend on which way results went.
        A blinded round that has results is never recalled under other values.
    reread_for: the settings that shape the arrays which `read` gives. A recall under other values
        reads the stored files again, and must find the same readings in them.
    unready(settings): what must be set before a round can use them, where no default is safe.
    advice(settings): what a round can open without, but its report will miss.
    signal(arrays): how strong each reading is, by `reading`; shown when reruns are compared.
    values_recur: a true rerun can give the very same reading, as "negative" does.
    figure(arrays, uses, analyte, result, settings, lab_settings): a Plotly figure of one call.
    remarks(summary): what a person should know of a file before confirming it.
    table_guide(settings): where labs fill in a table of their codes, what goes in each column.
    layout, blank_every: what a wave has unless it says otherwise.
    analyses: those of the analyses that suit this kind alone.
    judging_only: with `features`, its settings that leave every trace as it is. A frozen model is
        refused a round whose assay version differs in any other.
    features: for a kind whose result is a spectrum or a chromatogram. `call` then has the column
        `trace`, with a Trace on the score's row of each usable sample and else None. The score
        says only whether the sample is usable, and is no marker of disease. Codes are called a
        few at a time, so no call may depend on which others are in `uses`.
    normalization: for a kind whose analytes mean something only against one another. An analysis
        gets this step's features in their place, and the score is no marker of disease.
    """

    name: str
    title: str
    settings: type[BaseModel]
    statuses: Mapping[str, str]
    tubes: Callable[[Any], dict[str, str]]
    analytes: Callable[[Any], list[str]]
    measures: Callable[[Any], dict[str, Measure]]
    read: Reader
    call: Callable[[pd.DataFrame, pd.DataFrame, Any, Any], pd.DataFrame]

    lab_settings: type[BaseModel] = NoSettings
    read_mapped: Callable[[bytes, str, bytes, str, Any], RunFile] | None = None
    repeat_flags: Sequence[str] = ()
    details: Sequence[str] = ()
    groups: Callable[[Any], list[str]] = lambda settings: []
    group_of: Callable[[Any], dict[str, str]] | None = None
    covers: Callable[[RunFile, Sequence[str], Any], list[tuple[str, ...] | None]] | None = None
    on_every_card: Callable[[Any], list[str]] = lambda settings: []
    check_controls: (
        Callable[[pd.DataFrame, Sequence[Control], Any, Any], list[list[Finding]]] | None
    ) = None
    with_negatives: Callable[[pd.DataFrame, Sequence[int]], pd.DataFrame] | None = None
    needs_controls: Callable[[Any], bool] = lambda settings: False
    overrides: Sequence[str] = ()
    regrade: Callable[[pd.DataFrame, pd.DataFrame, Any], pd.DataFrame] = lambda same, *_: same
    extras: Mapping[str, str] = field(default_factory=dict)
    grade_extras: Callable[[pd.DataFrame, Any], pd.DataFrame] = lambda entered, settings: (
        entered.assign(status="measured", reason="", sample_flag="")
    )
    fixed_while_blind: Sequence[str] = ()
    reread_for: Sequence[str] = ()
    unready: Callable[[Any], str] = lambda settings: ""
    advice: Callable[[Any], str] = lambda settings: ""
    signal: Callable[[pd.DataFrame], "pd.Series[float]"] = lambda arrays: (
        arrays.groupby("reading").size().astype(float)
    )
    values_recur: bool = False
    figure: Callable[..., dict[str, Any] | None] = lambda *_: None
    remarks: Callable[[dict[str, Any]], list[str]] = lambda summary: []
    table_guide: Callable[[Any], list[tuple[str, str]]] | None = None
    layout: str = "sequence"
    blank_every: int | None = None
    analyses: Sequence[str] = ()
    features: FeatureStep | None = None
    normalization: TableStep | None = None
    judging_only: Sequence[str] = ()
    words: Words = field(default_factory=Words)

    def using(self, rules: BaseModel) -> "Method":
        return Method(rules=rules, **{f.name: getattr(self, f.name) for f in fields(AssayKind)})

    @property
    def step(self) -> Step | None:
        """What makes an analysis's features, if they are not the results themselves."""
        return self.features or self.normalization

    @property
    def has_lab_settings(self) -> bool:
        return bool(self.lab_settings.model_fields)


@dataclass(frozen=True, kw_only=True)
class Method(AssayKind):
    """A kind under the settings of one assay version."""

    rules: Any

    @cached_property
    def measured(self) -> dict[str, Measure]:
        return self.measures(self.rules)

    @property
    def score(self) -> str:
        return next(iter(self.measured))

    @property
    def score_label(self) -> str:
        return self.measured[self.score].label

    @property
    def positive_from(self) -> float | None:
        return self.measured[self.score].threshold

    @property
    def direction(self) -> str:
        return self.measured[self.score].direction

    @cached_property
    def stands_alone(self) -> bool:
        """Whether each analyte is a result by itself, and none a mere part of the score."""
        return self.score in self.analytes(self.rules)

    @property
    def outcomes(self) -> list[str]:
        """The results that a lab owes for each code."""
        return self.analytes(self.rules) if self.stands_alone else [self.score]

    @property
    def reported(self) -> list[str]:
        """Every result that a code can have, the score first."""
        return list(dict.fromkeys([self.score, *self.analytes(self.rules), *self.extras]))

    @property
    def control_groups(self) -> dict[str, str]:
        if self.group_of:
            return self.group_of(self.rules)
        return {analyte: analyte for analyte in self.analytes(self.rules)}

    def covered(self, run: RunFile, groups: Sequence[str]) -> list[tuple[str, ...] | None]:
        if self.covers:
            return self.covers(run, groups, self.rules)
        return [tuple(self.analytes(self.rules))] * len(run.readings)
