"""From a table of samples to a row for each participant, which is all that a model sees."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns, features, loading
from biomarker_science.analyses.classifier import evenness, hidden_repeats
from biomarker_science.analyses.cohort import Cohort, select
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings.classifier import PeopleSettings
from biomarker_science.learning.engine import People
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed

NO_SITE = "No site recorded"
NO_VALUE = "no feature has a value"
SURPLUS = "a later sample, so that everyone has equally many"
KEEP = "If the disease itself causes the blanks, set keep_uneven_blanks."
LARGEST = 1e30  # trees work in single precision


@dataclass(frozen=True)
class Gathered:
    """`cohort` and `features` run along the samples; `people` and `ids` along the participants.

    `cohort.participant` gives each sample's place among those. `people.features` are for display,
    and `features.names` are the table's columns. `notes` say what was done to make the classes
    comparable.
    """

    people: People
    ids: list[str]
    cohort: Cohort
    features: features.Features
    notes: tuple[str, ...] = ()


def gather(data: Dataset, settings: PeopleSettings) -> Gathered:
    cohort = select(data, settings)
    named = settings.features
    measured = features.select(cohort, settings, named, besides=settings.covariates, for_model=True)
    if not (measured.names or settings.covariates):
        raise Refusal("The table has no other column of numbers. Name some.", field="features")
    if loading.drifts(cohort):
        raise Refusal(loading.DRIFTS, field="normalization")
    cohort, why = loading.warned(cohort, measured), unusable(measured.values, settings)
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
    names_people = cohort.participant_column in columns.present(data, columns.PERSON_COLUMNS)
    if not (settings.participant or names_people or cohort.repeated):
        hidden_repeats.refuse(cohort, measured)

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

    y = cohort.case[first]
    cohort, measured, values, on_rows = _equally_many(cohort, measured)
    x = features.combined(cohort.data, measured.names, values, cohort.participant)
    on_ranks = _fairly_ranked(cohort, y, settings)
    kept, on_blanks = _fairly_blank(x, y, measured.labels, settings)
    if settings.blanks == "zero":
        of_assay = x[:, : x.shape[1] - len(settings.covariates)]
        of_assay[np.isnan(of_assay)] = 0
    measured = measured.only(kept)
    people = People(
        x=np.ascontiguousarray(x[:, kept]),
        y=y,
        site=site[first],
        features=measured.labels,
        sites=[name or NO_SITE for name in site_names.tolist()],
    )
    if not varies(people.x).any():
        raise Refusal("Every feature is the same for everyone, or blank.", field="features")
    return Gathered(people, ids, cohort, measured, (*on_ranks, *on_blanks, *on_rows))


def _equally_many(
    cohort: Cohort, measured: features.Features
) -> tuple[Cohort, features.Features, np.ndarray, list[str]]:
    """The samples that stay, those of their values that are to be averaged, and what to say."""
    said = []
    if (extra := evenness.surplus(cohort)).any():
        cohort = _without(cohort, np.where(extra, SURPLUS, ""))
        measured = replace(measured, values=measured.values[~extra])
        each = len(cohort.case) // cohort.participants
        said.append(
            "Cases and controls differ in their number of samples, which a model could tell from "
            f"the averages. So everyone gives only their first {each if each > 1 else 'sample'}, "
            "by date, visit and replicate, or else in the table's order."
        )
    values = measured.values
    if (uneven := evenness.unevenly_filled(values, cohort)).any():
        values = evenness.first_only(values, cohort, uneven)
        said.append(
            "Blanks leave cases and controls with unequal numbers of values to average, so each "
            f"participant gives only their first of {listed(compress(measured.labels, uneven))}."
        )
    return cohort, measured, values, said


def _fairly_blank(
    x: np.ndarray, y: np.ndarray, labels: list[str], settings: PeopleSettings
) -> tuple[np.ndarray, list[str]]:
    """Which features stay, and what to say. Trees recognise whatever a blank is filled with."""
    blank = np.isnan(x)
    is_covariate = np.arange(x.shape[1])[::-1] < len(settings.covariates)
    if settings.blanks == "zero":
        # Among calls, a blank is just one more negative, as it is when the test is in use.
        blank &= is_covariate | ~_are_calls(x)
    telling = evenness.telling(blank, y)
    rest = blank & ~telling
    overall = evenness.differs(rest.sum(axis=1), y, evenness.ALPHA_TO_REFUSE)
    kept = np.ones(len(labels), dtype=bool)
    if not (overall or telling.any()):
        return kept, []
    names = listed(compress(labels, telling | (overall & rest.any(axis=0))))
    found = f"One class has more blanks than the other in {names}"
    if settings.keep_uneven_blanks:
        return kept, [f"{found}. They were kept as asked, so the model may be reading blanks."]
    found += ", and a model could tell the outcome from that alone."
    if overall or telling[is_covariate].any() or telling[~is_covariate].all() & telling.any():
        raise Refusal(f"{found} Do without them, or fill them in. {KEEP}", field="features")
    return ~telling, [f"{found} They were left out. {KEEP}"]


def _fairly_ranked(cohort: Cohort, y: np.ndarray, settings: PeopleSettings) -> list[str]:
    """A blank moves the other features' ranks, even if its own feature is left out or not named."""
    traced = cohort.data.traced
    if not (traced and traced.step.are_relative(traced.state)):
        return []
    names = list(traced.positions)
    gaps = np.isnan(features.matrix(cohort.data, names))
    share = averaged(gaps, cohort.participant)
    telling = evenness.telling(share > 0.5, y)
    if not telling.any():
        if not evenness.differs(share.sum(axis=1), y, evenness.ALPHA_TO_REFUSE):
            return []
        telling = gaps.any(axis=0)
    found = (
        f"One class has more blanks than the other in {listed(compress(names, telling))}, which "
        "moves the ranks of the other peaks"
    )
    if settings.keep_uneven_blanks:
        return [f"{found}. Ranks were kept as asked, so the model may be reading blanks."]
    raise Refusal(
        f"{found}. A model could tell the outcome from that alone. Use intensities, or give "
        f"masses that all spectra have. {KEEP}",
        field="peak_values",
    )


def _are_calls(x: np.ndarray) -> np.ndarray:
    """Features of 0 and 1. A few participants' replicates may disagree, and average in between."""
    exact, filled = np.isin(x, (0, 1)).sum(axis=0), (~np.isnan(x)).sum(axis=0)
    return ~((x < 0) | (x > 1)).any(axis=0) & (2 * exact >= filled)


def _covariates(data: Dataset, settings: PeopleSettings) -> list[str]:
    names = columns.each(data, settings.covariates, "covariates")
    if len(names) < len(settings.covariates):
        raise Refusal("Two of these are the same column. Name it once.", field="covariates")
    return names


def unusable(values: np.ndarray, settings: PeopleSettings) -> np.ndarray:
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


def averaged(values: np.ndarray, group: np.ndarray, how: str = "mean") -> np.ndarray:
    """Each group's mean or median of the values that it has. `group` holds every number from 0."""
    return np.array(pd.DataFrame(values).groupby(group).agg(how), dtype=float, order="C")


def varies(x: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(x) > np.fmin.reduce(x)
