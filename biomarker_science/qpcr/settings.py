"""A qPCR panel and its limits. docs/qpcr.md explains each setting."""

import re
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from biomarker_science.checked import Checked
from biomarker_science.general.settings import usable_name
from biomarker_science.qpcr.haemolysis import ABSORBANCES, LABELS, Curve, HaemolysisLimits
from biomarker_science.qpcr.names import by_key, key

SCORE, CONTAMINATION = "targets_detected", "contamination"
ENTERED = {name.lower(): f"Absorbance at {name[1:]} nm" for name in ABSORBANCES}
EXTRAS = ENTERED | LABELS | {CONTAMINATION: "Red cells (%)"}
EXTRAS |= {f"{CONTAMINATION}_{end}": f"Red cells (%), {end} limit" for end in ("low", "high")}
MOST_TARGETS = 5000
# A mean of fewer miRNAs follows their biology, and not the amount of RNA.
LEAST_IN_MEAN = 20
_RESERVED = by_key([SCORE, *EXTRAS])

Name = Annotated[str, Field(min_length=1, max_length=100)]


class SpikeInLimits(Checked):
    name: Name = Field(title="Spike-in")
    low: float | None = Field(None, gt=0, title="Lowest Cq")
    high: float | None = Field(None, gt=0, title="Highest Cq")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError("The highest Cq must be above the lowest.")
        return self


class _Panel(Checked):
    targets: list[Name] = Field(
        [],
        max_length=MOST_TARGETS,
        title="Targets",
        description="Paste a column or a row of names, or take them from an export. "
        "hsa-miR-16-5p and miR-16-5p are one target; miR-16-3p is another.",
    )
    detection_limit: float = Field(
        35,
        ge=10,
        le=60,
        title="Detection limit (Cq)",
        description="A Cq at or past this is a non-detect, as is a well with no Cq.",
    )
    specimen: str = Field(
        "plasma",
        min_length=1,
        max_length=40,
        title="Specimen type",
        description="The type of specimen that is tested, as the study's specimens name it.",
    )
    spike_ins: list[Name] = Field(
        [], max_length=50, title="Spike-ins", description="They are checked, and never analysed."
    )
    spike_in_limits: list[SpikeInLimits] = Field(
        [],
        max_length=50,
        title="Limits of spike-ins",
        description="A sample fails where a spike-in's mean Cq is outside its limits. A spike-in "
        "without limits flags a sample in which it is not detected.",
    )
    max_spread: float = Field(
        1,
        gt=0,
        le=20,
        title="Largest spread of replicates (cycles)",
        description="Detected wells that lie further apart than this are flagged for review.",
    )
    ntc_margin: float = Field(
        5,
        ge=0,
        le=40,
        title="Margin to a no-template control (cycles)",
        description="Where a target amplifies in a plate's no-template control, a sample's Cq "
        "must come this much earlier, or that target fails. It is flagged either way.",
    )
    min_detected: int = Field(
        1,
        ge=1,
        title="Fewest detected targets",
        description="A sample with fewer fails, and goes on the repeat list.",
    )
    references: list[Name] = Field(
        [],
        max_length=50,
        title="Reference targets",
        description="Analyses normalize to their mean. Left empty, they use the global mean.",
    )
    haemolysis_affected: list[Name] = Field(
        [],
        max_length=MOST_TARGETS,
        title="Targets that haemolysis affects",
        description="Signatures leave them out by default.",
    )

    @field_validator("targets", "spike_ins", "references", "haemolysis_affected", mode="before")
    @classmethod
    def _pasted(cls, given: Any) -> Any:
        """A row of a spreadsheet arrives as one line with tabs. Some names hold a bare comma."""
        lines = [given] if isinstance(given, str) else given
        if not (isinstance(lines, list) and all(isinstance(line, str) for line in lines)):
            return given
        cells = (cell.strip() for line in lines for cell in re.split(r"[\t\r\n;]|, ", line))
        return list(by_key(filter(None, cells)).values())

    @field_validator("targets")
    @classmethod
    def _usable(cls, names: list[str]) -> list[str]:
        for name in names:
            try:
                usable_name(name, taken=key(name) in _RESERVED)
            except ValueError as error:
                raise ValueError(f'"{name}": {error}') from None
        return names

    @field_validator("spike_ins")
    @classmethod
    def _no_targets(cls, names: list[str], info: ValidationInfo) -> list[str]:
        targets = by_key(info.data.get("targets", ()))
        if both := [name for name in names if key(name) in targets]:
            raise ValueError(f"{both[0]} is among the targets too. Take it out of those.")
        return names

    @field_validator("spike_in_limits")
    @classmethod
    def _of_spike_ins(cls, rows: list[SpikeInLimits], info: ValidationInfo) -> list[SpikeInLimits]:
        left = by_key(info.data.get("spike_ins", ()))
        for row in rows if "spike_ins" in info.data else ():
            if not left.pop(key(row.name), None):
                raise ValueError(f"{row.name} is not among the spike-ins, or has two rows.")
        return rows

    @field_validator("references", "haemolysis_affected")
    @classmethod
    def _as_the_panel_spells_them(cls, names: list[str], info: ValidationInfo) -> list[str]:
        targets = by_key(info.data.get("targets", ()))
        # A general list of affected miRNAs may name more than this panel has.
        needed = names if info.field_name == "references" and "targets" in info.data else ()
        if strange := [name for name in needed if key(name) not in targets]:
            raise ValueError(f"{strange[0]} is not among the targets.")
        return [targets.get(key(name), name) for name in names]


class QpcrSettings(HaemolysisLimits, _Panel):
    """The limits of haemolysis are fields of its own, so that one form holds everything."""

    # Adopted from a dilution series. No form shows it, and a change through one keeps it.
    haemolysis_curve: SkipJsonSchema[Curve | None] = None

    @property
    def haemolysis(self) -> HaemolysisLimits:
        return self

    def unready(self) -> str:
        if not self.targets:
            return "Its panel has no targets yet. Paste them, or take them from an export."
        if self.min_detected > len(self.targets):
            return "It asks for more detected targets than its panel has."
        return ""

    def advice(self) -> str:
        if self.references or not 0 < len(self.targets) < LEAST_IN_MEAN:
            return ""
        return (
            f"A panel of under {LEAST_IN_MEAN} targets is too small for a global mean. Name its "
            "reference targets before you open a round, or the round's report will be empty."
        )
