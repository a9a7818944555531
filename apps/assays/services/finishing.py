"""What a code's history adds to its calls: rejected runs, repeats, and what the lab entered."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from apps.assays import measurements, selectors
from apps.assays.measurements import Use
from apps.assays.models import Entry, Result, Run
from apps.assays.services import peers
from apps.core.bulk import among, frame, text
from apps.randomization.models import Round
from apps.studies.models import Lab

NO_READING = "No reading yet"
FAILED_TWICE = "Failed again on a repeat"
Readings = dict[tuple[str, str], Use]


def finish(round: Round, lab: Lab, called: pd.DataFrame, aliquots: Collection[Any]) -> pd.DataFrame:
    """`called`, which may be empty, as it is to be stored for `aliquots`. Writes nothing."""
    score = round.method.score
    lost = _held_back(round, lab, aliquots)
    held = {sample for sample, _ in lost}
    entered = _entered(round, aliquots)
    table = called.reset_index(drop=True) if len(called) else _rows(round, sample=[])
    if others := held | set(entered["sample"]):
        waiting = sorted(others - set(table["sample"].unique()))
        owed = round.method.outcomes
        blank = {"sample": np.repeat(waiting, len(owed)), "analyte": owed * len(waiting)}
        more = [
            _rows(round, **blank, status=Result.INCOMPLETE, reason=NO_READING),
            _rows(round, **{str(name): column.to_numpy() for name, column in entered.items()}),
        ]
        table = pd.concat([part for part in (table, *more) if len(part)], ignore_index=True)
    scores = table[["sample", "status"]][table["analyte"] == score]

    if held:
        # Two people stay two people, whatever the rejected run would have added.
        is_lost = pd.MultiIndex.from_frame(table[["sample", "analyte"]]).isin(lost)
        at = table.index[is_lost & (table["status"] != Result.MISMATCH)]
        table.loc[at, ["status", "reason"]] = Result.INCOMPLETE, Result.RUN_REJECTED
        table.loc[at, "value"], table.loc[at, "positive"] = np.nan, None
    failed = set(scores.loc[scores["status"] == Result.FAILED, "sample"])
    failed -= {sample for sample, analyte in lost if analyte == score}
    if twice := _failed_twice(round, lab, failed):
        at = scores.index[scores["sample"].isin(twice)]
        table.loc[at, ["status", "reason"]] = Result.QNS, FAILED_TWICE
    for flag in sorted(set(entered["sample_flag"]) - {""}) if len(entered) else ():
        flagged = entered.loc[entered["sample_flag"] == flag, "sample"]
        at = scores.index[scores["sample"].isin(flagged)]
        table.loc[at, "flags"] = (table.loc[at, "flags"] + f"; {flag}").str.removeprefix("; ")
    return table


def _rows(round: Round, **given: Any) -> pd.DataFrame:
    """Rows as a kind's `call` gives them, with no call."""
    words = dict.fromkeys(["sample", "analyte", "qualifier", "status", "reason", "flags"], "")
    blank = words | dict.fromkeys(["value", *round.method.details], np.nan)
    table = pd.DataFrame({name: given.get(name, value) for name, value in blank.items()})
    return table.assign(positive=pd.array([None] * len(table), dtype="boolean"))


def _entered(round: Round, aliquots: Collection[Any]) -> pd.DataFrame:
    rows = Entry.objects.filter(aliquot__in=among(aliquots)).order_by("pk")
    entered = frame(rows, sample=text("aliquot"), analyte="analyte", value="value")
    if entered.empty:
        return entered
    latest = entered.drop_duplicates(["sample", "analyte"], keep="last")
    return round.method.grade_extras(latest, round.assay_version.rules)


def _held_back(round: Round, lab: Lab, aliquots: Collection[Any]) -> set[tuple[str, str]]:
    """Results, by code and analyte, that need a rejected reading which no run in use makes good."""
    if not round.runs.filter(lab=lab, state=Run.State.REJECTED).exists():
        return set()
    lost = measurements.in_force(measurements.uses_of(aliquots, Run.State.REJECTED))
    kept = measurements.in_force(measurements.uses_of({sample for sample, _, _ in lost}))
    method = round.method
    return {
        (sample, analyte if method.stands_alone else method.score)
        for sample, _, analyte in lost.keys() - kept.keys()
    }


def _attempts(uses: list[Use]) -> list[Readings]:
    """A code's readings after each run, had the run's own been preferred to earlier ones.

    An attempt counts once everything has been run: half a panel fails through no fault of the
    sample's. Injecting twice within one run is no repeat.
    """
    runs: dict[str, list[Use]] = defaultdict(list)
    for use in uses:
        runs[use.run].append(use)
    states: list[Readings] = [{}]
    for own in runs.values():
        declined = {(use.tube, analyte): use for use in own for analyte in use.declined}
        chosen = {(use.tube, analyte): use for use in own for analyte in use.analytes}
        states.append(states[-1] | declined | chosen)
    return [state for state in states if len(state) == len(states[-1])]


def _failed_twice(round: Round, lab: Lab, failed: set[str]) -> set[str]:
    method = round.method
    history: dict[str, list[Use]] = defaultdict(list)
    for use in measurements.uses_of(failed) if failed else ():
        # A run of other analytes is no attempt at a score that stands alone.
        if not method.stands_alone or method.score in (*use.analytes, *use.declined):
            history[use.sample].append(use)
    replayed = {
        (f"{sample} {number}", tube, analyte): use
        for sample, uses in history.items()
        if len(attempts := _attempts(uses)) > 1
        for number, attempt in enumerate(attempts)
        for (tube, analyte), use in attempt.items()
    }
    if not replayed:
        return set()
    stated = selectors.lab_settings(round, lab)
    tables = measurements.tables_of(replayed, replayed.values())
    again = peers.apply(round, lab, method.call(*tables, round.assay_version.rules, stated))
    failures = again[(again["analyte"] == method.score) & (again["status"] == Result.FAILED)]
    times = pd.Series([name.partition(" ")[0] for name in failures["sample"]]).value_counts()
    return set(times.index[times > 1])
