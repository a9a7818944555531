from typing import Literal
from uuid import UUID

from pydantic import Field

from apps.core.inputs.schema import Reply


class Tube(Reply):
    id: UUID = Field(description="The aliquot, whose own operation gives its peaks' heights.")
    code: str
    lab: str


class Side(Reply):
    status: str
    value: float | None
    qualifier: str
    cutoff: float | None = Field(description="The threshold, or the nearer of a ratio's limits.")
    distance: float | None = Field(description="The value less the cut-off. Null for a bound.")
    relative_distance: float | None = Field(description="That, as a share of the cut-off.")


class Difference(Reply):
    analyte: str
    kind: Literal["call", "genotype", "number"] = Field(
        description="Positive against negative; homozygous against informative; or, with no "
        "threshold, numbers that are further apart than the tolerance."
    )
    results: list[Side] = Field(description="In the order of the pair's aliquots.")


class DiscordantPair(Reply):
    aliquots: list[Tube]
    overall: bool = Field(description="The sample's own result differs, not only a marker's.")
    differences: list[Difference]


class DiscordantPairs(Reply):
    compared: int = Field(description="Pairs of codes of one sample that both have results.")
    tolerance: float = Field(description="For numbers, as a share of their mean.")
    pairs: list[DiscordantPair]
