from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import AliasPath, Field

from apps.core.inputs.schema import Input, Name, Reply, Text
from biomarker_science.design.layouts import LAYOUTS, SEQUENCE_CODES
from biomarker_science.report import Report

ControlCount = Annotated[int, Field(ge=0, le=48)]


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


_USUAL_CONTROLS = "Unless set, 1; none on a chip, or for spectra and chromatograms."


class NewWave(Input):
    labs: list[Name] = Field(
        [], title="Testing labs", description="Each gets every sample. With none ticked, all do."
    )
    qc_percent: float = Field(
        10.0,
        ge=0,
        le=100,
        title="Share for the QC lab (%)",
        description="Drawn at random within each site and outcome, and rounded up.",
    )
    qc_lab: Text = Field("", title="QC lab")
    layout: Literal[*LAYOUTS] | None = Field(  # type: ignore[valid-type]
        None,
        title="A batch is one",
        description="Unless set, the usual one for the assay.",
        json_schema_extra={"labels": {name: layout.title for name, layout in LAYOUTS.items()}},
    )
    replicates: int = Field(
        1, ge=1, le=20, title="Replicates at each lab", description="Each goes to another batch."
    )
    selection: Text = Field("", title="Only this selection")
    groups: list[Name] = Field(
        [], title="Only these outcomes", description="With none ticked, all are taken."
    )
    sites: list[Name] = Field(
        [], title="Only these sites", description="With none ticked, all are taken."
    )
    visits: list[Name] = Field(
        [], title="Only these visits", description="With none ticked, all are taken."
    )
    covariates: list[Name] = Field(
        [],
        max_length=12,
        title="Also balance batches on",
        description="Batches are always balanced on outcome and site.",
    )
    volume_ml: float | None = Field(
        None,
        ge=0.0001,
        le=1000,
        title="Volume a tube (mL)",
        description="Reserves it on each specimen, and leaves out those with too little.",
    )
    batch_size: int | None = Field(
        None,
        ge=1,
        le=1000,
        title="Most codes in a batch",
        description=f"Unless set, as many as fit; {SEQUENCE_CODES} in a sequence.",
        json_schema_extra={"advanced": True},
    )
    positive_controls: ControlCount | None = Field(
        None,
        title="Positive controls a batch",
        description=_USUAL_CONTROLS,
        json_schema_extra={"advanced": True},
    )
    negative_controls: ControlCount | None = Field(
        None,
        title="Negative controls a batch",
        description=_USUAL_CONTROLS,
        json_schema_extra={"advanced": True},
    )
    references: ControlCount | None = Field(
        None,
        title="Pooled references a batch",
        description="Unless set, none; 1 on a chip.",
        json_schema_extra={"advanced": True},
    )
    control_places: Literal["random", "first", "last"] = Field(
        "random",
        title="Controls and references go",
        json_schema_extra={
            "labels": {
                "random": "In random places",
                "first": "In the first places",
                "last": "In the last places",
            },
            "advanced": True,
        },
    )
    blank_every: int | None = Field(
        None,
        ge=0,
        le=1000,
        title="Injections between blanks",
        description="Only for an injection sequence. Unless set, 5 for GC-MS. With 0, no blanks.",
        json_schema_extra={"advanced": True},
    )
    one_place: bool = Field(
        False,
        title="A code takes one place, however many tubes it has",
        description="On a chip it always does.",
        json_schema_extra={"advanced": True},
    )
    fingerprint: Text = Field(
        "",
        description="From the preview. With it, a wave that has changed since is refused.",
        json_schema_extra={"widget": "hidden"},
    )


class NewKits(Input):
    count: int = Field(ge=1, le=5000, title="Kits")
    lab: Text = Field("", title="Testing lab", description="The bench that will run them.")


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
    batches: int


class FactorBalance(Reply):
    """At the testing lab where it is worst. A figure is null where the factor does not vary."""

    factor: str
    explained_percent: float | None = Field(description="Of its variation, between batches.")
    by_chance_percent: float | None = Field(description="The same, expected without balancing.")
    widest_gap: int | None = Field(description="Between two batches' counts of one category.")


class WaveReply(Reply):
    """Totals only: no code, batch or place, and nothing on who went to the QC lab."""

    dry_run: bool
    number: int
    visits: int
    strata: list[Stratum]
    left_out: list[LeftOut]
    labs: list[LabShare]
    layout: str
    controls: dict[str, int] = Field(description="In each batch, by role; without blanks.")
    smallest_batch: int
    largest_batch: int
    balance: list[FactorBalance]
    reserved_ml: float | None = Field(description="Of each specimen.")
    volume_unknown: int = Field(description="Visits taken although a volume is not recorded.")
    design_check: Report | None = Field(description="Only in a preview.")
    fingerprint: str


class KitsReply(Reply):
    number: int = Field(description="The wave's.")
    lab: str
    kits: int


class KitProblem(Reply):
    barcode: str
    problem: str


class ClaimReply(Reply):
    claimed: int = Field(description="Kits that this call took into the round.")
    unused: int = Field(description="Kits of which no barcode is recorded.")
    problems: list[KitProblem] = Field(description="Recorded, but left out until corrected.")


class RoundReply(Reply):
    id: UUID
    name: str
    state: str
    assay: str = Field(validation_alias=AliasPath("assay_version", "assay", "name"))
    assay_version: int = Field(validation_alias=AliasPath("assay_version", "number"))
    created_at: datetime
