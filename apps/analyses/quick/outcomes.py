"""The values of the outcome column, and what each counts as."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from apps.analyses.quick.schemas import SIDES, Mapping, OutcomeValue
from apps.studies.tables import PENDING
from biomarker_science.analyses import columns
from biomarker_science.formats.table import Table
from biomarker_science.refusal import Problem, Refusal
from biomarker_science.report.measures import listed

MOST_OUTCOMES, LONGEST_NAME = 30, 100


@dataclass(frozen=True)
class Outcomes:
    """`of_row` is None where the outcome is pending."""

    values: list[OutcomeValue]
    of_row: pd.Series

    def counting_as(self, side: str | None) -> list[str]:
        return [found.value for found in self.values if found.counts_as == side]

    def questions(self) -> Iterator[Problem]:
        undecided = [f'"{value}"' for value in self.counting_as(None)]
        if not self.counting_as("case"):
            among = f" The file has {listed(undecided)}." if undecided else ""
            yield Problem(f"Which outcome is the case?{among}", field="case")
        elif undecided:
            message = f"Case, control or neither: what about {listed(undecided)}?"
            yield Problem(message, field="control")
        elif not self.counting_as("control"):
            yield Problem("Which outcome is the control? One at least is needed.", field="control")


def read(table: Table, mapping: Mapping) -> Outcomes:
    assert mapping.outcome
    group = columns.groups(pd.Series(table.text(mapping.outcome).to_pylist(), table.lines))
    rows = group[group != ""].value_counts().sort_index()
    if len(rows) > MOST_OUTCOMES:
        message = (
            f"An outcome has {MOST_OUTCOMES} different values at most, and this column has "
            f"{len(rows):,}. Choose another, or put its values into groups."
        )
        raise Refusal(message, field=mapping.outcome)
    if long := group.index[group.str.len() > LONGEST_NAME].tolist():
        message = f"An outcome has {LONGEST_NAME} characters at most. Shorten this."
        raise Refusal(Problem(message, line, mapping.outcome) for line in long)
    known = {columns.key(str(value)): str(value) for value in rows.index}
    sides: dict[str, str] = {}
    for side in SIDES:
        for value in filter(None, getattr(mapping, side)):
            if (key := columns.key(value)) not in known:
                message = f"No row has this outcome. The file has {listed(known.values())}."
                raise Refusal([Problem(message, field=side, value=value)])
            if (first := sides.setdefault(key, side)) != side:
                message = f"This outcome is given as {first} too. Choose one."
                raise Refusal([Problem(message, field=side, value=value)])
    sides = dict.fromkeys((columns.placeholders(known) | {PENDING}) & {*known}, PENDING) | sides
    left = known.keys() - sides.keys()
    if len(left) == 1 and "case" in sides.values() and "control" not in sides.values():
        sides[left.pop()] = "control"
    values = [
        OutcomeValue(value=value, rows=rows[value], counts_as=sides.get(key))
        for key, value in known.items()
    ]
    pending = ["", *(found.value for found in values if found.counts_as == PENDING)]
    return Outcomes(values, group.astype(object).where(~group.isin(pending), None))
