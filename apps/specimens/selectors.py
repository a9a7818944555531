from typing import TypeVar

from django.db.models import QuerySet

from apps.specimens.models import ClinicalRecord, Participant, Specimen, Visit
from apps.studies.models import Member
from apps.studies.roles import Role

C = TypeVar("C", bound=ClinicalRecord)


def _of_own_sites(model: type[C], by: Member) -> QuerySet[C]:
    rows = model._default_manager
    if by.at_center:
        return rows.filter(study=by.study)
    # A site is of one study. Naming that too would tempt Postgres to walk the whole study's index.
    return rows.filter(**{"site": by.site_id}) if by.has(Role.SITE) and by.site_id else rows.none()


def participants(by: Member) -> QuerySet[Participant]:
    return _of_own_sites(Participant, by)


def visits(by: Member) -> QuerySet[Visit]:
    # Narrowing the participants too lets Postgres walk their index in its order.
    own = {"participant__study": by.study} if by.at_center else {"participant__site": by.site_id}
    return _of_own_sites(Visit, by).filter(**own)


def specimens(by: Member) -> QuerySet[Specimen]:
    return _of_own_sites(Specimen, by)
