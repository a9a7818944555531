"""What a general assay measures. docs/general.md explains each setting."""

from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from biomarker_science.checked import Checked
from biomarker_science.formats.grid import normalize

QUALITATIVE = "qualitative"
# An analyte becomes a column, in a lab's table and beside the outcomes.
_TAKEN = {
    *("code", "analyte", "unit", "qualifier", "plate", "well", "lab", "replicate", "batch"),
    *("participant", "visit", "site", "outcome", "outcomekind", "sex", "age", "date", "stage"),
    *("grade", "cytology", "enrolledon", "collectedat", "frozenat", "assayedon"),
    *("storagecelsius", "freezethaws"),
}
_ENDINGS = ("_call", "_qualifier", "_reason")


def usable_name(name: str, *, taken: bool = False) -> str:
    if not any(map(str.isalnum, name)):
        raise ValueError("An analyte's name needs a letter or a digit.")
    if taken or normalize(name) in _TAKEN or name.endswith(_ENDINGS):
        raise ValueError("The portal's tables have a column of this name. Choose another.")
    return name


class Analyte(Checked):
    name: str = Field(
        min_length=1, max_length=100, title="Analyte", description="As the labs' tables name it."
    )
    type: Literal["quantitative", "qualitative"] = Field(
        "quantitative", title="Type", description="A number, or a reading of positive or negative."
    )
    unit: str = Field(
        "", max_length=40, title="Unit", description="Such as ng/mL. Results are converted to it."
    )
    direction: Literal["higher", "lower"] = Field(
        "higher", title="Disease is", description="Whether higher or lower values point to disease."
    )
    threshold: float | None = Field(
        None,
        title="Threshold",
        description="A value at or beyond this is positive. Left empty, values get no call.",
    )
    lower_limit: float | None = Field(
        None, title="Lower limit", description='The number that "<LOD" or "below range" stands for.'
    )
    upper_limit: float | None = Field(
        None, title="Upper limit", description='The number that "above range" stands for.'
    )
    control_low: float | None = Field(
        None, title="Control from", description="The least that the positive control may give."
    )
    control_high: float | None = Field(
        None, title="Control to", description="The most that the positive control may give."
    )

    @field_validator("name")
    @classmethod
    def _usable_name(cls, name: str) -> str:
        return usable_name(name)

    @field_validator("direction")
    @classmethod
    def _positive_means_disease(cls, direction: str, info: ValidationInfo) -> str:
        if direction == "lower" and info.data.get("type") == QUALITATIVE:
            raise ValueError("A qualitative test's positive points to disease. Choose higher.")
        return direction

    @field_validator("threshold", "lower_limit", "upper_limit", "control_low", "control_high")
    @classmethod
    def _fitting_number(cls, number: float | None, info: ValidationInfo) -> float | None:
        if number is None:
            return None
        if info.data.get("type") == QUALITATIVE:
            raise ValueError("A qualitative analyte has no numbers. Leave this empty.")
        start = {"upper_limit": "lower_limit", "control_high": "control_low"}.get(
            info.field_name or "", ""
        )
        if info.data.get(start) is not None and number <= info.data[start]:
            raise ValueError(f'This must be above "{cls.model_fields[start].title}".')
        return number

    @property
    def is_qualitative(self) -> bool:
        return self.type == QUALITATIVE

    @property
    def positive_from(self) -> float | None:
        return 1 if self.is_qualitative else self.threshold

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit and not self.is_qualitative else self.name


class GeneralSettings(Checked):
    analytes: list[Analyte] = Field(
        default_factory=lambda: [Analyte.model_validate({"name": "concentration"})],
        min_length=1,
        max_length=20_000,
        title="Analytes",
        description="The first is the primary one, which the report judges. Type is quantitative "
        "or qualitative. Disease is higher or lower. From the threshold on, a value is positive. "
        'The limits are what "<LOD" and "above range" stand for. Only the name is required.',
    )
    specimen: str = Field(
        "urine",
        min_length=1,
        max_length=40,
        title="Specimen type",
        description="The type of specimen that is tested, as the study's specimens name it.",
    )
    max_cv: float = Field(
        20,
        gt=0,
        le=1000,
        title="Largest CV of replicates (%)",
        description="Replicate wells that spread more than this are flagged for review.",
    )
    controls_required: bool = Field(
        False,
        title="Every table needs controls",
        description="A table without a positive and a negative control then needs a reason. "
        "Controls that a table has are checked either way.",
    )

    @field_validator("analytes")
    @classmethod
    def _distinct(cls, analytes: list[Analyte]) -> list[Analyte]:
        seen: set[str] = set()
        for analyte in analytes:
            if (key := normalize(analyte.name)) in seen:
                raise ValueError(f'Two analytes are called "{analyte.name}". Rename one.')
            seen.add(key)
        return analytes

    @property
    def by_name(self) -> dict[str, Analyte]:
        return {analyte.name: analyte for analyte in self.analytes}
