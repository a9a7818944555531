"""A study and its assays."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from pydantic import BaseModel

from apps.core import audit
from apps.core.inputs.schema import describe
from apps.core.models import User
from apps.studies.access import hold, service
from apps.studies.models import Assay, AssayVersion, Member, Study
from apps.studies.roles import Permission, Role, Side
from apps.studies.schemas import NewAssay, StudyInput
from biomarker_science.refusal import Refusal

# All on one side of the blind, so that a new study needs nobody else until it has samples.
FOUNDER_ROLES = [Role.COORDINATOR, Role.DATA_MANAGER, Role.STATISTICIAN]


def require_founder(user: User) -> None:
    if not user.can_create_studies:
        raise PermissionDenied("An administrator has to allow your account to create studies.")


@transaction.atomic
def create_study(data: StudyInput, *, by: User, simulated: bool = False) -> Member:
    require_founder(by)
    study = Study.objects.create(simulated=simulated, **data.model_dump())
    roles = [role.value for role in FOUNDER_ROLES]
    member = Member.objects.create(study=study, user=by, side=Side.CLINIC, roles=roles)
    audit.record("study.created", study, by=member, new={**data.model_dump(), "roles": roles})
    return member


@service(Permission.SET_UP)
def change_study(study: Study, data: StudyInput, *, by: Member) -> Study:
    hold(study)
    sealed = study.rounds.filter(state__in=["blinded", "locked"], waves__isnull=False)
    if data.smallest_wave_group < study.smallest_wave_group and sealed.exists():
        message = "This protects a round that is still blind, so for now it can only be raised."
        raise Refusal(message, field="smallest_wave_group")
    new = data.model_dump()
    old = {name: getattr(study, name) for name in new}
    Study.objects.filter(pk=study.pk).update(**new)
    study.refresh_from_db()
    audit.record("study.changed", study, by=by, old=old, new=new)
    return study


@service(Permission.SET_UP)
def create_assay(study: Study, data: NewAssay, *, by: Member) -> Assay:
    """A new assay starts from its kind's defaults."""
    hold(study)
    if study.assay_set.filter(name__iexact=data.name).exists():
        raise Refusal("The study already has an assay of this name.", field="name")
    assay = Assay.objects.create(study=study, name=data.name, kind=data.kind)
    settings = assay.method.settings().model_dump(mode="json")
    AssayVersion.objects.create(assay=assay, number=1, settings=settings)
    audit.record("assay.created", assay, by=by, new={"kind": assay.kind})
    return assay


@service(Permission.SET_UP)
def revise_assay(assay: Assay, data: BaseModel, *, by: Member) -> Assay:
    """A change makes a new version. A round keeps the version that it has."""
    hold(assay.study)
    old, new = assay.latest, data.model_dump(mode="json")
    # What no form shows stays as it was, unless it is given.
    unseen = set(new) - {spec.name for spec in describe(type(data))} - data.model_fields_set
    before = old.all_settings
    new |= {name: before[name] for name in unseen if name in before}
    if changed := [name for name in new if new[name] != before.get(name)]:
        version = AssayVersion.objects.create(assay=assay, number=old.number + 1, settings=new)
        audit.record(
            "assay.revised",
            version,
            by=by,
            old={name: before.get(name) for name in changed},
            new={name: new[name] for name in changed},
        )
    return assay
