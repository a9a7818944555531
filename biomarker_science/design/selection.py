"""Drawing a case-control set from a bank: counted exclusions, then frequency matching."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from biomarker_science.analyses import filters
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.design import strata
from biomarker_science.design.fields import Field, field_named
from biomarker_science.refusal import Refusal
from biomarker_science.report import Cell, Column, Report, Table, display
from biomarker_science.report.measures import counts, listed

MOST_STRATA = 1000


class Step(NamedTuple):
    """A filter that was asked for is listed even if it excludes nobody."""

    reason: str
    passes: pd.Series
    asked_for: bool = False


@dataclass(frozen=True)
class Rules:
    """`cases` is how many to draw of each case group; None takes all that are eligible."""

    case_groups: Sequence[str]
    control_groups: Sequence[str]
    where: Sequence[str] = ()
    match: Sequence[str] = ()
    cases: int | None = None
    ratio: int = 1
    seed: int = 0

    @property
    def groups(self) -> list[str]:
        return [*self.case_groups, *self.control_groups]


@dataclass(frozen=True)
class Drawn:
    """`rows` has one row of the bank for each participant selected."""

    rows: pd.DataFrame
    report: Report


def _filter_steps(bank: pd.DataFrame, fields: Sequence[Field], text: str) -> Iterator[Step]:
    try:
        rule = filters.parse(text)
        field = field_named(rule.column, fields, "where")
        rule, values = replace(rule, column=field.name), bank[field.name]
        if rule.comparison in filters.ORDERINGS:
            if field.kind == "category":
                raise Refusal("This field is neither a number nor a date. Use = or !=.")
            if (field.kind == "date") != (rule.day is not None):
                example = "1996-01-31" if field.kind == "date" else "2.5"
                raise Refusal(f"This field is compared with a {field.kind}, such as {example}.")
            yield Step(f"{field.in_a_sentence} not recorded", values.notna())
        if field.kind == "date":
            values = values.dt.normalize()
        passed = filters.filtered(Dataset(values.to_frame()), [str(rule)]).table
    except Refusal as refusal:
        raise Refusal(f'"{text}": {refusal.problems[0].message}', field="where") from None
    yield Step(f"fails {rule}", pd.Series(bank.index.isin(passed.index), bank.index), True)


def _in_own_group(bank: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """A participant's group is that of their first visit as a case, or else as a control."""
    rows = bank[bank["outcome"].isin(rules.groups)]
    is_control = rows["outcome"].isin(rules.control_groups)
    cases_first = rows.iloc[np.argsort(is_control.to_numpy(), kind="stable")]
    group = cases_first.groupby("participant")["outcome"].transform("first")
    return rows[rows["outcome"] == group.reindex(rows.index)]


def _by_group(people: pd.DataFrame, rules: Rules) -> np.ndarray:
    return people["outcome"].value_counts().reindex(rules.groups, fill_value=0).to_numpy()


def _eligible(
    bank: pd.DataFrame, fields: Sequence[Field], rules: Rules, barred: Mapping[str, pd.Series]
) -> tuple[pd.DataFrame, list[list[Cell]]]:
    """Each participant's first row that passes. They are counted out where their last one fails."""
    steps = [Step(reason, ~applies) for reason, applies in barred.items()]
    steps += [step for text in rules.where for step in _filter_steps(bank, fields, text)]
    rows = _in_own_group(bank, rules)[["participant", "outcome"]]
    left = _by_group(rows.drop_duplicates("participant"), rules)
    flow: list[list[Cell]] = [["In the bank", *left.tolist()]]
    for reason, passes, asked_for in steps:
        rows = rows[passes.loc[rows.index]]
        before, left = left, _by_group(rows.drop_duplicates("participant"), rules)
        if (before > left).any() or asked_for:
            flow.append([f"Excluded: {reason}", *(before - left).tolist()])
    sizes = dict(zip(rules.groups, left, strict=True))
    for side in [*([group] for group in rules.case_groups), rules.control_groups]:
        if not any(sizes[group] for group in side):
            at = [1 + rules.groups.index(group) for group in side]
            story = "; ".join(f"{row[0]} ({sum(int(row[i] or 0) for i in at):,})" for row in flow)
            raise Refusal(f"Nobody is eligible in {listed(side)}. {story}.")
    eligible = bank.loc[rows.drop_duplicates("participant").index]
    return eligible, [*flow, ["Eligible", *left.tolist()]]


def _matched(
    cases: pd.DataFrame, pool: pd.DataFrame, bandings: Sequence[strata.Banding], rules: Rules
) -> tuple[pd.DataFrame, Table, np.ndarray]:
    """The controls, the matching table and each stratum's shortfall. `pool` is in random order."""
    numbers, labels = strata.stratify(pd.concat([cases, pool]), bandings)
    of_cases, of_pool = np.split(numbers, [len(cases)])
    frequencies = np.array(
        [
            np.bincount(of_cases[cases["outcome"] == group], minlength=len(labels))
            for group in rules.case_groups
        ]
    )
    wanted = rules.ratio * frequencies.max(axis=0)
    if (used := np.flatnonzero(wanted)).size > MOST_STRATA:
        raise Refusal(
            f"The cases fall into {used.size:,} strata, and the limit is {MOST_STRATA:,}. "
            "Match on fewer fields, or in wider bands.",
            field="match",
        )
    available = np.bincount(of_pool, minlength=len(labels))
    taken = np.minimum(wanted, available)
    turn = pd.Series(of_pool).groupby(of_pool).cumcount().to_numpy()
    cells = np.vstack([frequencies, wanted, available, taken, wanted - taken]).T[used]
    rows = [[*labels[s], *row] for s, row in zip(used, cells.tolist(), strict=True)]
    if bandings:
        rows.append(["All", *[""] * (len(bandings) - 1), *cells.sum(axis=0).tolist()])
    table = Table(
        title="Matching",
        note="Only strata that hold a case are shown." if bandings else "",
        columns=[
            *(Column(title=banding.field.label) for banding in bandings),
            *counts(*rules.case_groups, "Controls wanted", "Eligible", "Selected", "Short"),
        ],
        rows=rows,
    )
    return pool[turn < wanted[of_pool]], table, (wanted - taken)[used]


def _methods(rules: Rules, bandings: Sequence[strata.Banding]) -> str:
    cases = f"Up to {rules.cases:,} of each case group were drawn at random" if rules.cases else ""
    within = f" within strata of {listed(b.field.in_a_sentence for b in bandings)}" * bool(bandings)
    largest = " of the case group that is largest there" * (len(rules.case_groups) > 1)
    return (
        "Each participant gave their earliest visit with a specimen that passed every filter. "
        f"{cases or 'All eligible cases were taken'}. Controls were drawn at random{within}, "
        f"{rules.ratio} for each case{largest}. The seed was {rules.seed}."
    )


def select(
    bank: pd.DataFrame,
    fields: Sequence[Field],
    rules: Rules,
    barred: Mapping[str, pd.Series] | None = None,
) -> Drawn:
    """`bank` has a row for each specimen, with `participant`, `outcome` and the fields.

    Of a participant's rows that pass, the first is taken. `barred` gives rows that may not be
    used, by reason; these are counted before the filters.
    """
    bandings = strata.parse(rules.match, fields)
    eligible, flow = _eligible(bank, fields, rules, barred or {})
    order = np.random.default_rng(rules.seed).permutation(len(eligible))
    shuffled = eligible.sort_values("participant").iloc[order]
    is_case = shuffled["outcome"].isin(rules.case_groups)
    cases = shuffled[is_case].groupby("outcome").head(rules.cases or len(shuffled))
    controls, matching, short = _matched(cases, shuffled[~is_case], bandings, rules)
    if controls.empty:
        raise Refusal(
            "No eligible control shares a stratum with a case. Match on fewer fields, or in "
            "wider bands.",
            field="match",
        )
    rows = pd.concat([cases, controls]).sort_index()
    selected = _by_group(rows, rules).tolist()
    sizes = dict(zip(rules.case_groups, selected, strict=False))
    notes = [
        f"{group} has only {size:,} eligible, of the {rules.cases:,} asked for."
        for group, size in sizes.items()
        if rules.cases and size < rules.cases
    ]
    shortfall = ""
    if short.any():
        shortfall = f", {short.sum():,} fewer than the {short.sum() + len(controls):,} wanted"
        if bandings:
            notes.append(
                f"Controls fall short in {np.count_nonzero(short):,} of {len(short):,} strata, "
                "as the matching table shows. No other control was taken in their place."
            )
    split = f" ({listed(f'{n:,} {group}' for group, n in sizes.items())})" * (len(sizes) > 1)
    report = Report(
        title="Selection",
        answer=f"The set has {display.counted(len(cases), 'case')}{split} and "
        f"{display.counted(len(controls), 'control')}{shortfall}.",
        notes=notes,
        summary={"cases": len(cases), "controls": len(controls), "short": int(short.sum())},
        tables=[
            Table(
                title="Participants, from the bank to the set",
                note="Someone who fails several rules is counted under the first.",
                columns=[Column(title="Step"), *counts(*rules.groups)],
                rows=[*flow, ["Selected", *selected]],
            ),
            matching,
        ],
        methods=_methods(rules, bandings),
    )
    return Drawn(rows, report)
