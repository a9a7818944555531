from typing import Annotated
from uuid import UUID

from pydantic import Field

from apps.analyses.frozen.schemas import BY_HASH, Chosen
from apps.core.inputs.schema import Reply, Text
from biomarker_science.analyses.settings.peak_diagnostics import (
    HeatMapsSettings,
    PeakErrorsSettings,
)
from biomarker_science.report import Report

USUAL = "With none chosen, those that the model was trained on."
Cases = Annotated[list[str], Field(title="Cases", description=USUAL)]
Controls = Annotated[list[str], Field(title="Controls", description=USUAL)]


class NewHeatMaps(HeatMapsSettings):
    frozen: Text | None = Field(
        None,
        title="Frozen model",
        description="Its peaks are shown in this round, and in the one that it was trained on. "
        + BY_HASH,
    )
    case: Cases = []
    control: Controls = []
    lab: Text = Field(
        "", title="Lab", description="Whose spectra of this round. By default, the testing lab's."
    )


class NewPeakErrors(PeakErrorsSettings):
    frozen: Chosen
    case: Cases = []
    control: Controls = []


class Latest(Reply):
    id: UUID
    answer: str | None = Field(description="Null until the analysis has finished.")
    is_stale: bool


class RoundDiagnostics(Reply):
    round: UUID
    name: str
    is_training: bool
    is_revealed: bool
    heat_maps: Latest | None
    validation: Latest | None
    peak_errors: Latest | None


class Diagnostics(Reply):
    rounds: list[RoundDiagnostics]


class Matrices(Reply):
    matrices: list[Report] = Field(description="One for each two models that scored the round.")
