from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from apps.analyses import selectors as analyses
from apps.analyses.compounds.models import Identification, Library
from apps.analyses.models import Analysis
from apps.randomization.models import Round
from apps.studies.access import looks_up
from apps.studies.models import Member

KIND = "gcms"
SOURCES = ("classifier", "contrasts")


def has_spectra(round: Round) -> bool:
    return round.method.name == KIND


def _readable(by: Member) -> QuerySet[Library]:
    return Library.objects.filter(study=by.study).exclude(entries=None).order_by("-number")


@looks_up("library")
def libraries(by: Member) -> QuerySet[Library]:
    newest = Q(number=Coalesce(Subquery(_readable(by).values("number")[:1]), 0))
    rows = Library.objects.filter(study=by.study).select_related("job", "by__user")
    marked = rows.annotate(is_in_use=ExpressionWrapper(newest, BooleanField()))
    return marked if by.at_center else marked.none()


def library_in_use(by: Member) -> Library | None:
    return _readable(by).defer("first_entries").first()


@looks_up("identification")
def identifications(by: Member) -> QuerySet[Identification]:
    rows = Identification.objects.filter(analysis__in=analyses.analyses(by).values("pk"))
    return rows.select_related("job", "library", "by__user")


def of_analysis(analysis: Analysis, by: Member) -> QuerySet[Identification]:
    return identifications(by).filter(analysis=analysis).defer("report").order_by("-created_at")
