"""Tube labels to print. Nothing on one says whose the tube is, or which lab it goes to."""

from typing import Any, Literal

import segno
from django.core.paginator import Paginator
from pydantic import Field

from apps.core import audit
from apps.core.inputs.schema import Input, Text, validate
from apps.randomization.custody import selectors
from apps.randomization.custody.schemas import Number
from apps.randomization.models import Round, Tube
from apps.randomization.selectors import labs_in
from apps.studies import selectors as design
from apps.studies.endpoints.pages import StudyPage
from apps.studies.roles import Permission

# Each paper's name, and how many labels a page holds. Their sizes are in static/custody.css.
PAPERS = {
    "a4": ("A4 sheet, 65 of 38.1 × 21.2 mm", 65),
    "letter": ("Letter sheet, 80 of 1.75 × 0.5 in", 80),
    "roll": ("Roll, 38 × 13 mm", 1),
}
# A whole number of sheets of either kind.
AT_A_TIME = 1040


class Printing(Input):
    lab: Text = ""
    wave: Number | None = None
    label: Text = Field("", description="Prints these again, whatever their state.")
    made: bool = False
    paper: Literal["a4", "letter", "roll"] = "a4"
    part: Number = 1


def qr_code(label: str) -> str:
    """Not Micro QR, which many scanners cannot read. Level Q outlasts some frost."""
    return segno.make_qr(label, error="q").svg_inline(omitsize=True, svgclass=None, lineclass=None)


class LabelsPage(StudyPage):
    template_name = "custody/labels.html"
    permission = Permission.HANDLE_TUBES

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        round: Round = self.target
        asked = validate(Printing, {name: text for name, text in self.request.GET.items() if text})
        labs = labs_in(round, self.member)
        tubes = selectors.usable(round, self.member)
        if asked.lab:
            tubes = tubes.filter(aliquot__lab=design.by_name(labs, asked.lab, "lab"))
        if asked.wave:
            tubes = tubes.filter(aliquot__wave__number=asked.wave)
        if asked.label:
            tubes = tubes.filter(label__istartswith=asked.label)
        else:
            states = [Tube.State.PLANNED, *([Tube.State.ALIQUOTED] if asked.made else [])]
            tubes = tubes.filter(state__in=states)
        rows = tubes.order_by(*selectors.PACKING_ORDER).values("label", "type", "place")
        part = Paginator(rows, AT_A_TIME).get_page(asked.part)
        labels = [{**tube, "qr": qr_code(tube["label"])} for tube in part]
        if labels:
            new = {"labels": len(labels), **asked.model_dump(exclude_defaults=True)}
            audit.record("labels.shown", round, by=self.member, new=new, sealed_by=round.pk)
        size = PAPERS[asked.paper][1]
        return super().get_context_data(
            title="Tube labels",
            asked=asked,
            labs=labs,
            waves=round.waves.order_by("number"),
            papers={paper: name for paper, (name, _) in PAPERS.items()},
            part=part,
            sheets=[labels[first : first + size] for first in range(0, len(labels), size)],
        )
