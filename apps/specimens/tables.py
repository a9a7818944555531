from collections.abc import Iterator

from apps.core.listing import Column
from apps.specimens import schemas, selectors
from apps.specimens.models import Participant, Specimen, Visit
from apps.studies import selectors as design
from apps.studies.models import Member
from apps.studies.registers import Reference, Register
from apps.studies.registers.declaration import Values
from apps.studies.roles import Permission
from apps.studies.tables import PENDING


def _check_specimen(
    new: Values | None, old: Values | None, by: Member
) -> Iterator[tuple[str, str]]:
    if new and new["collected_at"] and new["frozen_at"] and new["frozen_at"] < new["collected_at"]:
        yield "frozen_at", "This is before the specimen was collected."
    if old and old["in_round"]:
        for name in ("participant", "visit", "type"):
            if new is None or new[name] != old[name]:
                yield name, "This specimen is in a round, so it keeps its visit and its type."
                return


PARTICIPANTS = Register(
    Participant,
    "participant",
    schemas.ParticipantRow,
    key=("participant",),
    rows=selectors.participants,
    view=Permission.VIEW_PARTICIPANTS,
    write=Permission.RECORD,
    paths={"participant": "code"},
    references=[
        Reference("site", {"site": "name"}, design.sites, "You have no such site.", listed=True),
        Reference(
            "cohort", {"cohort": "name"}, design.cohorts, "There is no such cohort.", listed=True
        ),
    ],
    extensible=True,
    followed_by="visit",
    empty="A site or a data manager adds participants, one by one or from a file.",
)
VISITS = Register(
    Visit,
    "visit",
    schemas.VisitRow,
    key=("participant", "visit"),
    rows=selectors.visits,
    view=Permission.VIEW_PARTICIPANTS,
    write=Permission.RECORD,
    paths={"visit": "name"},
    references=[
        Reference(
            "participant",
            {"participant": "code"},
            selectors.participants,
            "You have no such participant. Add the participants first.",
        ),
        Reference(
            "outcome",
            {"outcome": "name"},
            design.groups,
            "There is no such outcome group.",
            listed=True,
            blank=PENDING,
        ),
    ],
    extensible=True,
    followed_by="specimen",
    intro="A visit holds the outcome. To add it later, import participant, visit and outcome.",
    empty="Add participants first, then a visit for each time that specimens were taken.",
)
SPECIMENS = Register(
    Specimen,
    "specimen",
    schemas.SpecimenRow,
    key=("barcode",),
    rows=selectors.specimens,
    view=Permission.VIEW_PARTICIPANTS,
    write=Permission.RECORD,
    references=[
        Reference(
            "visit",
            {"participant": "participant__code", "visit": "name"},
            selectors.visits,
            "You have no such visit. Add the visits first.",
        )
    ],
    derived=[
        Column(
            "in_round",
            "In a round",
            type="boolean",
            labels={True: "yes", False: "no"},
            filter=True,
        )
    ],
    off_page=["frozen_at", "storage_celsius"],
    extensible=True,
    check=_check_specimen,
    empty="Add visits first, then each tube that was taken at them.",
)
