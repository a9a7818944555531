"""An examined table becomes a study, whole or not at all."""

from dataclasses import replace
from typing import Any

import pandas as pd
from django.db import transaction

from apps.analyses.quick import bench
from apps.analyses.quick.examining import Examined
from apps.analyses.quick.markers import SPECIMEN
from apps.analyses.quick.records import OF_SPECIMEN, Records
from apps.analyses.services import queue_report
from apps.assays.models import Assignment, Result
from apps.core import audit, files
from apps.core.bulk import LONG, refresh_statistics
from apps.core.inputs.sheets import Rows
from apps.core.models import User
from apps.randomization.models import Aliquot, Inclusion, Round, Tube
from apps.randomization.schemas import NewRound
from apps.randomization.services.rounds import open_round
from apps.specimens import tables as clinic
from apps.studies import tables as design
from apps.studies.models import Member
from apps.studies.registers import Register
from apps.studies.registers.saving import save
from apps.studies.schemas import NewAssay, StudyInput
from apps.studies.services import setup
from biomarker_science.refusal import Refusal

COHORT, ASSAY, ROUND = "Table", "Markers", "Table"
GROUP_KINDS = {"case": "case", "control": "control", "neither": "other"}


def _add(register: Register, rows: list[dict[str, Any]], by: Member) -> None:
    save(register, Rows(dict(enumerate(rows, 1))), by=by, update=False)


def _set_up(found: Examined, records: Records, by: Member) -> None:
    mapping = found.mapping
    _add(design.SITES, [{"name": name} for name in records.participants["site"].unique()], by)
    _add(design.LABS, [{"name": name} for name in records.rows["lab"].unique()], by)
    groups = [
        {"name": name, "kind": kind}
        for side, kind in GROUP_KINDS.items()
        for name in getattr(mapping, side)
    ]
    _add(design.GROUPS, groups, by)
    _add(design.COHORTS, [{"name": COHORT, "design": mapping.design}], by)
    _add(design.FIELDS, [field.model_dump() for field in records.fields], by)


def _enrol(records: Records, by: Member) -> pd.DataFrame:
    """The IDs of each visit and of its specimen, by the visit's line."""

    def add(register: Register, table: pd.DataFrame) -> list[Any]:
        rows = Rows(dict(zip(table.index.tolist(), table.to_dict("records"), strict=True)))
        try:
            return save(register, rows, by=by, update=False).ids
        except Refusal as refusal:
            headers = records.headers
            raise Refusal(
                replace(p, field=headers.get(p.field or "", p.field)) for p in refusal.problems
            ) from None

    visits = records.visits
    handling = [name for name in OF_SPECIMEN if name in visits]
    specimens = visits[["participant", "visit", *handling]].assign(
        barcode=[f"Row {line}" for line in visits.index], type=SPECIMEN
    )
    add(clinic.PARTICIPANTS, records.participants)
    ids = {
        "visit": add(clinic.VISITS, visits.drop(columns=handling)),
        "specimen": add(clinic.SPECIMENS, specimens),
    }
    return pd.DataFrame(ids, index=visits.index)


@transaction.atomic
def take_in(found: Examined, *, by: User) -> Round:
    """Make the study with its records, codes and results, and queue its report."""
    setup.require_founder(by)
    if found.errors or found.questions:
        raise Refusal([*found.questions, *found.errors], source=found.table.name)
    mapping, records, results, counts = found.mapping, found.records, found.results, found.counts
    assert records
    assert results
    assert counts
    name = found.table.name
    described = StudyInput(
        name=mapping.name, source=mapping.source, description=f"Finished data from {name}."
    )
    member = setup.create_study(described, by=by)
    _set_up(found, records, member)
    ids = _enrol(records, member)
    assay = setup.create_assay(member.study, NewAssay(name=ASSAY, kind="general"), by=member)
    setup.revise_assay(assay, results.settings, by=member)
    new = NewRound(name=ROUND, assay=ASSAY, cohort=COHORT, open=True)
    round = open_round(member.study, new, by=member)
    file = files.store(found.content)
    codes = bench.mint(round, records.rows, ids)
    bench.store_results(round, results, codes, file, name, by=member)
    if max(len(records.rows), len(results.wells) / 100) >= LONG:
        refresh_statistics(Inclusion, Aliquot, Tube, Assignment, Result)
    made = {"file": {file.pk: name}, "mapping": mapping.model_dump(), "notes": found.notes}
    audit.record("table.imported", round, by=member, new=made | counts.model_dump())
    queue_report(round, member)
    return round
