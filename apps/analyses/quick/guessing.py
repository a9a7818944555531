"""What each column is, where nobody has said. Headers and the look of cells decide; no guess
ever compares a marker with the outcome."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from apps.analyses.quick.markers import holds_results
from apps.analyses.quick.schemas import KEEP, LEAVE_OUT, LISTS, MARKER, ROLES, Mapping
from biomarker_science.formats.table import Table, normalize
from biomarker_science.refusal import Problem, Refusal
from biomarker_science.report.measures import listed

_PERSON = "participant|patient|subject|person|donor|pt"
_NUMBER = "id|no|nr|num|number|code"
SAMPLE_ID = f"(sample|specimen)({_NUMBER})?"
# Patterns for a normalized header, the surest first. Two columns that fit one equally are a tie.
HEADERS = {
    "participant": [
        f"({_PERSON})({_NUMBER})?|u?subjid|pid",
        "id|(study|record|case)id",
        SAMPLE_ID,
    ],
    "outcome": [
        "outcome",
        "(final)?diagnosis|dx|class|group|(disease|case)?status|disease|label|target|truth"
        "|case(control)?|cancer|condition|d",
    ],
    "visit": [f"visit(name|{_NUMBER})?|timepoint"],
    "site": [f"(site|cent(er|re)|hospital|clinic|institution)(name|{_NUMBER})?|(sample)?origin"],
    "lab": [f"lab(oratory)?(name|{_NUMBER})?"],
    "sex": ["sex", "gender"],
    "age": ["age(in)?(y|yrs|years)?", "ageat[a-z]+"],
    "stage": ["(tumou?r|cancer|figo|tnm)?stage"],
    "grade": ["(tumou?r)?grade"],
    "cytology": ["cytology"],
    "date": ["(visit)?date|dateofvisit"],
    "enrolled_on": ["enrolled(on)?|enroll?ment(date)?"],
    "collected_at": ["collected(at|on)?|(collection|sample|sampling|draw)(date|time)"],
    "frozen_at": ["frozen(at|on)?|freez(e|ing)(date|time)"],
    "storage_celsius": ["storage(celsius|temp|temperature)"],
    "freeze_thaws": ["freezethaws?(cycles|count)?"],
}
# A column of 1 and 2 does not say which is which, so it stays a plain field.
WORDS = {
    "sex": {"f", "m", "female", "male"},
    "cytology": {"neg", "pos", "negative", "positive", "atypical", "suspicious"},
}
_ANY_ROLE = "|".join(pattern for patterns in HEADERS.values() for pattern in patterns)
# Numbers that describe the sample and measure nothing in it.
NO_MARKER = re.compile(
    rf"{_ANY_ROLE}|t|time|(years?|months?|weeks?|days?)((to|before|since|from)[a-z]+)?|column\d+"
    rf"|(batch|plate|run|replicate|rep|cohort|row|index|barcode)({_NUMBER})?|bmi|weight|height"
)
IDENTIFYING = re.compile(
    f"({_PERSON}|first|last|full|sur|family|given)?name|dob|dateofbirth|birth(date|day)"
    "|mrn|ssn|nhsnumber|email|phone|address"
)
EXPECTED = [*ROLES, "id", "sample", "sample id", "patient id", "diagnosis", "class", "group"]


def _stated(table: Table, given: Mapping) -> dict[str, str]:
    uses: dict[str, str] = {}
    problems = []
    for use in (*ROLES, *LISTS):
        named = getattr(given, use)
        for name in filter(None, named if use in LISTS else [named]):
            if name not in table:
                message = f"The file has no such column. It has {listed(table.headers)}."
                problems.append(Problem(message, field=use, value=name))
            elif (first := uses.setdefault(table.header(name), use)) != use:
                message = f"This column is given as {first} too. Choose one use."
                problems.append(Problem(message, field=use, value=name))
    if problems:
        raise Refusal(problems)
    return uses


def _fitting(table: Table, role: str, free: list[str]) -> list[str]:
    for pattern in HEADERS[role]:
        if found := [header for header in free if re.fullmatch(pattern, normalize(header))]:
            if role in WORDS:
                return [h for h in found if WORDS[role] & {*map(str.lower, _texts(table, h))}]
            return found
    return []


def _texts(table: Table, header: str) -> list[str]:
    return table.cells(header).distinct[0]


def uses_of(table: Table, given: Mapping) -> dict[str, str]:
    """Every column's use, in the file's order."""
    uses = _stated(table, given)
    plain = [header for header in table.headers if NO_MARKER.fullmatch(normalize(header))]
    for role in ROLES:
        if getattr(given, role) is None:
            found = _fitting(table, role, [header for header in plain if header not in uses])
            if len(found) == 1 and _texts(table, found[0]):
                uses[found[0]] = role
    for header in table.headers:
        if header in uses:
            continue
        if IDENTIFYING.fullmatch(normalize(header)) or not len(table.cells(header)):
            uses[header] = LEAVE_OUT
        elif given.marker and normalize(given.marker) == normalize(header):
            uses[header] = MARKER
        elif given.markers or header in plain or not holds_results(table, header):
            uses[header] = KEEP
        else:
            uses[header] = MARKER
    return {header: uses[header] for header in table.headers}


def completed(table: Table, given: Mapping, uses: dict[str, str]) -> Mapping:
    """`given` with each column under its use. A participant column that is in doubt stays None."""
    lists = {name: [header for header, use in uses.items() if use == name] for name in LISTS}
    roles: dict[str, str | None] = dict.fromkeys(ROLES, "")
    roles["participant"] = None if given.participant is None else ""
    roles |= {use: header for header, use in uses.items() if use in ROLES}
    marker = table.header(given.marker) if given.marker and given.marker in table else given.marker
    if not marker and len(lists[MARKER]) == 1:
        [marker] = lists[MARKER]
    name = given.name or PurePath(table.name).stem.replace("_", " ").strip()[:100] or "Table"
    known = {field: getattr(given, field) for field in Mapping.model_fields}
    known |= lists | roles | {"marker": marker, "name": name}
    return Mapping.model_construct(**known)


def questions(mapping: Mapping) -> Iterator[Problem]:
    if mapping.participant is None:
        message = (
            "Which column says whose row it is? Name it, or leave this empty to state that every "
            "row is a different person."
        )
        yield Problem(message, field="participant")
    if not mapping.outcome:
        yield Problem("Which column holds the outcome?", field="outcome")
    if not mapping.markers:
        yield Problem("Which columns are markers? One at least is needed.", field="markers")
    elif not mapping.marker:
        yield Problem("Which marker should be plotted?", field="marker")
    elif mapping.marker not in mapping.markers:
        message = f"The marker to plot must be among the markers: {listed(mapping.markers)}."
        yield Problem(message, field="marker", value=mapping.marker)
    if not mapping.direction:
        yield Problem("Do higher or lower values of the marker point to a case?", field="direction")
