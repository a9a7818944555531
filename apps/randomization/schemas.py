from datetime import datetime
from uuid import UUID

from pydantic import AliasPath, Field

from apps.core.inputs.schema import Input, Name, Reply, Text


class NewRound(Input):
    name: Name = Field(description="Labs see this, so it must not hint at outcomes.")
    assay: Name
    cohort: Name
    open: bool = Field(
        False,
        title="Open, with no blind",
        description="For data that already exist. The coordinating center uploads and sees "
        "everything, and reports say so. This cannot be changed later.",
    )
    pass_mark: float | None = Field(
        None,
        gt=0,
        le=100,
        title="Pass mark, to qualify labs (%)",
        description="Only for a round of known samples: the share that a lab must call rightly.",
    )


class NewWave(Input):
    labs: list[Name] = Field(
        [], title="Testing labs", description="Each gets every sample. With none ticked, all do."
    )
    qc_percent: float = Field(
        10,
        ge=0,
        le=100,
        title="Share for the QC lab (%)",
        description="Drawn at random within each site and outcome, and rounded up.",
    )
    qc_lab: Text = Field("", title="QC lab")
    groups: list[Name] = Field(
        [], title="Only these outcomes", description="With none ticked, all are taken."
    )
    sites: list[Name] = Field(
        [], title="Only these sites", description="With none ticked, all are taken."
    )
    visits: list[Name] = Field(
        [], title="Only these visits", description="With none ticked, all are taken."
    )


class Stratum(Reply):
    site: str
    outcome: str
    visits: int


class LeftOut(Reply):
    reason: str
    visits: int


class LabShare(Reply):
    lab: str
    codes: int


class WaveReply(Reply):
    """Totals only: no code, and nothing on who went to the QC lab."""

    dry_run: bool
    number: int
    visits: int
    strata: list[Stratum]
    left_out: list[LeftOut]
    labs: list[LabShare]


class RoundReply(Reply):
    id: UUID
    name: str
    state: str
    assay: str = Field(validation_alias=AliasPath("assay_version", "assay", "name"))
    assay_version: int = Field(validation_alias=AliasPath("assay_version", "number"))
    created_at: datetime
