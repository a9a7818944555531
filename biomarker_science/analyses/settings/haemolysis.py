from typing import Annotated, Literal

from pydantic import Field

from biomarker_science.analyses.settings.common import Confidence, Settings
from biomarker_science.qpcr.haemolysis import HaemolysisLimits, Index

DetectionLimit = Annotated[
    float,
    Field(
        gt=0,
        le=60,
        title="Detection limit",
        description="A Cq from here up is a non-detect, and is never used as a number.",
    ),
]
USUAL = HaemolysisLimits()


class HaemolysisSettings(Settings):
    percent: str | None = Field(
        default=None,
        title="Column of percentages",
        description="Percent red cells in each tube; 0 is the clean one. By default, a column "
        "named percent, red cells, RBC or haemolysis.",
        json_schema_extra={"choose": "column", "advanced": True},
    )
    fold: float = Field(
        default=2,
        gt=1,
        le=100,
        title="Fold change that matters",
        description="A miRNA is affected if it surely changes by more, and unaffected if surely "
        "by less.",
    )
    leave_out: Literal["affected", "all_but_unaffected"] = Field(
        default="affected",
        title="Leave out of signatures",
        description="Only the miRNAs shown to be affected, or also those where the series cannot "
        "tell.",
    )
    index: Index | None = Field(
        default=None,
        title="Index for the curve",
        description="By default the first that gives one: haemolysis score, Harboe, A414, "
        "A414 / A375, the miRNA difference.",
    )
    references: list[str] = Field(
        default=[],
        title="Reference miRNAs",
        description="Spike-ins, or miRNAs that red cells lack, to normalize each row by. With "
        "none, Cq is compared as measured.",
        json_schema_extra={"advanced": True},
    )
    replicate_sd: float | None = Field(
        default=None,
        gt=0,
        le=10,
        title="Known SD of a Cq",
        description="In cycles, from the assay's validation. It serves where a miRNA has no "
        "replicates in the series.",
        json_schema_extra={"advanced": True},
    )
    simultaneous: Literal["each_mirna", "all_mirnas"] = Field(
        default="each_mirna",
        title="Intervals hold together for",
        description="All the percentages of each miRNA, or of all miRNAs, which is wider.",
        json_schema_extra={"advanced": True},
    )
    detection_limit: DetectionLimit = 35
    steady_mirna: str = Field(
        USUAL.steady_mirna,
        title="miRNA that red cells do not raise",
        description="The first of the miRNA difference.",
        json_schema_extra={"advanced": True},
    )
    red_cell_mirna: str = Field(
        USUAL.red_cell_mirna,
        title="miRNA of red cells",
        description="Its Cq is subtracted from the other's.",
        json_schema_extra={"advanced": True},
    )
    confidence: Confidence = 0.95
