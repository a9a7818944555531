"""The urine DNA that a lab measured for each code."""

from dataclasses import replace

from apps.assays.schemas import YieldRow, Yields, YieldsReply
from apps.assays.services import entries
from apps.assays.services.uploads import own_labs, require_bench
from apps.core import audit
from apps.core.inputs.schema import describe
from apps.core.inputs.sheets import Rows, read_rows
from apps.randomization.models import Round
from apps.randomization.services.rounds import changing
from apps.studies import selectors as design
from apps.studies.access import service
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.msa.settings import BLOOD, DNA
from biomarker_science.refusal import Refusal


def require_dna(round: Round, by: Member) -> None:
    require_bench(round, by)
    if DNA not in round.method.extras:
        raise Refusal("This round's assay records no urine DNA.")


def _given(data: Yields, enough_ng: float) -> Rows:
    if data.file and any(row.urine_dna_ng is not None for row in data.rows):
        raise Refusal("Type the yields or choose a file, but not both at once.")
    if data.file:
        code, amount = describe(YieldRow)
        amount = replace(amount, hints={**amount.hints, "zero_under": enough_ng})
        return read_rows([code, amount], data.file, needs=["code", DNA], ignore=None)
    return Rows({at: row.model_dump() for at, row in enumerate(data.rows, 1)})


def _no_blood(row: YieldRow, code: str) -> None:
    if row.code.upper().endswith(f"{code}-{BLOOD}"):
        raise Refusal("This is the blood tube. Give only the urine's DNA.", field="code")


@service(Permission.UPLOAD)
def enter_yields(round: Round, data: Yields, *, by: Member) -> YieldsReply:
    """All or nothing. A new value takes an earlier one's place, and both stay on record."""
    require_dna(round, by)
    lab = design.by_name(own_labs(round, by), data.lab, "lab")
    rows = _given(data, round.method.rules.min_dna_ng)
    with changing(round):
        if not (given := entries.checked(round, lab, rows, YieldRow, [DNA], _no_blood)):
            raise Refusal("No row has a yield.", source=rows.source)
        old, new = (
            {code: value for (code, _), value in values.items()}
            for values in entries.save(round, lab, given)
        )
        if new:
            audit.record("dna.entered", lab, by=by, old=old, new=new, sealed_by=round.pk)
    return YieldsReply(saved=len(new), unchanged=len(given) - len(new))
