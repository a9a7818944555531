from collections.abc import Callable

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from apps.core.accounts.views import sign_in
from apps.core.downloads import Attachment
from biomarker_portal.demo import cast, loading, msa_study
from biomarker_portal.demo.catalogue import EXHIBITS
from biomarker_portal.demo.models import Load


def _files_to_upload() -> dict[str, tuple[str, Callable[[], bytes]]]:
    load = loading.loads().get("msa")
    if not (load and load.is_ready and (study := msa_study.find())):
        return {}
    return dict(list(msa_study.exports(study.rounds.get(name=msa_study.RUNNING)).items())[1:])


def _chosen(loads: dict[str, Load], wanted: str) -> Load:
    """By its key, or by the ID of the study that the visitor comes from; else the first."""
    for key, load in loads.items():
        if wanted == key or ((study := EXHIBITS[key].find()) and wanted == str(study.pk)):
            return load
    return next(iter(loads.values()))


@login_not_required
def choose_role(request: HttpRequest) -> HttpResponse:
    """Only the demo's own studies: this needs no sign-in, and a visitor's may hold real data."""
    loads = loading.loads()
    load = _chosen(loads, request.GET.get("study", ""))
    exhibit = EXHIBITS[load.key]
    study = exhibit.find() if load.is_ready else None
    parts, tour = (cast.parts_in(study), exhibit.tour(study)) if study else ([], [])
    if study and request.method == "POST":
        stop = {stop.button: stop for stop in tour}.get(request.POST.get("stop", ""))
        role = stop.role if stop else request.POST.get("role", "")
        if role in {part.key for part in parts}:
            sign_in(request, cast.user(role))
            return redirect(stop.path) if stop else redirect("study", study.pk)
    context = {
        "title": "Try Biomarker Portal",
        "exhibits": [(EXHIBITS[key], one) for key, one in loads.items()],
        "exhibit": exhibit,
        "chosen": load,
        "pending": sum(one.is_pending for one in loads.values()),
        "cast": parts,
        "tour": tour,
        "password": cast.PASSWORD,
        "running": msa_study.RUNNING,
    }
    if load.key == "msa":
        context["files"] = [(name, lab) for name, (lab, _) in _files_to_upload().items()]
    return render(request, "demo/roles.html", context)


@login_not_required
def simulated_export(request: HttpRequest, name: str) -> HttpResponseBase:
    files = _files_to_upload()
    if name not in files:
        raise Http404
    return Attachment(name, files[name][1]()).response()
