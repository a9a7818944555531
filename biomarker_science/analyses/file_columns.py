"""Types for a file's columns that no setting names, but that an analysis may find by itself."""

from contextlib import suppress
from itertools import chain

import pandas as pd

from biomarker_science.analyses import handling
from biomarker_science.analyses.features import HANDLING, LABELS
from biomarker_science.analyses.settings import OutcomeSettings, Settings
from biomarker_science.formats.table import Table, normalize
from biomarker_science.refusal import Refusal


def with_found_types(frame: pd.DataFrame, table: Table, settings: Settings) -> pd.DataFrame:
    """Fields to audit and possible features become numbers or dates, if every cell is one."""
    if not isinstance(settings, OutcomeSettings):
        return frame
    given = settings.model_dump()
    asked = [*given.get("fields", ()), *given.get("colour", ())]
    fields = set(map(normalize, chain(HANDLING, *handling.AGE.values(), asked)))
    named = [settings.outcome, settings.participant, settings.site, *given.get("categories", ())]
    as_written = set(map(normalize, filter(None, [*LABELS, *named])))
    typed = {}
    for column in table.columns:
        if column in as_written or not (column in fields or given.get("features") == []):
            continue
        for read in (table.numbers, table.datetimes) if column in fields else (table.numbers,):
            with suppress(Refusal):
                typed[column] = read(column)
                break
    if not typed:
        return frame
    return pd.concat([frame.drop(columns=list(typed)), pd.DataFrame(typed)], axis=1)[frame.columns]
