from datetime import datetime
from uuid import UUID

from pydantic import Field

from apps.assays.schemas import JobReply
from apps.core.inputs.schema import File, Input, Reply
from biomarker_science.formats import msp
from biomarker_science.report import Report


class NewLibrary(Input):
    file: File = Field(
        title="MSP file",
        description=f"Plain or gzipped. At most {msp.MOST_BYTES // 2**20} MB, "
        f"{msp.MOST_ENTRIES:,} entries and {msp.MOST_PEAKS:,} peaks.",
    )


class Identifying(Input):
    row: int = Field(
        default=1,
        ge=1,
        title="Row",
        description="Of a table of contrasts, counting from 1. Only its groups matter.",
    )


class EntryReply(Reply):
    name: str
    formula: str
    reference: str
    peaks: int


class LibraryReply(Reply):
    id: UUID
    number: int
    name: str
    hash: str = Field(validation_alias="file_id", description="The SHA-256 of its file.")
    entries: int | None = Field(description="Null until it has been read. See `job` for errors.")
    empty_entries: int = Field(description="Passed over, for having no peaks.")
    job: JobReply
    created_at: datetime


class LibraryDetail(Reply):
    library: LibraryReply
    is_in_use: bool
    first_entries: list[EntryReply]


class IdentificationReply(Reply):
    id: UUID
    analysis: UUID = Field(validation_alias="analysis_id")
    case: list[str]
    control: list[str]
    library: LibraryReply | None
    job: JobReply
    report: Report | None
    created_at: datetime


class IdentificationDetail(Reply):
    identification: IdentificationReply
    is_stale: bool = Field(description="The round's data have changed since its analysis ran.")
    has_newer_library: bool
