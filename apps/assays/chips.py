"""An upload's chips and spots, held against the lab's randomized layout."""

from apps.assays import measurements
from apps.assays.measurements import Seen
from apps.assays.models import Upload
from apps.core.bulk import text
from apps.randomization.models import Tube
from biomarker_science.design.chips import Seat, Spotted, misplaced
from biomarker_science.design.layouts import CHIP, LAYOUTS, REFERENCE

ON_CHIPS = [name for name, layout in LAYOUTS.items() if layout is CHIP]


def check(upload: Upload, placed: list[tuple[Seen, str]]) -> list[tuple[Seen, str]]:
    """Of readings with their codes ("" for a reference), those out of place, with the cause."""
    placed = [(seen, code) for seen, code in placed if seen.plate or seen.spot]
    if not placed:
        return []
    batches = upload.round.batches.filter(lab=upload.lab, layout__in=ON_CHIPS)
    references = {
        number: [spot for spot, role in controls.items() if role == REFERENCE]
        for number, controls in batches.values_list("number", "controls")
    }
    tubes = Tube.objects.filter(aliquot__batch__in=batches)
    rows = tubes.values_list(text("aliquot"), "aliquot__code", "aliquot__batch__number", "place")
    codes = {aliquot: code for aliquot, code, _, _ in rows}
    seats = {code: Seat(batch, place) for _, code, batch, place in rows}
    uses = measurements.uses_of(codes)
    stored = measurements.readings_of(uses, upload.round.method)
    earlier = [Spotted(codes[use.sample], stored[use.run, use.position].plate, "") for use in uses]
    new = [Spotted(code, seen.plate, seen.spot) for seen, code in placed]
    return [(placed[at][0], cause) for at, cause in misplaced(new, earlier, seats, references)]
