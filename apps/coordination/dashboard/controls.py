"""Levey-Jennings charts of each lab's reference sample."""

from collections import defaultdict
from typing import Any

import numpy as np
from django.urls import reverse
from pydantic import Field

from apps.assays.models import ControlValue, Run
from apps.coordination.dashboard.labs import RAN
from apps.core.inputs.schema import Reply
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in, sees_bench
from apps.studies.models import Member
from biomarker_science.report.monitoring import control_figure
from biomarker_science.stats.control_chart import ControlChart, control_chart


class Series(Reply):
    lab: str
    analyte: str
    measure: str
    values: list[float]
    notes: list[str] = Field(description="For each value, why it stands out, or nothing.")
    links: list[str] = Field(description="Each value's upload, for those who may see it.")
    limits: ControlChart | None = Field(description="Null until there are five accepted values.")

    @property
    def flagged(self) -> int:
        return sum(map(bool, self.notes))

    @property
    def figure(self) -> dict[str, Any]:
        return control_figure(self.measure, self.values, self.links, self.notes, self.limits)


class ControlCharts(Reply):
    series: list[Series]


def series(round: Round, by: Member) -> list[Series]:
    rows = ControlValue.objects.filter(
        run__round=round, run__lab__in=labs_in(round, by), run__state__in=RAN
    ).order_by("run__upload__confirmed_at", "run__number", "position", "pk")
    points = defaultdict(list)
    for lab, analyte, measure, *point in rows.values_list(
        "run__lab__name", "analyte", "measure", "value", "run__state", "run__upload"
    ):
        points[lab, analyte, measure].append(point)
    visible = {
        upload for listed in points.values() for *_, upload in listed if sees_bench(round, by)
    }
    link = {upload: reverse("upload", args=[by.study_id, upload]) for upload in visible}
    found = []
    for (lab, analyte, measure), listed in sorted(points.items()):
        values, states, uploads = zip(*listed, strict=True)
        accepted = np.array(states) == Run.State.ACTIVE.value
        limits = control_chart(np.array(values), accepted)
        flags = limits.flags if limits else [""] * len(values)
        found.append(
            Series(
                lab=lab,
                analyte=analyte,
                measure=measure,
                values=list(values),
                notes=[
                    flag or ("" if ok else "run rejected")
                    for flag, ok in zip(flags, accepted, strict=True)
                ],
                links=[link.get(upload, "") for upload in uploads],
                limits=limits,
            )
        )
    return found
