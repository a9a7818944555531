"""The demo's studies, in the order in which they load."""

from collections.abc import Callable
from dataclasses import dataclass

from apps.studies.models import Study
from biomarker_portal.demo import (
    gcms_study,
    msa_study,
    point_of_care_study,
    qpcr_study,
    qpcr_tour,
    seldi_study,
    seldi_tour,
    wisconsin,
)
from biomarker_portal.demo.tour import Stop


@dataclass(frozen=True)
class Exhibit:
    """`load` goes on from wherever it last stopped. `find` gives the study, finished or not."""

    name: str
    hint: str
    find: Callable[[], Study | None]
    load: Callable[[], None]
    tour: Callable[[Study], list[Stop]] = lambda study: []


EXHIBITS = {
    "msa": Exhibit(
        msa_study.NAME,
        "Peaks from a sequencer. One round is finished and one under way.",
        msa_study.find,
        msa_study.load,
    ),
    "point-of-care": Exhibit(
        point_of_care_study.NAME,
        "A reader's value beside a visual reading, with a verdict.",
        point_of_care_study.find,
        point_of_care_study.load,
    ),
    "wisconsin": Exhibit(
        wisconsin.NAME,
        "A finished table in an open round.",
        wisconsin.find,
        wisconsin.load,
    ),
    "gcms": Exhibit(
        gcms_study.NAME,
        "Chromatograms, from blanks and warping to the compounds' names.",
        gcms_study.find,
        gcms_study.load,
        gcms_study.tour,
    ),
    "qpcr": Exhibit(
        qpcr_study.NAME,
        "qPCR, from discovery to a signature, its external validation and its update.",
        qpcr_study.find,
        qpcr_study.load,
        qpcr_tour.tour,
    ),
    "seldi": Exhibit(
        seldi_study.NAME,
        "A guided story: a classifier that looks good, why, and how it fails.",
        seldi_study.find,
        seldi_study.load,
        seldi_tour.tour,
    ),
}
