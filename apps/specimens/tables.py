from collections.abc import Iterator
from typing import Any

from django.db.models import Q

from apps.core.listing import Column, typed
from apps.specimens import schemas, selectors
from apps.specimens.models import Participant, Specimen, Visit
from apps.studies import selectors as design
from apps.studies.endpoints import Withheld
from apps.studies.models import Member
from apps.studies.registers import Reference, Register
from apps.studies.registers.declaration import YES_NO, Values
from apps.studies.roles import Permission
from apps.studies.tables import PENDING

NO_CONSENT = "This participant has withdrawn consent, so nothing new is recorded for them."


def _consent(path: str, *derived: Column) -> dict[str, Any]:
    """What a withdrawal means for a register whose rows reach its date by `path`."""

    def match(text: str) -> Q:
        if text.lower() in ("any", "none"):
            return Q(**{f"{path}__isnull": text.lower() == "none"})
        return Q(**{path: typed(text, "date", "withdrawn_on")})

    mark = Column(
        "withdrawn_on",
        "Consent withdrawn",
        path,
        type="date",
        description="The day of the participant's withdrawal. Filter by a date, any or none.",
        filter=True,
        match=match,
    )
    return {
        "derived": [*derived, mark],
        "options": {mark.name: {"any": "yes", "none": "no"}},
        "set_elsewhere": {
            mark.name: "This differs from what is stored. Record or undo a withdrawal with its "
            "reason, on the participant's page or at participants/ID/withdrawal/."
        },
        "withheld": Withheld(match("any"), "participants who have withdrawn consent"),
    }


def _check_participant(
    new: Values | None, old: Values | None, by: Member
) -> Iterator[tuple[str, str]]:
    if old and old["withdrawn_on"] and new is None:
        yield "participant", "A participant who has withdrawn consent stays, to be counted."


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
    check=_check_participant,
    **_consent("withdrawn_on"),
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
            closed=("withdrawn_on", NO_CONSENT),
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
    **_consent(
        "participant__withdrawn_on", Column("site", path="participant__site__name", filter=True)
    ),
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
            closed=("participant__withdrawn_on", NO_CONSENT),
        )
    ],
    **_consent(
        "visit__participant__withdrawn_on",
        Column(
            "in_round",
            "In a round",
            type="boolean",
            labels=YES_NO,
            filter=True,
        ),
    ),
    filters=["type"],
    off_page=["frozen_at", "storage_celsius"],
    extensible=True,
    check=_check_specimen,
    empty="Add visits first, then each tube that was taken at them.",
)
