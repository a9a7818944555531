"""The design check of a wave, a round or a selection. It reads only the clinic's records."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from apps.core.bulk import among
from apps.randomization.models import Round
from apps.specimens import facts
from apps.specimens.models import Specimen, Visit
from apps.studies.models import OutcomeGroup, Study
from biomarker_science.design.comparability import CASES, compare
from biomarker_science.design.fields import Field
from biomarker_science.report import Report, display

# Not stage, grade or cytology, which are the outcome by another name.
COMPARED = {
    *("collected_at", "hours_to_freezing", "storage_celsius", "freeze_thaws"),
    *("site", "age", "sex"),
}


def of_rows(
    study: Study, rows: pd.DataFrame, own: Sequence[Field], notes: Sequence[str] = ()
) -> Report:
    """`rows` are of `facts.table`, with the `case_group` that `compare` asks for."""
    fields = [*(field for field in facts.BUILT_IN if field.name in COMPARED), *own]
    return compare(rows, fields, [*(["These data are simulated."] * study.simulated), *notes])


def design_check(study: Study, visit_ids: Iterable[Any], specimen_ids: Iterable[Any]) -> Report:
    """Whether the cases and controls among these visits differ. Each specimen type is apart."""
    visits = Visit.objects.filter(pk__in=among(visit_ids))
    rows, own = facts.table(study, visits, Specimen.objects.filter(pk__in=among(specimen_ids)))
    kind, notes = rows["outcome_kind"], []
    is_case = kind == OutcomeGroup.Kind.CASE
    rows["case_group"] = pd.Series(CASES, rows.index).where(is_case)
    left_out = {
        "consent was withdrawn": rows["withdrawn_on"].notna(),
        "the outcome is pending": kind.isna(),
        "the outcome counts as neither case nor control": kind == OutcomeGroup.Kind.OTHER,
    }
    kept = pd.Series(True, rows.index)
    for reason, applies in left_out.items():
        if count := rows["visit_id"][kept & applies].nunique():
            notes.append(f"{display.counted(count, 'visit')} left out: {reason}.")
        kept &= ~applies
    return of_rows(study, rows[kept], own, notes)


def of_round(round: Round) -> Report:
    included = list(round.inclusions.values_list("visit", "specimen"))
    return design_check(round.study, (row[0] for row in included), (row[1] for row in included))
