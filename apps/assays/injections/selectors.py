from typing import Any

import pandas as pd

from apps.assays import review
from apps.assays.injections.schemas import Injection, Injections, LabInjections
from apps.assays.models import Assignment, Run
from apps.core.bulk import text
from apps.core.totals import remembered
from apps.randomization.models import Aliquot, Round
from apps.randomization.selectors import labs_in, of_round, sees_bench
from apps.studies.models import Member
from biomarker_science.design.layouts import BLANK
from biomarker_science.gcms.injections import by_batch, track
from biomarker_science.gcms.settings import GcmsSettings

NUMBERS = ["batch", "position", "minutes", "standard_area", "standard_second", "other_signal"]
# A mean before and after a lone upload would give a blind reader that run's own value.
NO_MEANS = dict.fromkeys(["area_drift", "area_sd", "time_drift", "carry_over"])


@remembered
def _runs(round: Round) -> list[dict[str, Any]]:
    """Samples and blanks in use, from what reading them noted. No run's arrays are opened."""
    runs = list(round.runs.filter(state=Run.State.ACTIVE).defer("checks"))
    assigned = Assignment.objects.filter(run__round=round).values_list(
        "run", text("aliquot"), "aliquot__batch__number", "aliquot__position"
    )
    placed = {
        run: {"aliquot": aliquot, "batch": batch, "position": position}
        for run, aliquot, batch, position in assigned
    }
    others = review.roles([run for run in runs if run.pk not in placed])
    blanks = {run.pk for run, _, roles in others if roles == [BLANK]}
    return [
        {
            **{name: run.summary.get(name) for name in (*NUMBERS, "injected_at")},
            **placed.get(run.pk, {"aliquot": None}),
            "lab": str(run.lab_id),
            "file": run.name,
            "upload": str(run.upload_id),
            "is_blank": run.pk in blanks,
        }
        for run in runs
        if run.pk in placed or run.pk in blanks
    ]


def _only(tracked: pd.DataFrame, visible: set[str]) -> pd.DataFrame:
    """The center does not see the runs of people who have withdrawn, or the blanks after them."""
    hidden = tracked.index[~tracked["is_blank"] & ~tracked["aliquot"].isin(visible)]
    return tracked[~tracked.index.isin(hidden) & ~tracked["before"].isin(hidden)]


def _listed(tracked: pd.DataFrame) -> list[Injection]:
    shown = tracked.assign(
        role=tracked["is_blank"].map({True: BLANK, False: "sample"}),
        after=tracked["before"].map(tracked["file"]),
    )
    shown = shown[list(Injection.model_fields)].astype(object)
    rows = shown.where(shown.notna(), None).to_dict("records")
    return [Injection.model_validate(row) for row in rows]


def injections(round: Round, by: Member) -> Injections:
    limits = round.assay_version.rules
    if not isinstance(limits, GcmsSettings):
        return Injections(limits=None, labs=[])
    visible = None
    if sees_bench(round, by):
        visible = set(of_round(Aliquot.objects.all(), round, by).values_list(text("pk"), flat=True))
    runs, labs = _runs(round), []
    for lab in labs_in(round, by):
        if own := [run for run in runs if run["lab"] == str(lab.pk)]:
            tracked = track(pd.DataFrame(own).astype(dict.fromkeys(NUMBERS, float)), limits)
            if visible is None:
                listed, batches = None, [batch | NO_MEANS for batch in by_batch(tracked)]
            else:
                tracked = _only(tracked, visible)
                listed, batches = _listed(tracked), by_batch(tracked)
            totals = {"lab": lab.name, "batches": batches, "injections": listed}
            labs.append(LabInjections.model_validate(totals))
    return Injections.model_validate({"limits": limits, "labs": labs})
