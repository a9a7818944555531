"""A batch as a map of its places, and as a list of sample names for the instrument."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from pydantic import Field

from apps.core.downloads import Attachment, spreadsheet
from apps.core.inputs.schema import Reply
from apps.randomization.models import Batch, Tube
from apps.studies.models import Member
from biomarker_science.design.layouts import LAYOUTS

SAMPLE, REPLACED = "sample", "replaced"
# What the map calls each role, and its sample type on the instrument.
ROLES = {
    SAMPLE: ("Sample", "Sample"),
    "reference": ("Reference", "Sample"),
    "positive_control": ("Positive control", "Positive Control"),
    "negative_control": ("Negative control", "Negative Control"),
    "blank": ("Blank", "Negative Control"),
    REPLACED: ("Replaced: leave empty", ""),
}


class Place(Reply):
    place: str
    role: str = Field(description=f"One of: {', '.join(ROLES)}.")
    code: str = ""
    labels: list[str] = Field([], description="Of its tubes; several where a code takes one place.")

    @property
    def text(self) -> str:
        if self.role != SAMPLE:
            return ROLES[self.role][0]
        return self.labels[0] if len(self.labels) == 1 else self.code


class BatchReply(Reply):
    id: UUID
    lab: str
    number: int
    layout: str
    places: list[Place] = Field(description="In run order.")


def read(batch: Batch, by: Member) -> BatchReply:
    places = {at: Place(place=at, role=role) for at, role in batch.controls.items()}
    tubes = Tube.objects.filter(aliquot__batch=batch).order_by("suffix")
    for at, label, code, retired in tubes.values_list(
        "place", "label", "aliquot__code", "aliquot__is_retired"
    ):
        if retired:
            places[at] = Place(place=at, role=REPLACED)
        else:
            places.setdefault(at, Place(place=at, role=SAMPLE, code=code)).labels.append(label)
    in_order = [places[at] for at in LAYOUTS[batch.layout].in_order(list(places))]
    return BatchReply(
        id=batch.pk, lab=batch.lab.name, number=batch.number, layout=batch.layout, places=in_order
    )


def grid(batch: Batch, by: Member) -> dict[str, Any]:
    """For the page: a plate in blocks of 12 columns, each of which fits a sheet of paper."""
    layout, places = LAYOUTS[batch.layout], {p.place: p for p in read(batch, by).places}
    blocks = []
    for first in range(1, layout.columns, 12):
        columns = range(first, first + 12)
        rows = {row: [places.get(layout.name(row, c)) for c in columns] for row in layout.rows}
        if any(map(any, rows.values())):
            blocks.append({"columns": columns, "rows": rows})
    return {"layout": layout, "blocks": blocks, "multiplexes": _multiplexes(batch)}


def _multiplexes(batch: Batch) -> list[str]:
    return batch.round.method.groups(batch.round.assay_version.rules)


def _file(
    batch: Batch, title: str, query: Mapping[str, Any], headers: list[str], rows: list[list[str]]
) -> Attachment:
    name = f"{batch.round} - {batch.lab} - {batch} - {title}"
    return spreadsheet(name, query.get("export", "csv"), headers, rows)


def plate_map(batch: Batch, by: Member, query: Mapping[str, Any]) -> Attachment:
    """A plate as it lies on the bench; a chip or a sequence as a list."""
    layout, places = LAYOUTS[batch.layout], {p.place: p.text for p in read(batch, by).places}
    if layout.columns == 1:
        return _file(batch, "Map", query, [layout.place, "Holds"], [*map(list, places.items())])
    columns = range(1, layout.columns + 1)
    rows = [[row, *(places.get(layout.name(row, c), "") for c in columns)] for row in layout.rows]
    return _file(batch, "Map", query, ["Row", *map(str, columns)], rows)


def sample_list(batch: Batch, by: Member, query: Mapping[str, Any]) -> Attachment:
    """The map is run once for each multiplex, and once for each tube where tubes share a place."""
    places = [place for place in read(batch, by).places if place.role != REPLACED]
    sharing = max((len(place.labels) for place in places), default=0)
    runs = [(m, tube) for m in _multiplexes(batch) or [""] for tube in range(sharing)]
    rows = []
    for run, (multiplex, tube) in enumerate(runs, 1):
        ending = "".join(filter(str.isalnum, multiplex))
        for place in places:
            title, sample_type = ROLES[place.role]
            # A control's place keeps its name apart from that of another in the same run.
            words = [place.labels[tube]] if place.labels else [*title.split(), place.place]
            name = "_".join(filter(None, [*words, ending]))
            rows.append([place.place, name, sample_type, multiplex, str(run)])
    headers = [LAYOUTS[batch.layout].place, "Sample Name", "Sample Type", "Multiplex", "Run"]
    return _file(batch, "Sample list", query, headers, rows)
