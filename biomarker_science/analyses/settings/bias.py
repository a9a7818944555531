from typing import Literal

from pydantic import Field

from biomarker_science.analyses.settings.common import Confidence, OutcomeSettings
from biomarker_science.analyses.settings.features import Features
from biomarker_science.analyses.settings.verdict import FROZEN_HELP


class BiasSettings(OutcomeSettings):
    marker: str | None = Field(
        default=None,
        title="Score",
        description="The test's main result, if it has one. It is checked apart from the features.",
        json_schema_extra={"choose": "marker"},
    )
    frozen: str | None = Field(
        default=None,
        max_length=1000,
        title="Frozen model",
        description=f"Audit its score, on people whom it has never seen. {FROZEN_HELP}",
    )
    features: Features = []
    fields: list[str] = Field(
        default=[],
        max_length=50,
        title="Fields to audit",
        description="By default, whichever the table has of collection date, storage time and "
        "temperature, hours to freezing, freeze-thaws, site, cohort, batch, age and sex.",
        json_schema_extra={"choose": "column"},
    )
    categories: list[str] = Field(
        default=[],
        max_length=50,
        title="More fields, as categories",
        description="Also audited, with numbers read as names: operator 1, 2 and 3.",
        json_schema_extra={"choose": "column", "advanced": True},
    )
    direction: Literal["higher", "lower"] = Field(
        default="higher",
        title="Direction",
        description="Whether higher or lower scores point to a case. Only the score's AUC uses it.",
        json_schema_extra={"advanced": True},
    )
    confidence: Confidence = 0.95
