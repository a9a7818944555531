"""Columns on how a sample was collected, kept and run: their usual names, and what follows."""

from dataclasses import replace

import pandas as pd

from biomarker_science.analyses import columns
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.design.fields import hours_between

COLLECTED = ("collected_at", "collected", "collected_on", "collection_date", "date")
FROZEN = ("frozen_at", "frozen")
ASSAYED = ("assayed_on", "assayed", "assay_date", "run_date")
STORAGE_DAYS, HOURS_TO_FREEZING = "storage_days", "hours_to_freezing"

# By label. Case, spaces and underscores in a name do not matter.
MEASURED = {
    "Collection date": COLLECTED,
    "Collection year": ("collection_year", "year_collected", "year"),
    "Storage time (days)": (STORAGE_DAYS,),
    "Storage time (months)": ("storage_months",),
    "Storage time (years)": ("storage_years",),
    "Storage time": ("storage_time",),
    "Hours to freezing": (HOURS_TO_FREEZING,),
    "Storage temperature": ("storage_celsius", "storage_temperature"),
    "Freeze-thaw count": ("freeze_thaws", "freeze_thaw", "freeze_thaw_cycles", "thaws"),
    "Time of injection": ("injected_at",),
    "Haemolysis (A414)": ("a414",),
    "Haemolysis score": ("hs_score", "haemolysis", "hemolysis"),
    "Haemolysis (miRNA difference)": ("mir_difference",),
    "Contamination": ("contamination",),
}
NAMED = {
    "Site": (
        *(
            name + end
            for name in ("site", "centre", "center", "hospital", "clinic", "institution")
            for end in ("", "_id", "_name")
        ),
        *("sample_origin", "study_site", "collection_site"),
    ),
    "Cohort": ("cohort", "patient_cohort"),
    "Batch": ("batch", "plate", "chip"),
    "Sex": ("sex", "gender"),
}
AGE = {"Age": ("age", "age_years")}


def fullest(data: Dataset, names: tuple[str, ...]) -> str | None:
    """Of the columns with these names, the first of those with the most cells filled."""
    present = columns.present(data, names)
    if len(present) < 2:
        return next(iter(present), None)
    filled = {name: columns.texts(data.table[name]).ne("").sum() for name in present}
    return max(present, key=filled.__getitem__)


def site_column(data: Dataset, setting: str | None) -> str | None:
    return columns.column(data, setting, "site") if setting else fullest(data, NAMED["Site"])


def moments(values: pd.Series) -> pd.Series:
    """Naive timestamps, in UTC where a zone is given. Null for all but dates and ISO text."""
    codes, distinct = pd.factorize(values)
    text = pd.Series([*map(str, distinct), ""], dtype=str)
    # Not 0001-01-01 or 9999-12-31, which databases write for "unknown".
    text = text.where(text.str.match(r"(19|20)\d\d-\d\d-\d\d"))
    found = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    return found.dt.tz_localize(None).dt.as_unit("us").iloc[codes].set_axis(values.index)


def with_durations(data: Dataset) -> Dataset:
    """Adds `storage_days` and `hours_to_freezing`, where they are absent and dates give them."""
    if not (collected := fullest(data, COLLECTED)):
        return data
    start, more = moments(data.table[collected]), {}
    if not columns.first_column(data, STORAGE_DAYS) and (assayed := fullest(data, ASSAYED)):
        days = (moments(data.table[assayed]) - start.dt.normalize()).dt.days
        more[STORAGE_DAYS] = days.astype(float)
    # A collection date with no time of day would make the hour of freezing look like a delay.
    timed = (start.dropna() != start.dropna().dt.normalize()).any()
    if not columns.first_column(data, HOURS_TO_FREEZING) and (frozen := fullest(data, FROZEN)):
        more[HOURS_TO_FREEZING] = hours_between(start, moments(data.table[frozen])).where(
            pd.Series(timed, start.index)
        )
    return replace(data, table=pd.concat([data.table, pd.DataFrame(more, start.index)], axis=1))
