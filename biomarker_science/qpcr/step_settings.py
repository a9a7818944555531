"""How Cq values become features. Light, so that a form can be made from it."""

from typing import Literal, Self

from pydantic import Field, model_validator

from biomarker_science.checked import Checked


class Normalization(Checked):
    normalization: Literal["assay", "global_mean", "global_mean_detected", "references"] = Field(
        default="assay",
        title="Normalization",
        description="By default, reference miRNAs if any are named, else the mean of the miRNAs "
        "that every sample has. Only with references can a model later score a smaller card.",
        json_schema_extra={
            "labels": {
                "assay": "Automatic",
                "global_mean": "Global mean: common miRNAs",
                "global_mean_detected": "Global mean: all detected",
                "references": "Reference miRNAs",
            }
        },
    )
    reference_mirnas: list[str] = Field(
        default=[],
        max_length=100,
        title="Reference miRNAs",
        description="With none, those of the assay.",
    )
    keep_haemolysis_affected: bool = Field(
        default=False,
        title="Keep miRNAs that haemolysis affects",
        description="Signatures and classifiers otherwise leave them out.",
    )
    least_detected: float = Field(
        default=0.1,
        ge=0,
        le=1,
        title="Least share detected",
        description="A miRNA detected in a smaller share of the samples is left out. Keep it "
        "under the smaller group's share, or a miRNA of that group alone is lost.",
        json_schema_extra={"advanced": True},
    )
    haemolysis_affected: list[str] = Field(
        default=[],
        max_length=5000,
        title="Affected by haemolysis",
        description="Besides any that the assay lists.",
        json_schema_extra={"advanced": True},
    )
    spike_ins: list[str] = Field(
        default=[],
        max_length=100,
        title="Spike-ins and other controls",
        description="Never averaged, and no features. Usual ones, such as cel-miR-39 and U6, are "
        "known by their names.",
        json_schema_extra={"advanced": True},
    )

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if self.reference_mirnas and self.normalization.startswith("global"):
            raise ValueError("A global mean takes no reference miRNAs. Choose one or the other.")
        return self


class CqTable(Normalization):
    """For a plain table, which has no assay to say these."""

    cq_columns: list[str] = Field(
        default=[],
        title="Columns of Cq values",
        description="By default, those named like a miRNA, a spike-in or a small-RNA control.",
    )
    detection_limit: float = Field(
        default=35,
        ge=10,
        le=60,
        title="Detection limit (Cq)",
        description="A Cq at or past this is a non-detect. A frozen model brings its own.",
    )
