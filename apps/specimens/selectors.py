from typing import TypeVar

from django.db.models import QuerySet

from apps.specimens.models import ClinicalRecord, Participant, Specimen, Visit
from apps.studies.models import Member
from apps.studies.roles import Role

C = TypeVar("C", bound=ClinicalRecord)


def _of_own_sites(model: type[C], site_path: str, by: Member) -> QuerySet[C]:
    rows = model._default_manager.filter(study=by.study)
    if by.at_center:
        return rows
    return rows.filter(**{site_path: by.site_id}) if by.has(Role.SITE) else rows.none()


def participants(by: Member) -> QuerySet[Participant]:
    return _of_own_sites(Participant, "site", by)


def visits(by: Member) -> QuerySet[Visit]:
    # Naming the study twice lets Postgres walk the participants' index in their order.
    return _of_own_sites(Visit, "participant__site", by).filter(participant__study=by.study)


def specimens(by: Member) -> QuerySet[Specimen]:
    return _of_own_sites(Specimen, "site", by)
