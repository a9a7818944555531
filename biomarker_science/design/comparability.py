"""The design check: whether cases and controls differ in anything but their outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns
from biomarker_science.design import differences
from biomarker_science.design.differences import Difference
from biomarker_science.design.fields import Field
from biomarker_science.report import Cell, Column, Report, Table, display
from biomarker_science.report.measures import listed

TITLE = "Design check"
CASES = "cases"
ALPHA = 0.05
POWER = 0.8
LEAST_PEOPLE = 2
VALUES_SHOWN = 3
EPOCH, DAY = pd.Timestamp(0), pd.Timedelta(days=1)
METHODS = (
    "Each participant counts once: numbers and dates are averaged over their visits, and a "
    "category is taken from the first. Numbers and dates are compared by Wilcoxon's rank-sum "
    "test, two categories by Fisher's exact test and more by Pearson's chi-squared test; where "
    "values are few, sparse or much tied, the p-value comes from permutations. The standardized "
    "difference is the cases' mean less the controls', over the root of their mean variance; for "
    "a category it is unsigned, and is that of the value whose share differs most. Holm's "
    "correction covers all the tests, and holds the chance of any false alarm to "
    f"{ALPHA:.0%}."
)


@dataclass(frozen=True)
class Comparison:
    """`found` is the difference, or why there is none to test."""

    group: str
    field: Field
    summaries: tuple[str, str]
    found: Difference | str


def by_participant(values: pd.Series, person: pd.Series | np.ndarray, field: Field) -> pd.Series:
    """A category's first value, or the mean. A date becomes days since EPOCH."""
    if field.kind == "category":
        text = columns.groups(values)
        return text.mask(text == "").groupby(person).first()
    numbers = (values - EPOCH) / DAY if field.kind == "date" else values
    # Rounded, so that the mean of equal values is still tied with them.
    return numbers.groupby(person).mean().round(9)


def as_text(value: float, field: Field, digits: int = 4) -> str:
    if field.kind == "date":
        return f"{EPOCH + value * DAY:%Y-%m-%d}"
    return display.number(float(f"{value:.{digits}g}"))


def _summary(values: pd.Series, field: Field, shown: Sequence[str]) -> str:
    if values.empty:
        return "not recorded"
    if field.kind == "category":
        gap = ": " if any(name[-1].isdigit() for name in shown) else " "
        return ", ".join(f"{n}{gap}{display.percent((values == n).mean())}" for n in shown)
    low, median, high = (as_text(value, field) for value in values.quantile([0.25, 0.5, 0.75]))
    return f"{median} ({low} to {high})"


def _compared(group: str, field: Field, cases: pd.Series, controls: pd.Series) -> Comparison:
    is_category, both = field.kind == "category", pd.concat([cases, controls])
    distinct, shown = both.nunique(), []
    found: Difference | str
    if both.empty:
        found = "Not recorded for anyone"
    elif min(len(cases), len(controls)) < LEAST_PEOPLE:
        found = f"Recorded for fewer than {LEAST_PEOPLE} in a group"
    elif distinct == 1:
        found = "The same for everyone"
    elif is_category and (distinct > differences.MOST_LEVELS or distinct == len(both)):
        found = f"Too many different values ({distinct:,})"
    elif is_category:
        found = differences.of_categories(cases.to_numpy(str), controls.to_numpy(str))
    else:
        found = differences.of_numbers(cases.to_numpy(float), controls.to_numpy(float))
    if is_category:
        shares = [values.value_counts(normalize=True) for values in (cases, controls)]
        gaps = shares[0].sub(shares[1], fill_value=0).abs().sort_index()
        shown = sorted(gaps.nlargest(VALUES_SHOWN).index)
    summaries = _summary(cases, field, shown), _summary(controls, field, shown)
    return Comparison(group, field, summaries, found)


def _comparisons(
    rows: pd.DataFrame, fields: Sequence[Field], people: pd.Series
) -> Iterator[Comparison]:
    types = sorted(rows["type"].dropna().unique())
    for field in fields:
        parts = {field: rows}
        if field.of_specimen and len(types) > 1:
            label = field.label
            parts = {replace(field, label=f"{label} ({t})"): rows[rows["type"] == t] for t in types}
        for part, its_rows in parts.items():
            values = by_participant(its_rows[part.name], its_rows["person"], part)
            yield from of_field(part, values.reindex(people.index), people)


def of_field(field: Field, values: pd.Series, people: pd.Series) -> Iterator[Comparison]:
    """Both are by participant. `people` has the case group, which is null for a control."""
    for group in sorted(people.dropna().unique()):
        cases, controls = values[people == group], values[people.isna()]
        yield _compared(group, field, cases.dropna(), controls.dropna())
        gaps = cases.isna(), controls.isna()
        if min(map(len, gaps)) and pd.concat(gaps).nunique() > 1:
            yield Comparison(
                group,
                Field(field.name, f"Whether {field.in_a_sentence} is recorded", "category"),
                (_missing(gaps[0]), _missing(gaps[1])),
                differences.of_categories(gaps[0].to_numpy(), gaps[1].to_numpy()),
            )


def _missing(gaps: pd.Series) -> str:
    return f"missing for {gaps.sum():,} of {len(gaps):,}"


def table(title: str, comparisons: Sequence[Comparison], p: dict[Comparison, float]) -> Table:
    rows: list[list[Cell]] = []
    for one in sorted(comparisons, key=lambda one: (one not in p, p.get(one, 1) >= ALPHA)):
        if isinstance(found := one.found, str):
            rows.append([one.field.label, "Not tested", *one.summaries, None, found, None, None])
        else:
            size = "No overlap" if found.standardized is None else found.standardized
            verdict = "Differs" if p[one] < ALPHA else "None found"
            rows.append(
                [one.field.label, verdict, *one.summaries, size, found.test, found.p, p[one]]
            )
    return Table(
        title=title,
        note="Numbers and dates: median (quartiles). Categories: the shares of the "
        f"{VALUES_SHOWN} values that differ most, among those recorded.",
        columns=[
            *(Column(title=name) for name in ("Field", "Difference", "Cases", "Controls")),
            Column(title="Standardized difference", format="decimal"),
            Column(title="Test"),
            *(Column(title=name, format="p") for name in ("p", "Corrected p")),
        ],
        rows=rows,
    )


def _names(comparisons: Sequence[Comparison]) -> list[str]:
    return list(dict.fromkeys(one.field.in_a_sentence for one in comparisons))


def detectable(cases: int, controls: int, tests: int) -> float:
    """The standardized difference that a two-sided test at ALPHA / tests finds with POWER."""
    z = NormalDist().inv_cdf
    return float((z(1 - ALPHA / 2 / tests) + z(POWER)) * np.sqrt(1 / cases + 1 / controls))


def compare(rows: pd.DataFrame, fields: Sequence[Field], notes: Sequence[str] = ()) -> Report:
    """Compare each case group with the controls.

    `rows` has a row for each specimen, a participant's earliest first, with `participant`, the
    specimen's `type`, the fields, and `case_group`, which is null for a control.
    """
    rows = rows.assign(person=pd.factorize(rows["participant"])[0])
    people = rows.groupby("person")["case_group"].first()
    outgrown = rows["case_group"].isna() & rows["person"].map(people).notna()
    notes = list(notes)
    if changed := rows["person"][outgrown].nunique():
        notes.append(
            f"{display.counted(changed, 'participant')} with visits as both case and control: "
            "only the visits as a case are compared."
        )
    sizes, controls = people.value_counts().sort_index(), int(people.isna().sum())
    summary: dict[str, int | float | None] = {"cases": int(sizes.sum()), "controls": controls}
    who = f"{display.counted(sizes.sum(), 'case')} and {display.counted(controls, 'control')}"
    if min(sizes.sum(), controls) < LEAST_PEOPLE:
        answer = f"Nothing can be compared with {who}: it takes {LEAST_PEOPLE} of each."
        return Report(
            title=TITLE, answer=answer, notes=notes, summary=summary | {"differing": None}
        )

    comparisons = list(_comparisons(rows[~outgrown], fields, people))
    raw = {one: one.found.p for one in comparisons if isinstance(one.found, Difference)}
    p = dict(zip(raw, differences.holm(list(raw.values())).tolist(), strict=True))
    differing = [one for one in p if p[one] < ALPHA]
    if differing:
        answer = f"The {who} differ in {listed(_names(differing))}."
        notes.append(
            "An assay that responds to such a difference can pass for a test of the disease. "
            "Filter or match on the field, or allow for it in the analysis."
        )
    elif p:
        answer = f"No difference was found between the {who} in any field that could be tested."
        notes.append(
            "With these numbers, a standardized difference under about "
            f"{detectable(sizes.min(), controls, len(p)):.2g} could well be missed."
        )
    else:
        answer = f"No field could be tested between the {who}."
    if blank := [one for one in comparisons if set(one.summaries) == {"not recorded"}]:
        notes.append(f"Not recorded, and so not checked: {', '.join(_names(blank))}.")
    return Report(
        title=TITLE,
        answer=answer,
        notes=notes,
        summary=summary | {"tests": len(p), "differing": len(differing) if p else None},
        tables=[
            table(
                "Cases against controls" if group == CASES else f"{group} against controls",
                [one for one in comparisons if one.group == group and one not in blank],
                p,
            )
            for group in sizes.index
        ],
        methods=METHODS,
    )
