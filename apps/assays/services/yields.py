"""The urine DNA that a lab measured for each code."""

from apps.assays.models import Entry
from apps.assays.review import RETIRED, retired_codes, shipped_codes
from apps.assays.schemas import YieldRow, Yields, YieldsReply
from apps.assays.services import calls
from apps.assays.services.uploads import own_labs, require_bench
from apps.core import audit
from apps.core.bulk import copy_rows
from apps.core.inputs.schema import describe, validate
from apps.core.inputs.sheets import Rows, read_rows
from apps.randomization.models import Round
from apps.randomization.services.rounds import changing
from apps.studies import selectors as design
from apps.studies.access import service
from apps.studies.models import Lab, Member
from apps.studies.roles import Permission
from biomarker_science.matching import Matcher
from biomarker_science.msa.settings import BLOOD, DNA, URINE
from biomarker_science.refusal import Problem, Refusal


def require_dna(round: Round, by: Member) -> None:
    require_bench(round, by)
    if DNA not in round.method.extras:
        raise Refusal("This round's assay records no urine DNA.")


def in_force(round: Round, lab: Lab) -> dict[str, float]:
    """By code."""
    entries = Entry.objects.filter(aliquot__round=round, aliquot__lab=lab, analyte=DNA)
    return dict(entries.order_by("pk").values_list("aliquot__code", "value"))


def _given(data: Yields) -> Rows:
    if data.file and any(row.urine_dna_ng is not None for row in data.rows):
        raise Refusal("Type the yields or choose a file, but not both at once.")
    if data.file:
        return read_rows(describe(YieldRow), data.file, needs=["code", DNA], ignore=None)
    return Rows({at: row.model_dump() for at, row in enumerate(data.rows, 1)})


def _code(written: str, matcher: Matcher, retired: set[str]) -> str:
    try:
        code = matcher.target(written).code
    except Refusal as refusal:
        raise Refusal(str(refusal), field="code") from None
    if code in retired:
        raise Refusal(RETIRED.format(code), field="code")
    if written.upper().endswith(f"{code}-{BLOOD}"):
        raise Refusal("This is the blood tube. Give only the urine's DNA.", field="code")
    return code


def _checked(rows: Rows, codes: dict[str, str], retired: set[str]) -> dict[str, float]:
    """A row with no yield is passed over, so that the template can be filled in bit by bit."""
    matcher, problems = Matcher(codes, {URINE: "urine"}), list(rows.problems)
    found: dict[str, tuple[int, float]] = {}
    for at, values in rows.values.items():
        if values.get(DNA) is None:
            continue
        try:
            row = validate(YieldRow, values)
            code = _code(row.code, matcher, retired)
            if code in found:
                raise Refusal(f"{code} is in row {found[code][0]} too. Keep one.", field="code")
            found[code] = at, values[DNA]
        except Refusal as refusal:
            problems += [Problem(p.message, at, p.field, p.value) for p in refusal.problems]
    if problems:
        raise Refusal(problems, source=rows.source)
    if not found:
        raise Refusal("No row has a yield.", source=rows.source)
    return {code: float(value) for code, (_, value) in found.items()}


@service(Permission.UPLOAD)
def enter_yields(round: Round, data: Yields, *, by: Member) -> YieldsReply:
    """All or nothing. A new value takes an earlier one's place, and both stay on record."""
    require_dna(round, by)
    lab, rows = design.by_name(own_labs(round, by), data.lab, "lab"), _given(data)
    with changing(round):
        codes = shipped_codes(round, lab)
        given, old = _checked(rows, codes, retired_codes(round, lab)), in_force(round, lab)
        if new := {code: value for code, value in given.items() if old.get(code) != value}:
            aliquots = [codes[code] for code in new]
            values = {"analyte": [DNA] * len(new), "value": list(new.values())}
            copy_rows(Entry, {"aliquot_id": aliquots, **values})
            calls.request(round, lab, aliquots)
            before = {code: old[code] for code in new if code in old}
            audit.record("dna.entered", lab, by=by, old=before, new=new, sealed_by=round.pk)
    return YieldsReply(saved=len(new), unchanged=len(given) - len(new))
