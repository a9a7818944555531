"""Which columns of a lab's table hold the codes, and which the values of which analyte."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from biomarker_science.formats.characters import narrow
from biomarker_science.formats.spectrum_columns import first_of
from biomarker_science.formats.table import Table, normalize
from biomarker_science.general.units import is_unit
from biomarker_science.refusal import Refusal

# The first of each that a table has is the one that is read.
CODE = (
    *("code", "blind code", "tube label", "label"),
    *("sample", "sample id", "sample name", "sample code", "id"),
)
ANALYTE = ("analyte", "marker", "biomarker", "test", "assay", "parameter", "target")
VALUE = ("value", "concentration", "conc", "result", "reading")
UNIT, QUALIFIER = ("unit", "units"), ("qualifier", "operator", "sign")
PLATE, WELL = ("plate", "plate id", "run", "run name"), ("well",)
EXPECTED = (*CODE, *ANALYTE, *VALUE, *UNIT)
_NO_RESULTS = {
    normalize(name)
    for name in (*CODE, *UNIT, *QUALIFIER, *PLATE, *WELL, "lab", "batch", "position", "replicate")
}

_BRACKETED = re.compile(r"(.*\S)\s*[(\[]([^()\[\]]+)[)\]](.*)")
_TRAILING = re.compile(r"(.+)[\s_,](\S+)")
_NUMBERED = re.compile(r"(.*?)[\s_.#-]*(rep(?:licate)?|well)?[\s_.#]*(\d{1,2})", re.IGNORECASE)
Finder = Callable[[str], str | None]


class Source(NamedTuple):
    """A column of values. `analyte` is "" where a column names each row's."""

    header: str
    analyte: str
    unit: str = ""
    unit_column: str | None = None
    qualifier_column: str | None = None


@dataclass(frozen=True)
class Layout:
    code: str
    analyte: str | None
    plate: str | None
    well: str | None
    sources: list[Source]

    def unread(self, table: Table) -> list[str]:
        read = {self.code, self.analyte, self.plate, self.well}
        for source in self.sources:
            read |= {source.header, source.unit_column, source.qualifier_column}
        return [header for header in table.headers if header not in read]


def finder(names: Sequence[str]) -> Finder:
    """Finds IL-6 by il6, unless that could be another of `names` too."""

    def loose(name: str) -> str:
        return re.sub(r"(?<=\w)[-–](?=\w)", "", normalize(narrow(name)))

    exact, alike = {normalize(name): name for name in names}, defaultdict(list)
    for name in names:
        alike[loose(name)].append(name)

    def find(written: str) -> str | None:
        similar = alike.get(loose(written), [])
        return exact.get(normalize(written)) or (similar[0] if len(similar) == 1 else None)

    return find


def _without_unit(header: str) -> tuple[str, str]:
    if found := _BRACKETED.fullmatch(narrow(header)):
        return found[1] + found[3], found[2].strip()
    if (found := _TRAILING.fullmatch(header)) and is_unit(found[2]):
        return found[1].rstrip(" ,"), found[2]
    return header, ""


def _sources(headers: Iterable[str], find: Finder) -> list[Source]:
    """`PSA`, `PSA (ng/mL)` and `PSA rep 2`; also `PSA 1` and `PSA 2`, but not a lone `MMP 9`."""
    found, numbered = [], defaultdict(list)
    for header in headers:
        stem, unit = (header, "") if find(header) else _without_unit(header)
        if name := find(stem):
            found.append(Source(header, name, unit))
        elif (parts := _NUMBERED.fullmatch(stem)) and (name := find(parts[1] or parts[2] or "")):
            if parts[2]:
                found.append(Source(header, name, unit))
            else:
                numbered[name].append((int(parts[3]), Source(header, name, unit)))
    for own in numbered.values():
        if len(own) > 1 and sorted(number for number, _ in own) == list(range(1, len(own) + 1)):
            found += [source for _, source in own]
    return found


def _value_columns(table: Table, analyte: str) -> list[Source]:
    for name in (*VALUE, "rep", "replicate"):
        found = _sources(table.headers, finder([name]))
        # One column called "replicate" numbers the rows.
        if len(found) > (name not in VALUE):
            return [source._replace(analyte=analyte) for source in found]
    return []


def _guessed(table: Table) -> list[str]:
    stems = (_without_unit(header)[0] for header in table.headers)
    return [stem for stem in stems if normalize(stem) not in _NO_RESULTS]


def find_layout(table: Table, analytes: Sequence[str] | None) -> Layout:
    """With no `analytes` to go by, any other column of a wide table may be one."""
    code = first_of(table, CODE)
    if code is None:
        raise Refusal('No column is called "code". Give that name to the column of blind codes.')
    named = first_of(table, ANALYTE)
    sources = _value_columns(table, "") if named else []
    if not sources:
        named, names = None, _guessed(table) if analytes is None else analytes
        sources = _sources((h for h in table.headers if h != code), finder(names))
        if not sources and len(names) == 1:
            sources = _value_columns(table, names[0])
    if not sources:
        such = f" ({', '.join(analytes[:8])})" if analytes else ""
        raise Refusal(
            f"No column holds results. Name a column after each analyte{such}, or use the "
            f'columns "code", "analyte" and "value". '
            f"This table has: {', '.join(table.headers[:12])}."
        )

    def beside(source: Source, names: Sequence[str]) -> str | None:
        own = [f"{stem} {name}" for stem in (source.header, source.analyte) for name in names]
        return first_of(table, [*own, *names])

    shared = first_of(table, QUALIFIER)
    sources = [
        s._replace(unit_column=beside(s, UNIT), qualifier_column=beside(s, QUALIFIER))
        for s in sources
    ]
    if shared and sum(source.qualifier_column == shared for source in sources) > 1:
        message = "It is not clear which values this is about. Write <5 in the value's own cell."
        raise Refusal(message, field=shared)
    return Layout(code, named, first_of(table, PLATE), first_of(table, WELL), sources)
