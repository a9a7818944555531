from typing import Annotated, Literal

from pydantic import Field

from biomarker_science.analyses.settings.common import OutcomeSettings
from biomarker_science.analyses.settings.features import Features

COMPONENTS = 10
Component = Annotated[int, Field(ge=1, le=COMPONENTS, json_schema_extra={"advanced": True})]


class ExploreSettings(OutcomeSettings):
    case: list[str] = Field(
        default=[],
        title="Cases",
        description="With none, every row is shown, whatever its outcome.",
        json_schema_extra={"choose": "group"},
    )
    control: list[str] = Field(
        default=[],
        title="Controls",
        description="The outcome groups to show beside the cases. By default, all the others.",
        json_schema_extra={"choose": "group"},
    )
    features: Features = []
    colour: list[str] = Field(
        default=[],
        max_length=6,
        title="Colour by",
        description="Up to six fields. By default, whichever vary of outcome, lab, batch and site.",
        json_schema_extra={"choose": "column"},
    )
    transform: Literal["none", "log"] = Field(
        default="none",
        title="Transform",
        description="Logarithms suit concentrations with a long tail. Values must be above 0.",
        json_schema_extra={"labels": {"none": "None", "log": "Logarithm"}},
    )
    scale: Literal["auto", "sd", "none"] = Field(
        default="auto",
        title="Scaling",
        description="Whether features are divided by their SD. By default they are, unless there "
        "are more features than samples.",
        json_schema_extra={"advanced": True},
    )
    across: Component = Field(default=1, title="Component across", description="The plot's x axis.")
    up: Component = Field(default=2, title="Component up", description="The plot's y axis.")
    linkage: Literal["ward", "average", "complete"] = Field(
        default="ward",
        title="Linkage",
        description="How the distance between two clusters is measured.",
        json_schema_extra={"advanced": True},
    )
    distance: Literal["euclidean", "correlation"] = Field(
        default="euclidean",
        title="Distance",
        description="Between two samples. Correlation needs average or complete linkage.",
        json_schema_extra={"advanced": True},
    )
    clusters: int = Field(
        default=2,
        ge=2,
        le=8,
        title="Clusters",
        description="How many the tree of samples is cut into.",
        json_schema_extra={"advanced": True},
    )
