"""Values that a lab types or imports for its codes, beside its runs."""

from collections.abc import Callable, Collection
from typing import Any

from pydantic import BaseModel

from apps.assays.models import Entry
from apps.assays.review import RETIRED, retired_codes, shipped_codes
from apps.assays.services import calls
from apps.core.bulk import copy_rows
from apps.core.inputs.schema import validate
from apps.core.inputs.sheets import Rows
from apps.randomization.models import Round
from apps.studies.models import Lab
from biomarker_science.matching import Matcher
from biomarker_science.refusal import Problem, Refusal

# By code and analyte.
Values = dict[tuple[str, str], float]


def _code(written: str, matcher: Matcher, retired: set[str]) -> str:
    try:
        code = matcher.target(written).code
    except Refusal as refusal:
        raise Refusal(str(refusal), field="code") from None
    if code in retired:
        raise Refusal(RETIRED.format(code), field="code")
    return code


def checked(
    round: Round,
    lab: Lab,
    rows: Rows,
    schema: type[BaseModel],
    names: Collection[str],
    check: Callable[[Any, str], None] = lambda row, code: None,
) -> Values:
    """A row with no value is passed over, so that the template can be filled in bit by bit."""
    matcher, retired = Matcher(shipped_codes(round, lab), {"": ""}), retired_codes(round, lab)
    problems, row_of, found = list(rows.problems), dict[str, int](), Values()
    for at, values in rows.values.items():
        if not (given := [name for name in names if values.get(name) is not None]):
            continue
        try:
            row: Any = validate(schema, values)
            code = _code(row.code, matcher, retired)
            check(row, code)
            if row_of.setdefault(code, at) != at:
                raise Refusal(f"{code} is in row {row_of[code]} too. Keep one.", field="code")
            found |= {(code, name): float(getattr(row, name)) for name in given}
        except Refusal as refusal:
            problems += [Problem(p.message, at, p.field, p.value) for p in refusal.problems]
    if problems:
        raise Refusal(problems, source=rows.source)
    return found


def save(round: Round, lab: Lab, given: Values) -> tuple[Values, Values]:
    """Gives the values that were replaced, and the new ones. The caller holds the round."""
    entries = Entry.objects.filter(aliquot__round=round, aliquot__lab=lab).order_by("pk")
    old = {(c, a): v for c, a, v in entries.values_list("aliquot__code", "analyte", "value")}
    if new := {key: value for key, value in given.items() if old.get(key) != value}:
        codes = shipped_codes(round, lab)
        aliquots = [codes[code] for code, _ in new]
        values = {"analyte": [name for _, name in new], "value": list(new.values())}
        copy_rows(Entry, {"aliquot_id": aliquots, **values})
        calls.request(round, lab, dict.fromkeys(aliquots))
    return {key: old[key] for key in new if key in old}, new
