"""Who becomes a case, and how long before that each of their samples was taken."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns
from biomarker_science.analyses.accuracy.findings import Findings
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.filters import filtered
from biomarker_science.refusal import Refusal

DAYS = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}


@dataclass(frozen=True)
class Timing:
    """The arrays run along `data`: every row that passes the filters, whatever its outcome.

    future: its participant is or becomes a case. as_control: its own outcome is a control's.
    before: the time to the diagnosis; negative after it, and NaN if unknown.
    """

    data: Dataset
    participant: np.ndarray
    future: np.ndarray
    as_control: np.ndarray
    before: np.ndarray
    unit: str
    source: str


def timing(data: Dataset, found: Findings) -> Timing | None:
    """None where no setting asks for it, and no visit comes before its participant's diagnosis."""
    settings, cohort = found.settings, found.cohort
    if settings.time and settings.diagnosis_date:
        raise Refusal("Give a time before diagnosis or a date of it, not both.", field="time")
    asked = bool(
        settings.time or settings.diagnosis_date or settings.sample_date or settings.time_windows
    )
    if not asked and not (cohort.participant_column and columns.first_column(data, "date")):
        return None

    index = data.table.index
    person = pd.Series(np.arange(len(index)), index)
    if cohort.participant_column:
        ids = columns.groups(data.table[cohort.participant_column])
        person = person.where(ids == "", pd.factorize(ids, sort=True)[0] + len(index))
    outcome = columns.groups(data.table[columns.column(data, settings.outcome)])
    named = set(map(columns.key, settings.case))
    case = outcome.isin([name for name in outcome.unique() if columns.key(name) in named])
    future = case.groupby(person).transform("any")
    as_control = pd.Series(index.isin(cohort.data.table.index[~cohort.case]), index)

    unit: str = settings.time_unit or "months"
    if settings.time:
        name = columns.column(data, settings.time, "time")
        before = _stated(data, name, future, settings.time_sign)
        unit = settings.time_unit or f"units of {data.label(name)}"
        source = f"Time before diagnosis is from the column {data.label(name)}."
    else:
        taken = _dates(data, settings.sample_date or "date", "sample_date", strict=asked)
        if settings.diagnosis_date:
            dated = _dates(data, settings.diagnosis_date, "diagnosis_date", strict=True)
            diagnosed = dated.groupby(person).transform("min")
            future |= diagnosed.notna()
            if as_control.any() and future.all():
                message = "Every control has a date here. Leave it blank unless they became a case."
                raise Refusal(message, field="diagnosis_date")
            source = (
                f"Diagnosis is a participant's earliest {settings.diagnosis_date}, and whoever "
                "has one counts as a case."
            )
        else:
            # A case visit with no date may have been the first, so that diagnosis has no date.
            undated = (case & taken.isna()).groupby(person).transform("any")
            diagnosed = taken.where(case & ~undated).groupby(person).transform("min")
            source = (
                "Diagnosis is dated to a participant's first visit with a case outcome in this "
                "table; one made at a visit outside it is not seen."
            )
        before = (diagnosed - taken).dt.days / DAYS[unit]
    if not asked and not (before > 0).any():
        return None

    passed = filtered(data, settings.where)
    kept = index.get_indexer(passed.table.index)
    return Timing(
        passed,
        participant=pd.factorize(person.to_numpy()[kept], sort=True)[0],
        future=future.to_numpy(dtype=bool)[kept],
        as_control=as_control.to_numpy()[kept],
        before=before.to_numpy(dtype=float)[kept],
        unit=unit,
        source=source,
    )


def _stated(data: Dataset, name: str, future: pd.Series, sign: str) -> pd.Series:
    before = columns.numbers(data, name) * (1 if sign == "positive" else -1)
    if (before[future] < 0).any() and not (before[future] > 0).any():
        other = "negative" if sign == "positive" else "positive"
        raise Refusal(
            f"No case has a {sign} {data.label(name)}, so no sample would come before a diagnosis. "
            f"If earlier samples have {other} times, set this to {other}.",
            field="time_sign",
        )
    return before


def _dates(data: Dataset, name: str, setting: str, *, strict: bool) -> pd.Series:
    return columns.days(data, columns.column(data, name, setting), strict=strict)
