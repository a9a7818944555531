from collections.abc import Iterator
from typing import Any

from django.urls import reverse

from apps.assays.injections import selectors
from apps.assays.injections.schemas import Injection, InjectionLimits, Injections, LabInjections
from apps.studies.endpoints import Detail
from apps.studies.endpoints.pages import DetailPage
from apps.studies.roles import Permission
from biomarker_science.gcms import injections as notes
from biomarker_science.report.monitoring import Point, limits_figure

INJECTIONS = Detail(
    "Blanks and drift",
    Permission.VIEW_BENCH,
    selectors.injections,
    Injections,
    "assays/injections/charts.html",
)
# By the field that is drawn: the chart's title, its axis, and the note of a run beyond its limit.
CHARTS = {
    "area_drift": ("Internal standard’s area", "From median (%)", notes.AREA_DRIFT),
    "time_drift": (
        "Internal standard’s retention time",
        "From median (s)",
        notes.TIME_DRIFT,
    ),
    "carry_over": ("Carry-over into blanks", "Of the sample (%)", notes.CARRY_OVER),
}


class InjectionsPage(DetailPage):
    detail = INJECTIONS

    def _link(self, run: Injection) -> str:
        route, target = ("aliquot", run.aliquot) if run.aliquot else ("upload", run.upload)
        return reverse(route, args=[self.member.study_id, target])

    def _point(self, run: Injection, name: str, beyond: str) -> Point:
        label = f"{run.file}, after {run.after}" if run.after else run.file
        value = getattr(run, name)
        return Point(run.number, value, beyond in run.notes, label, self._link(run), run.batch)

    def _charts(self, lab: LabInjections, limits: InjectionLimits) -> Iterator[tuple[str, Any]]:
        if lab.injections is None:
            return
        for name, (title, axis, beyond) in CHARTS.items():
            limit = getattr(limits, f"max_{name}")
            points = [self._point(run, name, beyond) for run in lab.injections]
            levels = [limit] if name == "carry_over" else [-limit, limit]
            yield title, limits_figure(points, levels, "Injection", axis)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        found = context["detail"]
        labs = [
            {
                "name": lab.lab,
                "batches": lab.batches,
                "totals_only": lab.injections is None,
                "charts": list(self._charts(lab, found.limits)),
                "noted": [(run, self._link(run)) for run in lab.injections or () if run.notes],
            }
            for lab in found.labs
        ]
        return {**context, "labs": labs}
