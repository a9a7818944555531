from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field

from apps.core.api import ErrorItem
from apps.core.inputs.schema import File, Input, Reply, Text

# What one column at most can be, under the name that the portal's own tables give it.
ROLES = {
    "participant": "Participant ID",
    "outcome": "Outcome",
    "visit": "Visit",
    "site": "Site",
    "lab": "Lab",
    "sex": "Sex",
    "age": "Age",
    "stage": "Stage",
    "grade": "Grade",
    "cytology": "Cytology",
    "date": "Visit date",
    "enrolled_on": "Enrolment date",
    "collected_at": "Collection time",
    "frozen_at": "Freezing time",
    "storage_celsius": "Storage (°C)",
    "freeze_thaws": "Freeze-thaws",
}
MARKER, KEEP, LEAVE_OUT = "markers", "keep", "leave_out"
# What any number of columns can be.
LISTS = {MARKER: "Marker", KEEP: "Other field to keep", LEAVE_OUT: "Leave out"}
SIDES = {"case": "Case", "control": "Control", "neither": "Neither", "pending": "Pending"}

Header = Annotated[
    str | None, Field(description="A column's header. Guessed if absent; empty for no column.")
]


def _outcomes(description: str) -> Any:
    return Field([], description=f"The outcome's values {description}")


class Mapping(Input):
    name: Text = Field("", title="Study name", description="By default, the file's name.")
    source: str = Field(
        "",
        max_length=300,
        title="Source of the data",
        description="Whom to credit. It stands on the study's pages and reports.",
    )
    participant: Header = None
    outcome: Header = None
    visit: Header = None
    site: Header = None
    lab: Header = None
    sex: Header = None
    age: Header = None
    stage: Header = None
    grade: Header = None
    cytology: Header = None
    date: Header = None
    enrolled_on: Header = None
    collected_at: Header = None
    frozen_at: Header = None
    storage_celsius: Header = None
    freeze_thaws: Header = None
    markers: list[str] = Field([], description="By default, the other columns that hold results.")
    keep: list[str] = Field([], description="To keep as fields. So is any column with no use.")
    leave_out: list[str] = Field([], description="Columns that stay only in the stored file.")
    case: list[str] = _outcomes("that the test should call positive. Never guessed.")
    control: list[str] = _outcomes("that it should call negative. By default, the only one left.")
    neither: list[str] = _outcomes("that are left out of accuracy.")
    pending: list[str] = _outcomes("that mean not known yet, as an empty cell does.")
    marker: str = Field("", title="Marker to plot", description="Needed if there are several.")
    direction: Literal["higher", "lower"] | None = Field(
        None, description="Which values of that marker point to a case. Never guessed."
    )
    threshold: float | None = Field(
        None, description="If one was fixed beforehand. A result at or beyond it is positive."
    )
    design: Literal["case_control", "consecutive"] = Field(
        "case_control", description="Predictive values carry over only from a consecutive series."
    )


class NewTable(Mapping):
    file: File = Field(title="CSV or Excel file")


class ColumnUse(Reply):
    header: str
    use: Literal[*ROLES, *LISTS]  # type: ignore[valid-type]
    examples: list[str]
    missing: int = Field(description="Rows with no value.")


class OutcomeValue(Reply):
    value: str
    rows: int
    counts_as: Literal[*SIDES] | None  # type: ignore[valid-type]


class Counts(Reply):
    participants: int
    visits: int
    pending_visits: int
    sites: int
    labs: int
    markers: int
    results: int = Field(description="Marker cells that hold a value.")
    missing_results: int = Field(description="Marker cells that are empty or invalid.")


class TableReply(Reply):
    dry_run: bool
    rows: int
    mapping: Mapping = Field(description="As given, with the guesses filled in.")
    columns: list[ColumnUse]
    outcomes: list[OutcomeValue]
    questions: list[ErrorItem] = Field(description="What is still to be answered, in a dry run.")
    errors: list[ErrorItem] = Field(description="What is wrong in the file, in a dry run.")
    counts: Counts | None = Field(description="Null until the columns can be read.")
    notes: list[str] = Field(description="What was assumed, renamed or left out.")
    study: UUID | None = None
    round: UUID | None = None
