"""From a table of Cq values or quantities to each participant's log2 amounts."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pyarrow as pa

from biomarker_science.analyses import cohort, columns, features, participants
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.participants import Readings
from biomarker_science.analyses.settings import ReferencesSettings
from biomarker_science.formats.qpcr.values import says_no_cq
from biomarker_science.qpcr.names import key
from biomarker_science.qpcr.normalizing import is_mirna, is_small_rna, is_spike_in
from biomarker_science.qpcr.stability import FEWEST_GENES
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import left_out_note, listed
from biomarker_science.stats.many_tests import FEWEST_IN_GROUP

FEWEST_PEOPLE, MOST_CANDIDATES, MOST_GROUPS = 3, 3_000, 12
# No instrument gives a Cq below this; relative quantities often are.
LEAST_CQ = 2


@dataclass(frozen=True)
class Panel:
    """`amount`, `candidate` and `group` are as `stability_choice.choose` takes them."""

    labels: list[str]
    amount: np.ndarray
    candidate: np.ndarray
    group: np.ndarray
    group_names: list[str]
    left_out: int
    notes: list[str]

    @property
    def candidates(self) -> list[str]:
        return list(compress(self.labels, self.candidate))


def read(data: Dataset, settings: ReferencesSettings) -> Panel:
    data = _with_numbers(data, settings)
    chosen = cohort.select(data, settings) if settings.case else cohort.everyone(data, settings)
    measured = participants.measurements(chosen, settings, settings.features)
    measured, others = _targets(measured)
    if (empty := np.isnan(measured.values).all(axis=1)).any() and not empty.all():
        passed = chosen.data
        gone = Counter(passed.excluded) + Counter({"no value for any target": int(empty.sum())})
        chosen = replace(
            chosen,
            data=replace(passed, table=passed.table[~empty], excluded=gone),
            case=chosen.case[~empty],
            group=chosen.group[~empty],
            participant=np.unique(chosen.participant[~empty], return_inverse=True)[1],
        )
        measured = replace(measured, values=measured.values[~empty])
    if chosen.participants < FEWEST_PEOPLE:
        raise Refusal(
            f"This needs {FEWEST_PEOPLE} participants, and the table has {chosen.participants}."
        )

    spiked = _among(measured, settings.spike_ins) | [*map(is_spike_in, measured.labels)]
    reasons = {"Not named like a miRNA, and left out": others}
    reasons |= {"Spike-ins, left out": list(compress(measured.labels, spiked))}
    measured = measured.only(~spiked)
    rows = _amounts(chosen.data, measured, settings)
    missed, candidate = ~np.isfinite(rows.ranked), np.ones(len(measured.names), dtype=bool)
    for why, out in {
        "affected by haemolysis": _among(measured, settings.haemolysis_affected),
        "small-RNA controls": np.array([*map(is_small_rna, measured.labels)], dtype=bool),
        "not detected in every sample": missed.any(axis=0),
        # No real Cq repeats in every sample.
        "the same in every sample": (rows.values == rows.values[0]).all(axis=0),
    }.items():
        reasons[f"Ruled out as {why}"] = list(compress(measured.labels, out & candidate))
        candidate &= ~out
    said = [f"{why} ({len(names):,}): {listed(names)}." for why, names in reasons.items() if names]
    if not FEWEST_GENES <= candidate.sum() <= MOST_CANDIDATES:
        raise Refusal(
            f"Ranking takes {FEWEST_GENES} to {MOST_CANDIDATES:,} candidates, and there are "
            f"{candidate.sum():,}. {' '.join(said)} A row filter can leave out a poor sample."
        )

    readings, on_people = participants.combined(chosen, rows)
    group, names, on_groups = _groups(chosen, settings)
    excluded = chosen.data.excluded
    notes = [*data.notes, *measured.notes(), *left_out_note(excluded), *said]
    return Panel(
        *(measured.labels, readings.ranked, candidate, group, names, sum(excluded.values())),
        [*notes, *on_people, *on_groups],
    )


def _with_numbers(data: Dataset, settings: ReferencesSettings) -> Dataset:
    """An instrument's word for a non-detect becomes a number that is one."""
    limit, mended = settings.detection_limit if settings.values == "cq" else 0, {}
    labels = columns.present(data, [settings.outcome, settings.participant or "", *features.LABELS])
    for name, cells in data.table.drop(columns=labels).select_dtypes(exclude="number").items():
        absent = says_no_cq(pa.array(columns.texts(cells).tolist(), pa.string()))
        if absent.any() and (absent.all() or columns.numeric_share(cells[~absent]) == 1):
            mended[str(name)] = cells.astype(object).mask(absent, limit)
    return replace(data, table=data.table.assign(**mended))


def _targets(measured: features.Features) -> tuple[features.Features, list[str]]:
    """In a table of miRNAs, an unrequested column such as age is no target. Gives those too."""
    looks = np.array([[is_mirna(n), is_spike_in(n), is_small_rna(n)] for n in measured.labels])
    if measured.requested or looks[:, 0].mean() <= 0.5:
        return measured, []
    kept = looks.sum(axis=1) > 0
    return measured.only(kept), list(compress(measured.labels, ~kept))


def _among(measured: features.Features, names: list[str]) -> np.ndarray:
    keys = set(map(key, names))
    return np.array([key(label) in keys for label in measured.labels], dtype=bool)


def _amounts(data: Dataset, measured: features.Features, settings: ReferencesSettings) -> Readings:
    values, bound = measured.values, participants.bounds(data, measured.names)
    is_cq = settings.values == "cq"
    if (faulty := values < (LEAST_CQ if is_cq else 0)).any():
        place = faulty.any(axis=0).argmax()
        cells = columns.texts(data.table[measured.names[place]][faulty[:, place]])
        message = (
            "This is no Cq. For relative quantities, set values=quantity; or name the features."
        )
        message = message if is_cq else "A relative quantity cannot be below 0."
        columns.refuse_cells(data, measured.names[place], cells, message)
    if is_cq:
        if np.nanmedian(values) > 2 * settings.detection_limit:
            message = "These are too high for Cq values. For relative quantities, choose quantity."
            raise Refusal(message, field="values")
        return Readings(-values, np.where(values >= settings.detection_limit, -1, -bound))
    return Readings(np.log2(np.where(values == 0, 1, values)), np.where(values == 0, -1, bound))


def _groups(
    chosen: cohort.Cohort, settings: ReferencesSettings
) -> tuple[np.ndarray, list[str], list[str]]:
    group = participants.groups(chosen, apart=settings.compare == "groups" or not settings.case)
    sizes = Counter(group.tolist())
    unknown = columns.placeholders(map(columns.key, sizes)) | {"", "pending"}
    names = sorted(
        name
        for name, n in sizes.items()
        if n >= FEWEST_IN_GROUP and columns.key(name) not in unknown
    )
    if len(names) > MOST_GROUPS:
        message = f"This has {len(names):,} groups, and the limit is {MOST_GROUPS}. Name the cases."
        raise Refusal(message, field="outcome")
    if len(names) < 2:
        said = f"There are no two groups of {FEWEST_IN_GROUP} participants, so none were compared."
        return np.full(len(group), -1), [], [said]
    codes = np.array([names.index(name) if name in names else -1 for name in group])
    said = (
        f"Participants with no outcome, or in a group of under {FEWEST_IN_GROUP}, who count only "
        f"where groups are not compared: {(codes < 0).sum():,}."
    )
    return codes, names, [said] * bool((codes < 0).any())
