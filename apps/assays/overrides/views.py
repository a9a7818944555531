"""Working through the queue: one call a page, with its figure beside the choice."""

from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from apps.assays.models import Decision
from apps.assays.overrides import actions, selectors
from apps.assays.views.calls import one_call
from apps.core.inputs.forms import Choices, SchemaForm
from apps.core.listing import Column, Row
from apps.studies.endpoints.pages import ActionPage, ListPage, StudyPage
from apps.studies.models import Member
from apps.studies.roles import Permission, Role


def _address(route: str, by: Member, call: Row) -> str:
    page = reverse(route, args=[by.study_id, call["aliquot"]])
    return f"{page}?{urlencode({'analyte': call['analyte']})}"


class CallsPage(ListPage):
    """A list whose codes lead to the row's own marker."""

    to_review = False

    def cell(self, column: Column, row: Row, options: Choices) -> dict[str, Any]:
        cell = super().cell(column, row, options)
        if column.link == "aliquot":
            reviews = self.to_review and selectors.may_review(self.target, self.member)
            cell["link"] = _address("settle-call" if reviews else "aliquot", self.member, row)
        return cell


class NextPage(StudyPage):
    permission = Permission.REVIEW_CALLS

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        first = selectors.following(self.target, self.member, "")
        if first and selectors.may_review(self.target, self.member):
            return redirect(_address("settle-call", self.member, first))
        return redirect(self.address("review-queue"))


class SettlePage(ActionPage):
    action = actions.SETTLE

    @cached_property
    def from_code(self) -> bool:
        return self.request.GET.get("from") == "code"

    def place(self, analyte: str) -> str:
        waiting = selectors.queue(self.target.round, self.member).filter(aliquot=self.target)
        return waiting.filter(analyte=analyte).values_list("place", flat=True).first() or ""

    def after(self, place: str) -> str:
        call = selectors.following(self.target.round, self.member, place)
        return _address("settle-call", self.member, call) if call else ""

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        aliquot, by = self.target, self.member
        method = aliquot.round.method
        shown = one_call(aliquot, by, self.request.GET.get("analyte"))
        chosen = shown["chosen"]
        allowed = selectors.choices(method, chosen.automatic_status or chosen.status)
        call = {"aliquot": aliquot, "analyte": chosen.analyte}
        history = selectors.decisions(aliquot.round, by).filter(**call).order_by("-created_at")
        decisions = list(history.select_related("by__user"))
        final = any(d.by_qc_reviewer and d.state in ("kept", "overridden") for d in decisions)
        return super().get_context_data(
            **kwargs,
            **shown,
            decisions=decisions,
            overruled=final and not by.has(Role.QC_REVIEWER),
            choices=[status for status in allowed if status != chosen.status],
            waiting=selectors.queue(aliquot.round, by).count(),
            skip="" if self.from_code else self.after(self.place(call["analyte"])),
        )

    def submit(self, form: SchemaForm) -> HttpResponse:
        data: Any = form.validated(self.schema)
        place = self.place(data.analyte)
        decision: Decision = self.action.run(self.target, data, by=self.member)
        word = self.target.round.method.statuses[decision.status]
        verb = "kept as" if decision.status == decision.automatic_status else "overridden to"
        messages.success(self.request, f"{decision}: {verb} {word}.")
        if self.from_code:
            call = {"aliquot": self.target.pk, "analyte": decision.analyte}
            return redirect(_address("aliquot", self.member, call))
        return redirect(self.after(place) or self.address("review-queue"))
