from collections.abc import Iterator
from itertools import count
from typing import Annotated, Any, Self

from pydantic import Field, ModelWrapValidatorHandler, PrivateAttr, model_validator

from apps.core.inputs.schema import File, Input, Lined, Reply, Text

Absorbance = Annotated[float | None, Field(ge=-1, le=100)]


class AbsorbanceRow(Input):
    code: Text = Field(
        min_length=1,
        title="Code",
        description="The blind code. Give whichever absorbances you measured.",
        json_schema_extra={
            "aliases": ["blind_code", "label", "sample", "sample_id", "sample_name"]
        },
    )
    a414: Absorbance = Field(None, title="A414", description="At 414 nm.")
    a385: Absorbance = Field(None, title="A385", description="At 385 nm.")
    a375: Absorbance = Field(None, title="A375", description="At 375 nm.")
    a415: Absorbance = Field(None, title="A415", description="At 415 nm.")
    a380: Absorbance = Field(None, title="A380", description="At 380 nm.")
    a450: Absorbance = Field(None, title="A450", description="At 450 nm.")


class Absorbances(Input):
    rows: list[AbsorbanceRow] = Field([], title="Absorbances")
    lab: Text = Field("", description="In an open round: the lab that measured them.")
    _lines: list[int] = PrivateAttr([])

    @model_validator(mode="wrap")
    @classmethod
    def _keep_lines(cls, given: Any, validated: ModelWrapValidatorHandler[Self]) -> Self:
        made = validated(given)
        if isinstance(given, dict) and isinstance(rows := given.get("rows"), Lined):
            made._lines = rows.lines
        return made

    def numbered(self) -> Iterator[tuple[int, AbsorbanceRow]]:
        """By line in the file, or by place in the list."""
        return zip(self._lines or count(1), self.rows, strict=False)


class NewPlateMap(Input):
    file: File = Field(
        title="Plate map",
        description="A table with the columns Well, Sample and Target, or two grids of the plate "
        'with "Sample" and "Target" in their corners. Samples are codes, or NTC.',
    )


class PanelExports(Input):
    files: list[File] = Field(
        min_length=1,
        max_length=20,
        title="Exports or plate maps",
        description="One for each card or plate of the panel. Only the targets' names are read, "
        "and the files are not kept.",
    )


class WellReply(Reply):
    plate: str
    well: str = Field(description="Empty where the export gives no place, as for OpenArray.")
    sample: str
    role: str
    target: str
    cq: float | None = Field(description="As written, whatever the detection limit.")
    state: str = Field(description="detected, not_detected or omitted.")
    kind: str = Field(description="target, spike_in, or other if the panel lacks it.")
    failed: bool
    note: str = Field(description="Why its result is flagged or failed, before any override.")


class PlatesReply(Reply):
    name: str
    detection_limit: float
    not_in_panel: list[str]
    wells: list[WellReply]
