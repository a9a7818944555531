"""One call for each participant: at the index visit, with replicates combined as planned."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns
from biomarker_science.analyses.accuracy import readings
from biomarker_science.analyses.cohort import Cohort, select
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings.verdict import ABOVE, CallSettings
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed

UNDECIDED = "A bound, such as <5, that does not say on which side of the threshold it lies"
TIED = "As many replicates are positive as negative"
NO_REASON = "No result"


@dataclass(frozen=True)
class People:
    """`case` and `call` (1, 0 or NaN) run along participants. `flow` counts participants too.

    `value` is the mean of a participant's results, with a bound taken as it is written.
    """

    data: Dataset
    marker: str
    case: np.ndarray
    call: np.ndarray
    reasons: Counter[tuple[str, bool]]
    flow: list[dict[str, Any]]
    value: np.ndarray
    cohort: Cohort


def _require_one_lab(data: Dataset) -> None:
    lab = columns.first_column(data, "lab")
    if lab and len(labs := sorted(set(columns.groups(data.table[lab])))) > 1:
        raise Refusal(
            f"These are results of {listed(labs)}. Name the primary lab: {lab}={labs[0]}.",
            field="where",
        )


def _earliest(data: Dataset, person: pd.Series, visit: pd.Series) -> pd.Series:
    several = visit.groupby(person).transform("nunique") > 1
    if not several.any():
        return ~several
    dated = columns.first_column(data, "date")
    written = columns.texts(data.table[dated]) if dated else pd.Series("", visit.index)
    day = pd.to_datetime(written, errors="coerce", format="ISO8601", utc=True)
    first = day == day.groupby(person).transform("min")
    unclear = day.isna().groupby(person).transform("any")
    unclear |= visit.where(first).groupby(person).transform("nunique") > 1
    if count := person[several & unclear].nunique():
        raise Refusal(
            f"Participants with several visits, and no dates that tell the earliest: {count:,}. "
            "Name the index visit, or give those visits their dates.",
            field="visit",
        )
    return ~several | first


def at_index_visit(data: Dataset, person: pd.Series, name: str | None) -> pd.Series:
    """Chosen before outcomes are looked at, so that a later diagnosis cannot move it."""
    if name:
        visit = columns.groups(data.table[columns.column(data, "visit", "visit")])
        if not (named := visit.map(columns.key) == columns.key(name)).any():
            found = listed(sorted(set(visit) - {""}))
            raise Refusal(f'No visit is named "{name}". There are {found}.', field="visit")
        return named
    column = columns.first_column(data, "visit", "date")
    at_a_lab = pd.concat([person, data.table[columns.present(data, ["lab"])]], axis=1)
    if not (column or columns.first_column(data, "replicate")) and at_a_lab.duplicated().any():
        raise Refusal(
            "Some participants have several rows, and nothing says whether those are visits or "
            "replicates. Name the column that tells them apart visit, date or replicate.",
            field="visit",
        )
    visit = columns.groups(data.table[column]) if column else pd.Series("", person.index)
    return _earliest(data, person, visit)


def _ranges(cohort: Cohort, marker: str, sign: int) -> pd.DataFrame:
    """Where each true value lies, turned so that higher is more like a case."""
    reading = readings.marker(cohort.data, marker)
    value = pd.Series(sign * reading.written, cohort.data.table.index)
    under, over = (sign * reading.side == side for side in (-1, 1))
    low = value.mask(under, -np.inf).mask(over, np.nextafter(value, np.inf))
    high = value.mask(over, np.inf).mask(under, np.nextafter(value, -np.inf))
    return pd.DataFrame({"low": low, "high": high}).where(value.notna(), axis=0)


def _called(ranges: pd.DataFrame, threshold: float) -> pd.Series:
    call = np.select([ranges["low"] >= threshold, ranges["high"] < threshold], [1, 0], np.nan)
    return pd.Series(call, ranges.index)


def _combined(ranges: pd.DataFrame, person: np.ndarray, rule: str, threshold: float) -> pd.Series:
    calls = _called(ranges, threshold).groupby(person)
    if rule == "mean":
        # Summed as distances, and rounded, so that the mean of 0.1 and 0.7 is not short of 0.4.
        beyond = (ranges - threshold).groupby(person).mean()
        slack = 1e-12 * abs(threshold)
        is_bound = beyond.abs().eq(np.inf).any(axis=1)
        return _called(beyond.mask(beyond.abs() < slack, 0).mask(is_bound, beyond, axis=0), 0)
    if rule == "majority":
        return (calls.mean() > 0.5).astype(float).where(calls.mean().fillna(0.5) != 0.5)
    return calls.agg({"any_positive": "max", "all_positive": "min", "first": "first"}[rule])


def _reasons(cohort: Cohort, marker: str, ranges: pd.DataFrame, threshold: float) -> pd.Series:
    """Why a participant would have no call."""
    stated = pd.Series(NO_REASON, ranges.index)
    if column := columns.first_column(cohort.data, f"{marker}_reason"):
        stated = columns.texts(cohort.data.table[column]).replace("", NO_REASON)
    person = cohort.participant
    bounds = ranges.abs().eq(np.inf).any(axis=1).groupby(person).any()
    called = _called(ranges, threshold).notna().groupby(person).any()
    return stated.groupby(person).first().mask(called, TIED).mask(bounds, UNDECIDED)


def index_results(data: Dataset, settings: CallSettings) -> People:
    marker = columns.column(data, settings.marker, "marker")
    outcome = columns.column(data, settings.outcome, "outcome")
    if marker == outcome:
        raise Refusal("This is the outcome column. Name the test's result.", field="marker")
    named = columns.participant_column(data, settings.participant)
    index = data.table.index
    person = pd.Series(columns.identities(data, named) if named else range(len(index)), index)
    table = data.table[at_index_visit(data, person, settings.visit)]
    if replicate := columns.first_column(data, "replicate"):
        table = table.loc[
            pd.to_numeric(table[replicate], "coerce").sort_values(kind="stable").index
        ]
    at_index = person[table.index]
    outcomes = columns.groups(table[outcome])
    mixed = outcomes.groupby(at_index).transform("nunique") > 1
    message = "This participant has another outcome in another row. Add a visit column."
    columns.refuse_cells(data, outcome, outcomes[mixed], message)

    # The groups of the whole table stay known, though one may have nobody at the index visit.
    known = pd.CategoricalDtype(sorted({*columns.groups(data.table[outcome]), *outcomes}))
    table = table.assign(**{outcome: outcomes.astype(known)})
    cohort = select(replace(data, table=table, excluded={}), settings)
    _require_one_lab(cohort.data)
    # Each of those left out is asked about once more by one row, so that people are counted.
    gone = ~at_index.isin(person[cohort.data.table.index]) & ~at_index.duplicated()
    once = table.loc[[*gone.index[gone], cohort.data.table.index[0]]]
    left_out = select(replace(data, table=once, excluded={}), settings).data.excluded

    sign = 1 if settings.direction == "higher" else -1
    ranges, threshold = _ranges(cohort, marker, sign), sign * settings.threshold
    if settings.frozen:
        # A model calls a case above its threshold and not at it, and a forest's votes can tie.
        threshold += ABOVE
    call = _combined(ranges, cohort.participant, settings.replicates, threshold)
    case = pd.Series(cohort.case).groupby(cohort.participant).first()
    why = _reasons(cohort, marker, ranges, threshold)[call.isna()]
    reasons = Counter(zip(why, case[call.isna()].tolist(), strict=True))
    unvisited = {"not at the index visit": person.nunique() - at_index.nunique()}
    steps = [
        ("With a sample for this test", person.nunique(), unvisited),
        ("At the index visit", at_index.nunique(), left_out),
        ("Cases and controls", len(call), Counter(why)),
        ("With a positive or a negative result", int(call.count()), {}),
    ]
    flow = [
        {"step": step, "participants": n, "left_out": {k: int(v) for k, v in out.items() if v}}
        for step, n, out in steps
    ]
    value = columns.numbers(cohort.data, marker).groupby(cohort.participant).mean().to_numpy()
    label = data.label(marker)
    return People(data, label, case.to_numpy(), call.to_numpy(), reasons, flow, value, cohort)
