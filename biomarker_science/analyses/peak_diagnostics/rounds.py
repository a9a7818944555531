"""A training round and a validation round in one table, and the participants of each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from biomarker_science.analyses import cohort, columns
from biomarker_science.analyses.cohort import Cohort
from biomarker_science.analyses.dataset import TRACE, Dataset
from biomarker_science.analyses.settings import OutcomeSettings
from biomarker_science.analyses.settings.peak_diagnostics import ROUND, TRAINING
from biomarker_science.analyses.verdict.people import at_index_visit
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import left_out_note, listed
from biomarker_science.traces import Trace

VALIDATION = "validation"


@dataclass(frozen=True)
class _Both(Sequence[Trace]):
    """Two rounds' traces as one sequence, without loading any."""

    first: Sequence[Trace]
    second: Sequence[Trace]

    def __len__(self) -> int:
        return len(self.first) + len(self.second)

    def __getitem__(self, number: Any) -> Any:
        beyond = number - len(self.first)
        return self.first[number] if beyond < 0 else self.second[beyond]


def stacked(training: Dataset, validation: Dataset) -> Dataset:
    """Both must have their features from one fitted step, if from any."""
    if ROUND in training.table or ROUND in validation.table:
        raise Refusal(f'The study has a field named "{ROUND}", which this analysis needs itself.')
    later, traced = validation.table, None
    if training.traced and validation.traced:
        later = later.assign(**{TRACE: later[TRACE] + len(training.traced.traces)})
        traces = _Both(training.traced.traces, validation.traced.traces)
        traced = replace(training.traced, traces=traces)
    table = pd.concat([training.table, later], ignore_index=True)
    names = np.repeat([TRAINING, VALIDATION], [len(training.table), len(later)])
    parts = {TRAINING: training, VALIDATION: validation}
    return replace(
        validation,
        table=pd.concat([table, pd.Series(names, name=ROUND, dtype=object)], axis=1),
        notes=tuple(dict.fromkeys([*validation.notes, *training.notes])),
        excluded={
            f"{name} round, {why}": n
            for name, part in parts.items()
            for why, n in part.excluded.items()
        },
        traced=traced,
    )


def is_training(data: Dataset, column: str, training: str) -> pd.Series:
    column = columns.column(data, column, "round_column")
    names = columns.required(data, column, columns.groups(data.table[column]))
    found = names.map(columns.key) == columns.key(training)
    if names.nunique() != 2 or not found.any():
        raise Refusal(
            f'This takes two rounds, one of them named "{training}", and the table has '
            f"{listed(sorted(names.unique()))}.",
            field="training",
        )
    return found


def people(data: Dataset, rows: pd.Series, settings: OutcomeSettings, visit: str | None) -> Cohort:
    """The cases and controls among `rows`, each at one visit."""
    outcome = columns.column(data, settings.outcome, "outcome")
    outcomes = columns.groups(data.table[outcome])
    part = replace(data, table=data.table[rows], excluded={})
    person = pd.Series(np.arange(rows.sum()), part.table.index)
    if named := columns.participant_column(data, settings.participant):
        person[:] = columns.identities(part, named)
    kept = at_index_visit(part, person, visit)
    table = part.table[kept]
    own = outcomes[table.index]
    mixed = own.groupby(person[kept]).transform("nunique") > 1
    message = "This participant has another outcome in another row. Add a visit column."
    columns.refuse_cells(data, outcome, own[mixed], message)
    # A group of one round stays known in the other, which may have nobody in it.
    table = table.assign(**{outcome: own.astype(pd.CategoricalDtype(sorted(set(outcomes))))})
    excluded = Counter({"not at the index visit": int((~kept).sum())})
    return cohort.select(replace(part, table=table, excluded=+excluded), settings)


def left_out(found: Cohort, round: str) -> list[str]:
    return [
        f"{round.capitalize()} round: " * bool(round) + note
        for note in left_out_note(found.data.excluded)
    ]
