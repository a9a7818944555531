from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import Field

from apps.core.inputs.schema import File, Reply
from biomarker_science.analyses.settings.haemolysis import HaemolysisSettings
from biomarker_science.report import Report

MOST_MB = 10
OF_THE_ASSAY = {"detection_limit", "steady_mirna", "red_cell_mirna"}
FIXED = {*OF_THE_ASSAY, "participant", "seed"}


class NewSeries(HaemolysisSettings):
    file: File = Field(
        title="Table or instrument export",
        description="A table has a row per measurement, and the columns percent, A414 and one per "
        f'miRNA. In an export, name samples as in "RBC 0.125%". At most {MOST_MB} MB.',
    )
    tubes: File | None = Field(
        None,
        title="Table of the tubes",
        description="Only with an export: the columns sample and percent, and any absorbances.",
    )


class SeriesReply(Reply):
    id: UUID
    number: int
    settings: dict[str, Any]
    report: Report
    created_at: datetime


class SeriesDetail(Reply):
    series: SeriesReply
    changes: list[str] = Field(description="What adopting it would change in the assay.")
