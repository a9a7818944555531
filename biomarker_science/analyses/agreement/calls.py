"""From rows of results to one call for each marker, sample and lab."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns, filters
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import AgreementSettings
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed

POSITIVE, NEGATIVE, NO_CALL = range(3)
WORDS = {
    **dict.fromkeys(["positive", "pos", "+", "1", "yes", "true", "detected", "loh"], POSITIVE),
    **dict.fromkeys(["negative", "neg", "-", "0", "no", "false", "not detected"], NEGATIVE),
}
NO_CALL_WORDS = {
    *("indeterminate", "equivocal", "inconclusive", "invalid", "failed", "no call"),
    *("non-evaluable", "non-informative", "mismatch"),
}
MOST_LABS = 30
MOST_REASONS = 12
UNSETTLED = "Replicates disagree"


@dataclass(frozen=True)
class Calls:
    """`table` has marker, sample, lab, participant, call, replicates and split (they disagree).

    `no_calls` counts the headline marker's, by (lab, reason).
    """

    data: Dataset
    table: pd.DataFrame
    headline: str
    no_calls: Counter[tuple[str, str]]


def read(data: Dataset, settings: AgreementSettings) -> Calls:
    sample, lab, result = (columns.column(data, name) for name in ("sample", "lab", "result"))
    reason = columns.first_column(data, f"{result}_reason")
    person = columns.participant_column(data, settings.participant) or sample
    private = {sample, person, result, reason}
    private |= {columns.first_column(data, name) for name in columns.PARTICIPANT_COLUMNS}
    for text in settings.where:
        if columns.column(data, filters.parse(text).column, "where") in private:
            raise Refusal(
                "This report gives totals only, so it cannot be filtered by sample, participant "
                "or result.",
                field="where",
            )
    data = filters.filtered(data, settings.where)

    marker = columns.first_column(data, "marker")
    rows = pd.DataFrame(
        {
            "marker": _names(data, marker) if marker else "",
            "sample": columns.identities(data, sample),
            "lab": _names(data, lab),
            "participant": columns.identities(data, person),
        }
    )
    if rows.lab.nunique() > MOST_LABS:
        raise Refusal(
            f"There are {rows.lab.nunique():,} labs, and the limit is {MOST_LABS}.", field="lab"
        )
    shared = rows.groupby("sample").participant.transform("nunique") > 1
    columns.refuse_cells(
        data,
        person,
        pd.Series("", rows.index[shared]),
        "One sample is given to several participants. Give each sample a name of its own.",
    )
    ids = set(columns.texts(data.table[sample])) | set(columns.texts(data.table[person]))
    call, word = _results(data, result, ids)
    why = columns.texts(data.table[reason]) if reason else word
    rows = rows.assign(
        positive=call == POSITIVE,
        negative=call == NEGATIVE,
        reason=why.where(why != "", word).replace("", None),
    )
    table = _settle(rows, settings.replicates)
    headline = _headline(sorted(rows.marker.unique()), settings.marker)
    failed = table[(table.marker == headline) & (table.call == NO_CALL)]
    return Calls(data, table.drop(columns="reason"), headline, _count_reasons(failed, ids))


def _names(data: Dataset, name: str) -> pd.Series:
    return columns.required(data, name, columns.groups(data.table[name]))


def _results(data: Dataset, result: str, ids: set[str]) -> tuple[pd.Series, pd.Series]:
    """Each row's call, and the word for it if it is a kind of no call."""
    text = columns.groups(data.table[result])
    keys = text.map(columns.key)
    blank = keys.isin(columns.placeholders(set(keys)))
    unknown = text[~blank & ~keys.isin({*WORDS, *NO_CALL_WORDS})]
    columns.refuse_cells(
        data,
        result,
        # A slipped column may have put an ID here, so only a plain word is quoted.
        unknown.where(unknown.str.isalpha() & ~unknown.isin(ids), ""),
        "This is not a call. Write positive or negative, or leave it blank for no call.",
    )
    call = keys.map(WORDS).mask(blank).fillna(NO_CALL)
    return call, keys.where(keys.isin(NO_CALL_WORDS), "").str.capitalize()


def _settle(rows: pd.DataFrame, rule: str) -> pd.DataFrame:
    """A replicate with no call has no vote."""
    table = (
        rows.sort_values("reason")
        .groupby(["marker", "sample", "lab"], as_index=False)
        .agg(
            participant=("participant", "first"),
            positive=("positive", "sum"),
            negative=("negative", "sum"),
            replicates=("positive", "size"),
            reason=("reason", "first"),
        )
    )
    yes, no = table.pop("positive"), table.pop("negative")
    verdicts = {
        "unanimous": [(yes > 0) & (no == 0), (no > 0) & (yes == 0)],
        "majority": [yes > no, no > yes],
        "any_positive": [yes > 0, no > 0],
    }
    split = (yes > 0) & (no > 0)
    return table.assign(
        call=np.select(verdicts[rule], [POSITIVE, NEGATIVE], NO_CALL),
        split=split,
        reason=table.reason.astype(object).fillna("No reason recorded").mask(split, UNSETTLED),
    )


def _headline(markers: list[str], wanted: str | None) -> str:
    if not wanted and len(markers) == 1:
        return markers[0]
    for marker in markers:
        if wanted and columns.key(marker) == columns.key(wanted):
            return marker
    if markers == [""]:
        raise Refusal("The table has no marker column. Leave this unset.", field="marker")
    raise Refusal(f"Name the headline marker, one of {listed(markers)}.", field="marker")


def _count_reasons(failed: pd.DataFrame, ids: set[str]) -> Counter[tuple[str, str]]:
    """The commonest reasons, with any ID in them struck out."""
    shown = {
        reason: _without(reason, ids)
        for reason, _ in Counter(sorted(failed.reason)).most_common(MOST_REASONS)
    }
    return Counter(
        (lab, shown.get(reason, "Other reasons"))
        for lab, reason in zip(failed.lab, failed.reason, strict=True)
    )


def _without(reason: str, ids: set[str]) -> str:
    folded = reason.lower()
    for found in sorted((i for i in ids if i.lower() in folded), key=len, reverse=True):
        reason = re.sub(rf"(?<![^\W_]){re.escape(found)}(?![^\W_])", "…", reason, flags=re.I)
    return reason
