from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import AliasPath, Field

from apps.core.inputs.schema import File, Input, Notes, Reason, Reply, Text

IGNORE = "ignore"
ROLES: dict[str, Any] = {
    "sample": "Sample",
    "ladder": "Ladder",
    "reference": "Pooled reference",
    "blank": "Blank injection or spot",
    "standard": "Standard or QC material",
    "positive_control": "Positive control",
    "negative_control": "Negative control",
    IGNORE: "Not part of this round",
}
_SHEET_HELP = (
    "Only if the sample names hold no codes: a table with the columns sample, code and tube. "
    "A sample may stand on several rows, as when one blood serves several urines."
)


class SheetRow(Input):
    sample: str = Field(
        min_length=1,
        max_length=300,
        description="The sample name or the run file, as the export has it.",
        json_schema_extra={
            "aliases": ["sample_name", "sample_file", "sample_file_name", "name", "run", "file"]
        },
    )
    code: Text = Field(
        "",
        description="The blind code, with or without the tube's suffix.",
        json_schema_extra={"aliases": ["blind_code", "label", "tube_label"]},
    )
    tube: Text = Field(
        "",
        description="The suffix or the specimen type, such as U or urine.",
        json_schema_extra={"aliases": ["type", "specimen", "specimen_type", "suffix"]},
    )
    multiplex: Text = Field("", description="Only for peaks that have no marker names.")
    role: Literal["", *ROLES] = Field(  # type: ignore[valid-type]
        "", description="For a reading that has no code.", json_schema_extra={"labels": ROLES}
    )


class NewUpload(Input):
    files: list[File] = Field(
        min_length=1, title="Instrument exports", description="Files, or a zip of them."
    )
    sheet: File | None = Field(None, title="Sample sheet", description=_SHEET_HELP)
    lab: Text = Field("", description="In an open round: the lab that made these runs.")


class NewTraces(NewUpload):
    sheet: File | None = Field(
        None,
        title="Sample sheet",
        description="Only if the names hold no codes: a table with the columns file and code.",
    )


class NewPlates(NewUpload):
    files: list[File] = Field(
        min_length=1,
        title="Instrument exports",
        description="Files, or a zip of them. With a LightCycler export, drop its plate map too. "
        'For several plates, name each map after its export: "run7.txt" and "run7 map.csv".',
    )
    sheet: File | None = Field(
        None,
        title="Sample sheet",
        description="Only if the names hold no codes: a table with the columns sample and code.",
    )


class NewTables(NewUpload):
    files: list[File] = Field(min_length=1, title="Tables of results")


class Sheet(Input):
    sheet: File | None = Field(None, title="Sample sheet", description="Replaces the whole sheet.")
    rows: list[SheetRow] = Field([], description="Replace the sheet's rows for these samples.")


class Confirmation(Input):
    choices: list[str] = Field([], description="For each rerun, the `id` of the reading to use.")
    other_reruns: Literal["first", "last"] | None = Field(
        None, description="Which reading to use for each rerun that `choices` leaves open."
    )
    leave_out_unmatched: bool = Field(False, description="Needed if any sample is unmatched.")
    controls_reason: Notes = Field(
        "",
        description="Why to accept a run that lacks a control or is not where the layout has it; "
        "needed if any is `unproven`.",
    )


class YieldRow(Input):
    code: Text = Field(
        min_length=1,
        title="Code",
        description="The blind code, or the urine tube's label.",
        json_schema_extra={"aliases": ["blind_code", "label", "tube_label", "sample"]},
    )
    urine_dna_ng: float | None = Field(
        None,
        ge=0,
        le=1_000_000,
        title="Urine DNA (ng)",
        description="The whole amount, not a concentration; 0 if it is too low to measure. A row "
        "without one is passed over.",
        json_schema_extra={"aliases": ["dna_ng", "yield_ng", "ng"]},
    )


class Yields(Input):
    rows: list[YieldRow] = Field([], title="Yields")
    file: File | None = Field(
        None, title="Or a table", description="With the columns code and urine_dna_ng."
    )
    lab: Text = Field("", description="In an open round: the lab that measured them.")


class YieldsReply(Reply):
    saved: int
    unchanged: int


class Withdrawal(Input):
    reason: Reason


class JobReply(Reply):
    state: str
    progress: float
    error: str


class RunReply(Reply):
    id: UUID
    name: str
    sha256: str = Field(validation_alias="file_id")
    plate_map_name: str
    state: str
    reason: str
    controls: str = Field(description="Once confirmed: passed, failed or unproven.")
    controls_reason: str
    layout: str
    summary: dict[str, Any]


class ReadingReply(Reply):
    file: str
    line: int
    name: str
    source: str
    signal: float | None
    is_stored: bool


class NotedReading(Reply):
    reading: ReadingReply
    note: str


class RerunOption(Reply):
    id: str
    reading: ReadingReply


class RerunReply(Reply):
    label: str
    analytes: list[str]
    options: list[RerunOption]


class FindingReply(Reply):
    analyte: str
    expected: str
    found: str
    passed: bool | None = Field(description="Null where the export cannot tell.")


class CheckReply(Reply):
    file: str
    line: int
    name: str
    role: str
    passed: bool | None
    set_aside: bool = Field(description="The sample sheet says that it is no such control.")
    by_sheet: bool = Field(description="Only the sample sheet says that it is.")
    findings: list[FindingReply]


class AcceptanceReply(Reply):
    run: UUID
    file: str
    verdict: str = Field(description="passed, failed, or unproven, which needs a reason.")
    faults: list[str]
    reason: str
    checks: list[CheckReply]


class ReviewReply(Reply):
    counts: dict[str, int]
    # An Iterable is converted a row at a time, and a wide table has tens of thousands.
    matched: Iterable[NotedReading] = Field(description="The note is the tube's label.")
    set_aside: list[NotedReading] = Field(description="The note is the role.")
    unmatched: list[NotedReading] = Field(description="The note is the cause.")
    renamed: list[NotedReading] = Field(description="The sheet overrules the code in the name.")
    misplaced: list[NotedReading] = Field(description="Its chip or spot is not the layout's.")
    reruns: list[RerunReply]
    shared: list[str] = Field(description="Controls on several cards of a set. They are no reruns.")
    unused_sheet_names: list[str]
    absent_analytes: list[str]
    lacking_tubes: list[str]


class PassedOver(Reply):
    name: str
    cause: str


class UploadReply(Reply):
    id: UUID
    name: str
    lab: str = Field(validation_alias=AliasPath("lab", "name"))
    state: str
    created_at: datetime
    job: JobReply | None
    repeated: list[str] = Field(description="Files passed over, as their bytes were sent before.")
    passed_over: list[PassedOver] = Field(description="Other files that made no run, and why.")
    confirmed: dict[str, int] | None


class UploadDetail(Reply):
    upload: UploadReply
    runs: list[RunReply]
    review: ReviewReply | None = Field(description="While the upload waits for confirmation.")
    acceptance: list[AcceptanceReply] = Field(description="Each run's controls, doubts first.")
    calls_pending: bool


class ResultReply(Reply):
    analyte: str
    value: float | None
    qualifier: str
    status: str
    positive: bool | None
    reason: str
    flags: str
    detail: dict[str, Any]
    review: str | None = Field(description="kept, overridden or lapsed; null with no decision.")
    automatic_status: str | None = Field(description="Null unless the call is overridden.")
    automatic_value: float | None
    override_reason: str | None
    fingerprint: str = Field(description="Changes with the call. Send it back when settling.")


class UsedReading(Reply):
    tube: str
    name: str
    file: str
    line: int
    upload: UUID
    analytes: list[str] = Field(description="Those that it supplies now; none, once superseded.")


class CodeReply(Reply):
    code: str
    lab: str
    position: int
    results: list[ResultReply]
    readings: list[UsedReading]


class LabTotals(Reply):
    lab: str
    kind: str
    codes: int
    reported: int
    called: int
    uploads_waiting: int
