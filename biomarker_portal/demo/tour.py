from typing import Any, NamedTuple

from django.urls import reverse

from apps.analyses.models import Analysis, FrozenModel
from apps.studies.models import Study


class Stop(NamedTuple):
    """A step of a study's story. Its button signs in as `role` and opens `path`."""

    title: str
    text: str
    button: str
    path: str
    role: str = "statistician"


class Pages:
    """The paths of what the loader made. A visitor may add more, so the earliest are taken."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.models = FrozenModel.objects.filter(study=study).exclude(file=None).order_by("number")

    def of(self, route: str, thing: Any) -> str:
        return reverse(route, args=[self.study.pk, thing.pk])

    def analysis(self, name: str) -> str:
        named = Analysis.objects.filter(round__study=self.study, name=name).defer("report")
        return self.of("analysis", named.exclude(report=None).earliest("created_at"))
