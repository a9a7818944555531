from typing import Literal

from pydantic import Field

from biomarker_science.analyses.settings.common import Confidence, Settings
from biomarker_science.analyses.settings.haemolysis import DetectionLimit


class PlatformsSettings(Settings):
    scale: Literal["cq", "as_measured"] = Field(
        default="cq",
        title="Results are",
        description="Cq values, which are normalized first, or numbers to compare as they are.",
    )
    references: list[str] = Field(
        default=[],
        title="Reference miRNAs",
        description="Both platforms are normalized to the mean of these. With none, to the mean "
        "of the miRNAs that both detected in every sample.",
    )
    plots: list[str] = Field(
        default=[],
        max_length=12,
        title="Markers to plot",
        description="Each gets its own Bland-Altman and scatter plots. At most 12.",
    )
    least_concordance: float = Field(
        default=0.9,
        gt=0,
        lt=1,
        title="Concordance that counts as agreement",
        description="A marker agrees if the whole interval of Lin's coefficient reaches this.",
    )
    detection_limit: DetectionLimit = 35
    confidence: Confidence = 0.95
