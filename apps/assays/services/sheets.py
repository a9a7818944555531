"""An upload's sample sheet, checked against the lab's own codes."""

from dataclasses import asdict
from typing import Any

from django.core.files.base import File

from apps.assays.review import RETIRED, retired_codes, shipped_codes
from apps.assays.schemas import SheetRow
from apps.core.inputs.schema import describe, validate
from apps.core.inputs.sheets import Rows, read_rows
from apps.randomization.models import Round
from apps.studies.models import Lab
from biomarker_science.matching import SAMPLE, Matcher, SheetLine, Target
from biomarker_science.refusal import Problem, Refusal


def _line(row: SheetRow, matcher: Matcher, groups: dict[str, str], retired: set[str]) -> SheetLine:
    if row.multiplex and row.multiplex.casefold() not in groups:
        known = ", ".join(groups.values()) or "none; leave this empty"
        raise Refusal(f"The assay's multiplexes are: {known}.", field="multiplex")
    if row.code and row.role not in ("", SAMPLE):
        raise Refusal("A row with a code is a sample. Empty the code or the role.", field="role")
    if row.tube and row.code and row.tube.upper() not in matcher.words:
        ways = ", ".join(f"{tube} or {kind}" for tube, kind in matcher.tubes.items())
        raise Refusal(f"This should be one of: {ways}.", field="tube")
    try:
        texts = [row.code, f"{row.code} {matcher.words.get(row.tube.upper(), '')}"]
        named = matcher.target(*texts) if row.code else Target("", "")
    except Refusal as refusal:
        raise Refusal(str(refusal), field="code") from None
    if named.code in retired:
        raise Refusal(RETIRED.format(named.code), field="code")
    if row.tube and row.code and matcher.words[row.tube.upper()] != named.tube:
        raise Refusal("This differs from the suffix on the code.", field="tube")
    return SheetLine(row.sample, *named, groups.get(row.multiplex.casefold(), ""), row.role)


def checked(rows: Rows, round: Round, lab: Lab) -> list[dict[str, Any]]:
    matcher = Matcher(shipped_codes(round, lab), round.tube_types)
    groups = {name.casefold(): name for name in round.method.groups(round.assay_version.rules)}
    lines, problems, retired = [], list(rows.problems), retired_codes(round, lab)
    for at, values in rows.values.items():
        try:
            lines.append(_line(validate(SheetRow, values), matcher, groups, retired))
        except Refusal as refusal:
            problems += [Problem(p.message, at, p.field, p.value) for p in refusal.problems]
    if problems:
        raise Refusal(problems, source=rows.source)
    return [asdict(line) for line in lines]


def from_file(file: File, round: Round, lab: Lab) -> list[dict[str, Any]]:
    # A lab's own sheet has wells, dates and remarks too, and none of them matters here.
    return checked(read_rows(describe(SheetRow), file, needs=["sample"], ignore=None), round, lab)
