"""A file read under a mapping, as far as the mapping allows. Nothing here touches the database."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from django.template.defaultfilters import filesizeformat

from apps.analyses.quick import guessing, markers, outcomes, records
from apps.analyses.quick.schemas import (
    KEEP,
    LEAVE_OUT,
    MARKER,
    SIDES,
    ColumnUse,
    Counts,
    Mapping,
    NewTable,
    TableReply,
)
from apps.core.api import ErrorItem
from apps.core.inputs.sheets import check_size
from biomarker_science.formats.spreadsheet import is_workbook
from biomarker_science.formats.table import Table, normalize, read_table
from biomarker_science.refusal import Problem, Refusal
from biomarker_science.report.measures import listed

# A table is taken in while its sender waits, in one transaction.
MOST_BYTES, MOST_ROWS, MOST_RESULTS = 64 * 2**20, 30_000, 1_500_000
EXAMPLES, ERRORS_LISTED = 3, 1000
INSTEAD = "For more, create a study and import its records and results there."


@dataclass
class Examined:
    """`outcomes`, `records` and `results` are None where a question or an error is in the way."""

    content: bytes
    table: Table
    uses: dict[str, str]
    mapping: Mapping
    questions: list[Problem]
    errors: list[Problem] = field(default_factory=list)
    outcomes: "outcomes.Outcomes | None" = None
    records: "records.Records | None" = None
    results: "markers.Results | None" = None

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        """So that one pass finds the faults of every part."""
        try:
            yield
        except Refusal as refusal:
            self.errors += refusal.problems

    @property
    def counts(self) -> Counts | None:
        if not (self.records and self.results):
            return None
        return Counts(
            participants=len(self.records.participants),
            visits=len(self.records.visits),
            pending_visits=self.records.visits["outcome"].isna().sum(),
            sites=self.records.participants["site"].nunique(),
            labs=self.records.rows["lab"].nunique(),
            markers=len(self.mapping.markers),
            results=self.results.held,
            missing_results=len(self.table) * len(self.mapping.markers) - self.results.held,
        )

    @property
    def notes(self) -> list[str]:
        notes = [note for part in (self.records, self.results) if part for note in part.notes]
        if re.fullmatch(guessing.SAMPLE_ID, normalize(person := self.mapping.participant or "")):
            notes.append(f"Each {person} counts as a different person.")
        if self.table.sheet:
            notes.append(f'Of the workbook, only the sheet "{self.table.sheet}" is read.')
        if (line := self.table.header_line) > 1:
            notes.append(f"Row {line} is taken for the header. What stands above it is not read.")
        if left_out := self.mapping.leave_out:
            notes.append(f"Left out, but still in the stored file: {listed(left_out)}.")
        if named := [h for h in self.uses if guessing.IDENTIFYING.fullmatch(normalize(h))]:
            notes.append(
                f"{listed(named)} may identify people. The file is stored whole and for good, so "
                "delete such columns from it first."
            )
        return notes

    def column(self, header: str) -> ColumnUse:
        cells = self.table.cells(header)
        examples = [text[:40] for text in cells.text.unique()[:EXAMPLES].to_pylist()]
        missing = len(self.table) - len(cells)
        return ColumnUse(header=header, use=self.uses[header], examples=examples, missing=missing)

    def reply(self, **made: Any) -> TableReply:
        return TableReply(
            dry_run=not made,
            rows=len(self.table),
            mapping=self.mapping,
            columns=list(map(self.column, self.uses)),
            outcomes=self.outcomes.values if self.outcomes else [],
            questions=[ErrorItem(**asdict(problem)) for problem in self.questions],
            errors=[ErrorItem(**asdict(problem)) for problem in self.errors[:ERRORS_LISTED]],
            counts=self.counts,
            notes=self.notes,
            **made,
        )


def _open(data: NewTable) -> tuple[bytes, Table]:
    check_size(data.file)
    name = data.file.name or "table"
    if data.file.size > MOST_BYTES:
        raise Refusal(f"A table may hold {filesizeformat(MOST_BYTES)}. {INSTEAD}", source=name)
    content = b"".join(data.file.chunks())
    # Names pick a workbook's sheet. In text they could only mistake a row of data for the header.
    table = read_table(content, name, expected=guessing.EXPECTED if is_workbook(content) else ())
    if not len(table):
        raise Refusal("The file has a header but no rows.", source=name)
    if len(table) > MOST_ROWS:
        message = f"A table may have {MOST_ROWS:,} rows, and this has {len(table):,}. {INSTEAD}"
        raise Refusal(message, source=name)
    return content, table


def examine(data: NewTable) -> Examined:
    content, table = _open(data)
    uses = guessing.uses_of(table, data)
    mapping = guessing.completed(table, data, uses)
    measured = (MARKER, KEEP, LEAVE_OUT, "age", "storage_celsius")
    table.text_columns = {normalize(h) for h, use in uses.items() if use not in measured}
    found = Examined(content, table, uses, mapping, list(guessing.questions(mapping)))
    with found.noting_errors():
        if (cells := len(table) * len(mapping.markers)) > MOST_RESULTS:
            raise Refusal(
                f"A table may hold {MOST_RESULTS:,} results (rows times markers), and this has "
                f"{cells:,}. Leave some markers out."
            )
        found.results = markers.read(table, mapping) if mapping.markers else None
    with found.noting_errors():
        if mapping.outcome:
            found.outcomes = outcomes.read(table, mapping)
            found.questions[:0] = found.outcomes.questions()
            for side in SIDES:
                setattr(mapping, side, found.outcomes.counting_as(side))
            taken = found.results.names.values() if found.results else ()
            found.records = records.read(table, mapping, found.outcomes.of_row, taken)
    found.errors.sort(key=lambda problem: problem.row or 0)
    return found
