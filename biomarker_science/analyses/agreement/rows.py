"""The table as rows in which every ID has become a number."""

import re
from collections import Counter
from dataclasses import dataclass

import pandas as pd

from biomarker_science.analyses import columns, filters
from biomarker_science.analyses.agreement import results
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import AgreementSettings
from biomarker_science.msa.settings import SCORE
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed

MOST_LABS = 30
MOST_REASONS = 12
NO_REASON = "No reason recorded"


@dataclass(frozen=True)
class Rows:
    """`table` has marker, sample, lab, participant, reason and the columns of `results.read`.

    A marker is `called`, `measured` or both. `ids` serves only to strike them out of reasons.
    """

    data: Dataset
    table: pd.DataFrame
    headline: str
    second: str | None
    called: list[str]
    measured: list[str]
    ids: set[str]

    def count_reasons(self, failed: pd.DataFrame) -> Counter[tuple[str, str]]:
        """By lab and reason: the commonest reasons, with any ID in them struck out."""
        reasons = failed.reason.astype(object).fillna(NO_REASON)
        shown = {
            reason: _without(reason, self.ids)
            for reason, _ in Counter(sorted(reasons)).most_common(MOST_REASONS)
        }
        return Counter(
            (lab, shown.get(reason, "Other reasons"))
            for lab, reason in zip(failed.lab, reasons, strict=True)
        )


def read(data: Dataset, settings: AgreementSettings) -> Rows:
    sample, lab, result = (columns.column(data, name) for name in ("sample", "lab", "result"))
    reason = columns.first_column(data, f"{result}_reason")
    person = columns.participant_column(data, settings.participant) or sample
    private = {sample, person, result, reason, *results.companions(data, result)}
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
    ids = {i for name in {sample, person} for i in columns.texts(data.table[name]).unique()}
    rows = rows.join(results.read(data, result, rows.marker, settings.results, ids))
    word = rows.pop("word")
    why = columns.texts(data.table[reason]) if reason else word
    rows["reason"] = why.where(why != "", word).replace("", None)

    markers = list(rows.marker.unique())
    measured = set(rows.marker[rows.value.notna()].unique())
    has_call = set(rows.marker[rows.positive | rows.negative].unique())
    called = [marker for marker in markers if marker in has_call or marker not in measured]
    headline = SCORE if SCORE in markers else markers[0]
    if settings.marker:
        headline = _named(markers, settings.marker, "marker")
    others = [marker for marker in called if marker != headline]
    second = others[0] if len(others) == 1 else None
    if settings.second_marker:
        second = _named(markers, settings.second_marker, "second_marker")
        if second not in others or headline not in called:
            message = "The matrix takes two different markers, each with calls."
            raise Refusal(message, field="second_marker")
    return Rows(data, rows, headline, second, called, sorted(measured), ids)


def _names(data: Dataset, name: str) -> pd.Series:
    return columns.required(data, name, columns.groups(data.table[name]))


def _named(markers: list[str], wanted: str, setting: str) -> str:
    for marker in markers:
        if columns.key(marker) == columns.key(wanted):
            return marker
    if markers == [""]:
        raise Refusal("The table has no marker column. Leave this unset.", field=setting)
    raise Refusal(f"Name one of {listed(sorted(markers))}.", field=setting)


def _without(reason: str, ids: set[str]) -> str:
    folded = reason.lower()
    for found in sorted((i for i in ids if i.lower() in folded), key=len, reverse=True):
        reason = re.sub(rf"(?<![^\W_]){re.escape(found)}(?![^\W_])", "…", reason, flags=re.I)
    return reason
