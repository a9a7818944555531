"""The page and the API operation. The page's file stays in the browser until the last step."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views import View
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.analyses.quick import form
from apps.analyses.quick.examining import examine
from apps.analyses.quick.schemas import NewTable, TableReply
from apps.analyses.quick.services import take_in
from apps.core.inputs.forms import from_multipart
from apps.core.inputs.schema import validate
from apps.core.pages import signed_in
from apps.studies.endpoints.api import DRY_RUN, ERRORS, is_dry_run, reply
from apps.studies.services.setup import require_founder
from biomarker_science.refusal import Refusal

TITLE = "Analyse a table"


class TablePage(View):
    def _show(self, status: int = 200, **context: Any) -> HttpResponse:
        return render(self.request, "quick/table.html", {"title": TITLE, **context}, status=status)

    def get(self, request: HttpRequest) -> HttpResponse:
        require_founder(signed_in(request))
        return self._show()

    def post(self, request: HttpRequest) -> HttpResponse:
        user = signed_in(request)
        require_founder(user)
        try:
            found = examine(validate(NewTable, form.entered(request.POST, request.FILES)))
            if "columns" not in request.POST:
                return self._show(**form.column_list(found), **form.shown(found))
            tried = "commit" in request.POST
            if not tried or found.questions or found.errors:
                return self._show(400 if tried else 200, tried=tried, **form.shown(found))
            round = take_in(found, by=user)
        except Refusal as refusal:
            return self._show(400, refusal=refusal)
        messages.success(request, " ".join([form.in_words(found), *found.notes]))
        report = reverse("report", args=[round.study_id, round.pk])
        # A script that followed the redirect would use up the message.
        return redirect(report) if request.accepts("text/html") else JsonResponse({"go": report})


class Tables(APIView):
    @extend_schema(
        summary=TITLE,
        description="Makes a study with an open round from one file, and queues its report. A dry "
        "run answers 200 with the guessed mapping, the open questions and the file's errors.",
        parameters=[DRY_RUN],
        request={"multipart/form-data": NewTable},
        responses={200: TableReply, **ERRORS},
    )
    def post(self, request: Request) -> Response:
        user = signed_in(request)
        require_founder(user)
        dry_run, given = is_dry_run(request), request.data
        if isinstance(given, QueryDict):
            given = from_multipart(NewTable, given)
        found = examine(validate(NewTable, given))
        if dry_run:
            return reply(TableReply, found.reply())
        round = take_in(found, by=user)
        return reply(TableReply, found.reply(study=round.study_id, round=round.pk))
