"""The page on which a lab checks what was read, and confirms it."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from apps.assays import schemas, selectors
from apps.assays.actions import upload_detail
from apps.assays.models import Run
from apps.assays.services import uploads
from apps.assays.tables import takes_uploads
from apps.core.inputs.schema import describe, validate
from apps.studies.endpoints.pages import StudyPage
from apps.studies.roles import Permission, Role
from apps.studies.schemas import Nothing
from biomarker_science.design.layouts import BLANK, REFERENCE
from biomarker_science.matching import SAMPLE
from biomarker_science.refusal import Problem, Refusal

ROWS_SHOWN, FEW = 100, 10
OF_TRACES = (REFERENCE, BLANK, schemas.IGNORE)


class UploadPage(StudyPage):
    template_name = "assays/upload.html"
    permission = Permission.VIEW_BENCH

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        upload, member = self.target, self.member
        round = upload.round
        stated = selectors.lab_settings(round, upload.lab)
        is_own = not member.has(Role.LAB) or member.lab_id == upload.lab_id
        detail = upload_detail(upload, member)
        runs, method = detail["runs"], round.method
        sought = self.request.GET.get("file", "").strip()
        # A remark that many files share is made once.
        remarks: dict[str, list[Run]] = defaultdict(list)
        for run in runs:
            for said in method.remarks(run.summary) if run.summary else ():
                remarks[said].append(run)
        if found := detail["review"]:
            detail["to_correct"] = found["unmatched"] + found["misplaced"]
        if method.features:
            # Hundreds of files have no controls, and what is wrong with them is listed together.
            detail["doubted"] = [item for item in detail["acceptance"] if not item["checks"]]
            detail["acceptance"] = [item for item in detail["acceptance"] if item["checks"]]
        return super().get_context_data(
            counted=method.words.counts.items(),
            remarks=list(remarks.items()),
            unreadable=[run for run in runs if run.state == Run.State.UNREADABLE],
            files_read=sum(bool(run.arrays_id or run.reason) for run in runs),
            sought=sought,
            listed=[run for run in runs if sought.casefold() in run.name.casefold()],
            few=FEW,
            roles_offered=[r for r in schemas.ROLES if r in OF_TRACES]
            if method.features
            else [r for r in schemas.ROLES if r not in (SAMPLE, BLANK)],
            title=upload.name,
            shown=f":{ROWS_SHOWN}",
            rows_shown=ROWS_SHOWN,
            settles=takes_uploads(round, member) and is_own,
            takes_maps=method.read_mapped
            and takes_uploads(round, member)
            and is_own
            and upload.state in (upload.State.REVIEW, upload.State.UNREADABLE),
            withdraws=member.can(Permission.WITHDRAW_RUN)
            and uploads.works_on(round, member)
            and not round.is_frozen,
            roles=schemas.ROLES,
            groups=round.method.groups(round.assay_version.rules),
            instrument=[
                (s.title, getattr(stated, s.name)) for s in describe(round.method.lab_settings)
            ],
            **{**kwargs, **detail},
        )

    def corrections(self) -> list[dict[str, str]]:
        names = ["sample", "code", "multiplex", "role"]
        columns = zip(*(self.request.POST.getlist(name) for name in names), strict=False)
        return [dict(zip(names, cells, strict=True)) for cells in columns if any(cells[1:])]

    def change_sheet(self) -> None:
        rows = self.corrections()
        given = {"sheet": self.request.FILES.get("sheet"), "rows": rows}
        try:
            uploads.change_sheet(self.target, validate(schemas.Sheet, given), by=self.member)
        except Refusal as refusal:
            if refusal.source:
                raise
            # On this page a row is known by its sample, not by its place among those typed.
            raise Refusal(
                replace(p, row=None, value=rows[p.row - 1]["sample"]) if p.row else p
                for p in refusal.problems
            ) from None

    def confirm(self) -> None:
        form = self.request.POST
        choice = {
            "choices": [value for name, value in form.items() if name.startswith("rerun-")],
            "other_reruns": form.get("other_reruns") or None,
            "leave_out_unmatched": "leave_out_unmatched" in form,
            "controls_reason": form.get("controls_reason", ""),
        }
        try:
            uploads.confirm(self.target, validate(schemas.Confirmation, choice), by=self.member)
        except Refusal as refusal:
            # The API's field names mean nothing here; the tube's label does.
            by_tube = (Problem(p.message, field=p.value) for p in refusal.problems)
            raise Refusal(dict.fromkeys(by_tube)) from None

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form, upload, member = request.POST, self.target, self.member
        try:
            if "discard" in form:
                uploads.discard(upload, Nothing(), by=member)
            elif "confirm" in form:
                self.confirm()
            else:
                self.change_sheet()
        except Refusal as refusal:
            upload.refresh_from_db()
            typed = {row["sample"]: row for row in self.corrections()}
            context = self.get_context_data(
                refusal=refusal, typed=typed, posted=list(form.values())
            )
            return self.render_to_response(context, status=400)
        return redirect(request.path)
