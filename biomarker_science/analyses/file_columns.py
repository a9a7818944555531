"""Types for a file's markers, and for the columns that an analysis may find by itself."""

from contextlib import suppress
from itertools import chain

import pandas as pd

from biomarker_science.analyses import handling
from biomarker_science.analyses.features import HANDLING, LABELS
from biomarker_science.analyses.settings import OutcomeSettings, Settings
from biomarker_science.formats.numbers import AMBIGUOUS, ODD_SIGN
from biomarker_science.formats.table import Table, normalize
from biomarker_science.refusal import Refusal


def _as_marker(frame: pd.DataFrame, table: Table, column: str) -> dict[str, pd.Series]:
    """The sign of a cell such as <5 goes to the marker's qualifier column, as in the portal."""
    with suppress(Refusal):
        return {column: table.numbers(column)}
    values, signs = table.bounded(column)
    qualifier = normalize(f"{column}_qualifier")
    signs = signs.replace({"<=": "≤", ">=": "≥"})
    return {column: values, qualifier: signs.where(signs != "", frame.get(qualifier, ""))}


def _found(
    frame: pd.DataFrame, table: Table, settings: OutcomeSettings, markers: list[str]
) -> dict[str, pd.Series]:
    given = settings.model_dump()
    asked = [*given.get("fields", ()), *given.get("colour", ())]
    fields = set(map(normalize, chain(HANDLING, *handling.AGE.values(), asked)))
    named = [settings.outcome, settings.participant, settings.site, *given.get("categories", ())]
    passed = {*map(normalize, filter(None, [*LABELS, *named])), *markers}
    tests = set(map(normalize, given.get("existing", ())))
    typed = {}
    for column in (column for column in table.columns if column not in passed):
        if column in fields:
            for read in (table.numbers, table.datetimes):
                with suppress(Refusal):
                    typed[column] = read(column)
                    break
        elif (given.get("features") == [] or column in tests) and column not in typed:
            try:
                typed |= _as_marker(frame, table, column)
            except Refusal as refusal:
                # A column of numbers that only lacks certainty must not pass for text.
                if all(problem.message in (AMBIGUOUS, ODD_SIGN) for problem in refusal.problems):
                    raise
    return typed


def with_found_types(
    frame: pd.DataFrame, table: Table, settings: Settings, markers: list[str]
) -> pd.DataFrame:
    """`markers` must be numbers. Fields to audit and possible features are typed if they can be."""
    typed = _found(frame, table, settings, markers) if isinstance(settings, OutcomeSettings) else {}
    for marker in markers:
        typed |= _as_marker(frame, table, marker)
    if not typed:
        return frame
    rest = frame.drop(columns=list(typed), errors="ignore")
    return pd.concat([rest, pd.DataFrame(typed)], axis=1)[list(dict.fromkeys([*frame, *typed]))]
