from typing import Any

from django.http import HttpRequest

from apps.coordination.dashboard import accrual, actions
from apps.studies.endpoints.pages import DetailPage
from apps.studies.roles import Permission


class HomePage(DetailPage):
    """The center lands on its dashboard, and everyone else on their own list."""

    detail = actions.TO_DO

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if self.member.at_center:
            self.detail = actions.DASHBOARD
        return super().get(request, *args, **kwargs)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        if not self.member.at_center and self.member.can(Permission.VIEW_PARTICIPANTS):
            context["accrual"] = accrual.accrual(self.member)
        return context


class ControlsPage(DetailPage):
    """One analyte and measure at a time, beginning with the one that most needs a look."""

    detail = actions.CONTROLS

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        charts: dict[str, list[Any]] = {}
        for series in context["detail"]["series"]:
            charts.setdefault(f"{series.analyte}, {series.measure}", []).append(series)
        flagged = {name: sum(s.flagged for s in listed) for name, listed in charts.items()}
        asked = self.request.GET.get("chart")
        chosen = max(flagged, key=lambda name: (name == asked, flagged[name]), default="")
        return {**context, "flagged": flagged, "chosen": chosen, "charts": charts.get(chosen)}
