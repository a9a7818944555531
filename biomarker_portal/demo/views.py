from collections.abc import Callable

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from apps.core.accounts.views import sign_in
from apps.core.downloads import Attachment
from apps.studies.access import memberships
from biomarker_portal.demo import cast, msa_study


def _files_to_upload() -> dict[str, tuple[str, Callable[[], bytes]]]:
    study = msa_study.find()
    if study is None:
        return {}
    return dict(list(msa_study.exports(study.rounds.get(name=msa_study.RUNNING)).items())[1:])


@login_not_required
def choose_role(request: HttpRequest) -> HttpResponse:
    chosen = request.POST.get("role")
    if chosen in {part.key for part in cast.CAST} and msa_study.find():
        user = cast.user(chosen)
        sign_in(request, user)
        mine = list(memberships(user))
        return redirect("study", mine[0].study_id) if len(mine) == 1 else redirect("studies")
    context = {
        "title": "Try Biomarker Portal",
        "cast": cast.CAST,
        "password": cast.PASSWORD,
        "files": [(name, lab) for name, (lab, _) in _files_to_upload().items()],
        "running": msa_study.RUNNING,
    }
    return render(request, "demo/roles.html", context)


@login_not_required
def simulated_export(request: HttpRequest, name: str) -> HttpResponseBase:
    files = _files_to_upload()
    if name not in files:
        raise Http404
    return Attachment(name, files[name][1]()).response()
