from pydantic import Field

from biomarker_science.analyses.settings.common import Confidence, OutcomeSettings
from biomarker_science.analyses.settings.verdict import FROZEN_HELP, IndexVisit


class ValidationSettings(OutcomeSettings):
    frozen: str = Field(min_length=1, title="Frozen model", description=FROZEN_HELP)
    primary_lab: str | None = Field(
        default=None,
        max_length=100,
        title="Primary lab",
        description="The lab that the report leads with. By default, the one with most samples.",
    )
    visit: IndexVisit = None
    confidence: Confidence = 0.95
