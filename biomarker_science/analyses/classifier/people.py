"""From a table of samples to a row for each participant, which is all that a model sees."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns, features
from biomarker_science.analyses.cohort import Cohort, select
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import ClassifierSettings
from biomarker_science.learning.engine import People
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed

NO_SITE = "No site recorded"
NO_VALUE = "no feature has a value"
LARGEST = 1e30  # trees work in single precision


@dataclass(frozen=True)
class Gathered:
    """`cohort` and `features` run along the samples; `people` and `ids` along the participants.

    `cohort.participant` gives each sample's place among those. `people.features` are for display,
    and `features.names` are the table's columns.
    """

    people: People
    ids: list[str]
    cohort: Cohort
    features: features.Features


def gather(data: Dataset, settings: ClassifierSettings) -> Gathered:
    cohort = select(data, settings)
    named = settings.features
    measured = features.select(cohort, settings, named, besides=settings.covariates)
    if not (measured.names or settings.covariates):
        raise Refusal("The table has no other column of numbers. Name some.", field="features")
    why = unusable(measured.values, settings)
    if settings.covariates:
        more = features.select(cohort, settings, _covariates(data, settings))
        measured = replace(
            measured,
            names=measured.names + more.names,
            labels=measured.labels + more.labels,
            values=np.hstack([measured.values, more.values]),
        )
    for place in np.flatnonzero((np.abs(measured.values) > LARGEST).any(axis=0)):
        cells = cohort.data.table[measured.names[place]][
            np.abs(measured.values[:, place]) > LARGEST
        ]
        message = f"This is beyond {LARGEST:g}, which no model can take."
        columns.refuse_cells(data, measured.names[place], cells.astype(str), message)
    cohort, measured = _without(cohort, why), replace(measured, values=measured.values[why == ""])

    first = np.unique(cohort.participant, return_index=True)[1]
    table, column = cohort.data.table, cohort.participant_column
    names = columns.texts(table[column]) if column else table.index.astype(str)
    ids = names.to_numpy()[first].tolist()
    sites = np.full(len(table), "") if cohort.site is None else cohort.site
    site, site_names = pd.factorize(sites, sort=True)
    for values, message in (
        (
            cohort.case,
            "a case at one visit and a control at another. A model learns from one outcome a "
            "participant, so keep one visit with a row filter, such as visit=1.",
        ),
        (site, "listed under more than one site. Correct that, or name another site column."),
    ):
        if len(mixed := np.unique(cohort.participant[values != values[first][cohort.participant]])):
            verb = "is" if len(mixed) == 1 else "are each"
            raise Refusal(f"{listed(ids[place] for place in mixed)} {verb} {message}")

    people = People(
        x=averaged(measured.values, cohort.participant, settings),
        y=cohort.case[first],
        site=site[first],
        features=measured.labels,
        sites=[name or NO_SITE for name in site_names.tolist()],
    )
    if not varies(people.x).any():
        raise Refusal("Every feature is the same for everyone, or blank.", field="features")
    return Gathered(people, ids, cohort, measured)


def _covariates(data: Dataset, settings: ClassifierSettings) -> list[str]:
    names = columns.each(data, settings.covariates, "covariates")
    if len(names) < len(settings.covariates):
        raise Refusal("Two of these are the same column. Name it once.", field="covariates")
    return names


def unusable(values: np.ndarray, settings: ClassifierSettings) -> np.ndarray:
    """Why each sample is left out, or "". `values` are its features, without the covariates."""
    blank, why = np.isnan(values).sum(axis=1), np.full(len(values), "", dtype=object)
    if limit := settings.exclude_unusable:
        why[blank >= limit] = f"{limit} or more unusable markers"
    if values.shape[1]:
        why[blank == values.shape[1]] = NO_VALUE
    return why


def _without(cohort: Cohort, why: np.ndarray) -> Cohort:
    kept = why == ""
    if kept.all():
        return cohort
    if not kept.any():
        raise Refusal(f"Every sample is left out: {listed(sorted(set(why)))}.")
    excluded = Counter(cohort.data.excluded) + Counter(why[~kept].tolist())
    return replace(
        cohort,
        data=replace(cohort.data, table=cohort.data.table[kept], excluded=excluded),
        case=cohort.case[kept],
        group=cohort.group[kept],
        participant=np.unique(cohort.participant[kept], return_inverse=True)[1],
        site=None if cohort.site is None else cohort.site[kept],
    )


def averaged(values: np.ndarray, group: np.ndarray, settings: ClassifierSettings) -> np.ndarray:
    """Each group's mean of the values that it has. `group` holds every whole number from 0."""
    means = np.array(pd.DataFrame(values).groupby(group).mean(), dtype=float, order="C")
    if settings.blanks == "zero":
        measured = means[:, : means.shape[1] - len(settings.covariates)]
        measured[np.isnan(measured)] = 0
    return means


def varies(x: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(x) > np.fmin.reduce(x)
