"""The demo's accounts: one for each role, named after it."""

from collections.abc import Collection
from dataclasses import dataclass

from django.contrib.auth.hashers import make_password
from django.utils.text import slugify

from apps.core.models import User
from apps.studies import schemas
from apps.studies.models import Invitation, Member, Study
from apps.studies.roles import Role
from apps.studies.services import people, setup

PASSWORD = "demo"
TESTING_LAB, QC_LAB, FIRST_SITE = "Testing lab", "QC lab", "Site A"


@dataclass(frozen=True)
class Part:
    key: str
    name: str
    role: Role
    side: str
    hint: str
    site: str = ""
    lab: str = ""

    @property
    def email(self) -> str:
        return f"{self.key}@demo.example"


CAST = [
    Part(
        "statistician",
        "Statistician",
        Role.STATISTICIAN,
        "Clinic",
        "Read the finished round's report.",
    ),
    Part(
        "coordinator",
        "Coordinator",
        Role.COORDINATOR,
        "Clinic",
        "Follow the labs, lock a round, or start a study.",
    ),
    Part(
        "data-manager", "Data manager", Role.DATA_MANAGER, "Clinic", "Import and correct records."
    ),
    Part(
        "site", "Site A", Role.SITE, "Clinic", "Answer a query, or enrol someone.", site=FIRST_SITE
    ),
    Part("monitor", "Monitor", Role.MONITOR, "Clinic", "Read the audit trail."),
    Part("repository", "Repository", Role.REPOSITORY, "Key", "See labels, tubes and shipments."),
    Part(
        "lab",
        "Testing lab",
        Role.LAB,
        "Bench",
        "Upload results, and look at the calls.",
        lab=TESTING_LAB,
    ),
    Part("qc-lab", "QC lab", Role.LAB, "Bench", "Check in a shipment, then upload.", lab=QC_LAB),
    Part("qc-reviewer", "QC reviewer", Role.QC_REVIEWER, "Bench", "Settle flagged calls."),
]


def create_accounts() -> None:
    password = make_password(PASSWORD)
    for part in CAST:
        rights = dict.fromkeys(
            ("can_create_studies", "is_administrator"), part.key == "coordinator"
        )
        account = {
            "name": f"Demo {part.key.replace('-', ' ').replace('qc', 'QC')}",
            "password": password,
        }
        User.objects.get_or_create(email=part.email, defaults={**account, **rights})


def user(key: str) -> User:
    return User.objects.get(email=next(part.email for part in CAST if part.key == key))


def member(study: Study, key: str) -> Member:
    return Member.objects.get(study=study, user=user(key))


def simulator(lab: str) -> User:
    """For a lab that the cast has no part for. Nobody can sign in as it."""
    account = {"name": f"Simulator for {lab} (no person)", "password": make_password(None)}
    return User.objects.get_or_create(email=f"{slugify(lab)}@demo.example", defaults=account)[0]


def technician(study: Study, lab: str) -> Member:
    key = next((part.key for part in CAST if part.lab == lab), None)
    return Member.objects.get(study=study, user=user(key) if key else simulator(lab))


def found_study(name: str, description: str) -> Member:
    data = schemas.StudyInput(name=name, description=description)
    return setup.create_study(data, by=user("coordinator"), simulated=True)


def parts_in(study: Study) -> list[Part]:
    present = set(Member.objects.filter(study=study).exclude(roles=[]).values_list("user__email"))
    return [part for part in CAST if (part.email,) in present]


def join(founder: Member, person: User, **post: object) -> None:
    data = schemas.NewInvitation.model_validate({**post, "email": person.email})
    invited = people.invite(founder.study, data, by=founder)
    people.accept_invitation(Invitation.objects.get(pk=invited.id), by=person)


def invite_everyone(founder: Member, labs: Collection[str]) -> None:
    """Everyone whose lab, if they have one, is among the study's `labs`."""
    for part in CAST:
        post = {"roles": [part.role.value], "site": part.site, "lab": part.lab}
        if part.email == founder.user.email:
            people.change_roles(founder, schemas.Roles.model_validate(post), by=founder)
        elif not part.lab or part.lab in labs:
            join(founder, user(part.key), **post)
