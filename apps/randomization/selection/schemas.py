from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import Field

from apps.core.inputs.schema import Input, Name, Reply, Text
from biomarker_science.report import Report

Line = Annotated[str, Field(min_length=1, max_length=500)]


class NewSelection(Input):
    name: Name
    cohort: Text = Field("", description="Needed when the study has more than one.")
    specimen_type: Text = Field(
        "", title="Specimen type", description="Needed when the study has more than one."
    )
    case_groups: list[Name] = Field(
        [], title="Case groups", description="With none ticked, the groups that count as cases."
    )
    control_groups: list[Name] = Field(
        [],
        title="Control groups",
        description="With none ticked, the groups that count as controls.",
    )
    where: list[Line] = Field(
        [],
        max_length=30,
        title="Eligible only if",
        description="Such as age<=80, site=North|South or collected_at>=1996-01-01. "
        "Exclusions are counted in this order.",
    )
    match: list[Line] = Field(
        [],
        max_length=10,
        title="Match controls on",
        description="Such as sex, age by 5 or collected_at by 2 years.",
    )
    cases: int | None = Field(
        None,
        ge=1,
        le=1_000_000,
        title="Cases of each group",
        description="Drawn at random. With no number, all that are eligible.",
    )
    ratio: int = Field(
        1,
        ge=1,
        le=100,
        title="Controls for each case",
        description="With several case groups, for each of the largest in a stratum.",
    )
    seed: int = Field(0, ge=0, lt=2**32, description="The same seed and bank give the same set.")


class SelectionReply(Reply):
    id: UUID | None = Field(description="Null in a dry run.")
    name: str
    created_at: datetime
    settings: NewSelection
    report: Report
    design_check: Report
