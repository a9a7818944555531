from typing import Any

from apps.assays.models import Recall
from apps.assays.overrides.actions import ALIQUOT, CODE, LAB
from apps.assays.recall import schemas, selectors, services
from apps.assays.recall.versions import changed_settings
from apps.core.inputs.forms import Choices, named
from apps.core.listing import ID, Column
from apps.randomization.models import Round
from apps.randomization.selectors import sees_bench
from apps.randomization.tables import lab_options
from apps.studies.endpoints import Action, Button, Detail, Listing
from apps.studies.models import Member
from apps.studies.roles import Permission


def _on_offer(round: Round, by: Member) -> dict[str, Any]:
    newer = selectors.newer_versions(round).select_related("assay")
    return {"offers": [(v, changed_settings(round.assay_version, v)) for v in newer]}


def _progress(recall: Recall, by: Member) -> dict[str, Any]:
    waiting = recall.round.pending_calls.select_related("job")
    pending = waiting.first() if recall.state == Recall.State.PENDING else None
    return {"job": pending and pending.job, "sees_bench": sees_bench(recall.round, by)}


def _change_options(recall: Recall, by: Member) -> Choices:
    method = recall.round.method
    versions = recall.old_version, recall.new_version
    analytes = [analyte for version in versions for analyte in method.analytes(version.rules)]
    return {
        **lab_options(recall.round, by),
        "analyte": {method.score: method.score_label, **named(analytes)},
        **dict.fromkeys(["old_status", "new_status"], method.statuses),
    }


RECALL = Action(
    "Recall under a newer assay version",
    services.recall,
    schemas.NewRecall,
    then="recall",
    to_result=True,
    intro="Every code is called again from its stored readings. There is no preview and no way "
    "back, and the recall stays listed with your reason. Where a call changes, a lab's "
    "decision on it lapses, and the call returns to the review queue.",
    button="Call the round again",
    reply=schemas.RecallReply,
    choices=lambda round, by: {
        "version": {v.number: f"Version {v.number}" for v in selectors.newer_versions(round)}
    },
    ready=services.require_recallable,
    context=_on_offer,
    template="assays/new_recall.html",
)
RECALLS = Listing(
    "Recalls",
    Permission.VIEW_BENCH,
    rows=lambda round, by: selectors.recalls(by).filter(round=round),
    columns=[
        Column("created_at", "Started (UTC)", type="date-time", link="recall"),
        Column("old_version", "From version", path="old_version__number", type="integer"),
        Column("new_version", "To version", path="new_version__number", type="integer"),
        Column("state", labels=dict(Recall.State.choices)),
        ID,
    ],
    more_columns=lambda round, by: (
        [Column("by", path="by__user__name"), Column("reason")] if by.at_center else []
    ),
    ordering=["-created_at"],
    intro="Each time that this round was called again under a newer version of its assay.",
    empty="The round has only been called under the version that it was opened with.",
    buttons=[
        Button("Recall", "add-recall", Permission.RECALL, lambda round, by: not round.is_frozen)
    ],
)
DETAIL = Detail(
    "Recall",
    Permission.VIEW_BENCH,
    selectors.detail,
    schemas.RecallDetail,
    "assays/recall.html",
    context=_progress,
)
CHANGED_CALLS = Listing(
    "Changed calls",
    Permission.VIEW_BENCH,
    rows=selectors.changed_calls,
    columns=[
        CODE,
        LAB,
        Column("analyte", filter=True),
        Column("old_status", "Call before", filter=True),
        Column("new_status", "Call after", filter=True),
        Column("old_value", "Value before", type="number", show="{:.5g}".format),
        Column("new_value", "Value after", type="number", show="{:.5g}".format),
        ALIQUOT,
    ],
    ordering=["aliquot__code", "analyte"],
    options=_change_options,
    intro="As they stood at the recall. A blank call means that the marker is not in that panel.",
    empty="This recall has changed no call.",
)
