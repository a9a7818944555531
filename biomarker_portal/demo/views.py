from collections.abc import Callable

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from apps.core.accounts.views import sign_in
from apps.core.downloads import Attachment
from apps.studies.access import memberships
from apps.studies.models import Study
from biomarker_portal.demo import cast, msa_study, point_of_care_study, wisconsin


def _files_to_upload() -> dict[str, tuple[str, Callable[[], bytes]]]:
    study = msa_study.find()
    if study is None:
        return {}
    return dict(list(msa_study.exports(study.rounds.get(name=msa_study.RUNNING)).items())[1:])


def _studies() -> list[tuple[Study, str]]:
    """Only the demo's own: this page needs no sign-in, and a visitor's study may hold real data."""
    real = Study.objects.filter(rounds__uploads__name=wisconsin.FILE, name=wisconsin.NAME).first()
    known = [
        (msa_study.find(), "Peaks from a sequencer. One round is finished and one under way."),
        (point_of_care_study.find(), "A reader's value beside a visual reading, with a verdict."),
        (real, "A finished table in an open round. Clinic roles only, not the site."),
    ]
    return [(study, hint) for study, hint in known if study]


@login_not_required
def choose_role(request: HttpRequest) -> HttpResponse:
    chosen, studies = request.POST.get("role"), _studies()
    if chosen in {part.key for part in cast.CAST} and studies:
        user = cast.user(chosen)
        sign_in(request, user)
        wanted = request.POST.get("study") or str(studies[0][0].pk)
        is_member = wanted in {str(member.study_id) for member in memberships(user)}
        return redirect("study", wanted) if is_member else redirect("studies")
    context = {
        "title": "Try Biomarker Portal",
        "cast": cast.CAST,
        "demo_studies": studies,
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
