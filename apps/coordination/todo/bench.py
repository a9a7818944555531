"""For labs and the QC reviewer and, in an open round, for the center that stands in for them."""

from collections.abc import Iterator

from apps.analyses.discordance.selectors import count_overall
from apps.assays import repeats, selectors
from apps.assays.models import Run, Upload
from apps.assays.overrides.selectors import may_review, queue
from apps.assays.tables import takes_uploads
from apps.coordination.todo.task import Task, counted, task
from apps.core.totals import count_of
from apps.randomization.custody.selectors import may_receive, to_receive
from apps.randomization.key.splits import sees_splits
from apps.randomization.models import Round
from apps.studies.models import Member
from apps.studies.roles import Role


def _in_the_lab(round: Round, by: Member) -> Iterator[Task]:
    for shipment in to_receive(round, by).order_by("shipped_at"):
        if may_receive(shipment, by):
            text = f"{shipment} to {shipment.lab} has tubes that are not checked in."
            yield task(by, text, "Record receipt", "receive", shipment.pk)
    unsettled = selectors.uploads(by).filter(round=round, state__in=Upload.UNSETTLED)
    for upload in unsettled.filter(lab=by.lab) if by.has(Role.LAB) else unsettled:
        yield task(by, f"{upload} is not confirmed yet.", "Review it", "upload", upload.pk)
    for lab in selectors.totals(round, by):
        if lab.reported < lab.codes and (by.at_center or lab.lab == str(by.lab)):
            if not lab.reported and by.has(Role.LAB):
                text = "The manifest lists your tubes in run order."
                yield task(by, text, "Manifest", "manifest", round.pk)
            left = lab.codes - lab.reported
            text = f"{lab.lab} has no result yet for {left:,} of its {lab.codes:,} codes."
            yield task(by, text, "Upload files", "add-upload", round.pk)
    to_repeat = count_of(repeats.waiting, round, by)
    yield from counted(by, to_repeat, "Samples to repeat", "Repeat list", "repeats", round.pk)


def for_round(round: Round, by: Member) -> Iterator[Task]:
    if takes_uploads(round, by):
        yield from _in_the_lab(round, by)
    if may_review(round, by):
        waiting = count_of(queue, round, by)
        yield from counted(by, waiting, "Calls to review", "Review queue", "review-queue", round.pk)
    if by.has(Role.QC_REVIEWER) and not round.is_frozen:
        rejected = round.runs.filter(state=Run.State.REJECTED).count()
        yield from counted(by, rejected, "Runs whose controls failed", "See runs", "runs", round.pk)
        unproven = round.runs.filter(state=Run.State.ACTIVE).exclude(controls_reason="").count()
        what = "Runs accepted without proof from their controls"
        if round.method.features:
            what = "Spectra accepted on another chip or spot than the layout's"
        yield from counted(by, unproven, what, "See runs", "runs", round.pk)
        if sees_splits(round, by) and not round.method.features:
            what, n = "Split samples whose results disagree", count_overall(round, by)
            yield from counted(by, n, what, "Discordant pairs", "discordant-pairs", round.pk)
        yield task(by, "Look over the labs' calls.", "See the calls", "calls", round.pk)
    if by.has(Role.LAB) and round.is_frozen:
        yield from (Task(str(score)) for score in round.qualifications.filter(lab=by.lab))
        yield task(by, "The round takes no more uploads.", "See the calls", "calls", round.pk)
