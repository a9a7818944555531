import time

from django.db.models import Exists

from apps.assays import reading
from apps.assays.models import Recall, Run, Upload
from apps.assays.services import calls
from apps.core.jobs import Attempt, enqueue, register
from apps.randomization.models import Round
from apps.randomization.services.rounds import hold_round
from biomarker_science.refusal import Refusal

# A long upload is read by one job after another, so none nears its limit or holds up other labs.
TURN_SECONDS = 60
TRIES_A_FILE = 3


@register("assays.read")
def read_upload(attempt: Attempt, upload: str) -> None:
    """A file that cannot be read is named with its cause, and does not sink the others."""
    found = Upload.objects.select_related("round__assay_version__assay").get(pk=upload)
    # Not narrowed to the upload, by whose index Postgres might search every run for each one.
    unread = Run.objects.filter(state=Run.State.PENDING, arrays=None)
    method, runs, total = (
        found.round.method,
        list(unread.filter(upload=found).select_related("file")),
        found.runs.count(),
    )
    # After a lost worker the turn is one file, so that further losses count against that file.
    tries, left = attempt.job.attempts, len(runs)
    until = time.monotonic() + (TURN_SECONDS if tries == 1 else 0)
    for run in runs:
        attempt.progress(1 - left / total)
        try:
            if tries > TRIES_A_FILE:
                message = "The worker stopped each time it came to this file. Send it again alone."
                raise Refusal(message, source=run.name)
            reading.read(run, method)
        except Refusal as refusal:
            run.state, run.reason = Run.State.UNREADABLE, str(refusal).replace("\0", "\ufffd")
        # Kept at once and not at the commit: any attempt would write the same, and only once.
        fields = ["state", "reason", *reading.FIELDS]
        unread.filter(pk=run.pk).update(**{name: getattr(run, name) for name in fields})
        left -= 1
        if time.monotonic() >= until:
            break
    with attempt.commit():
        hold_round(found.round)
        if left:
            found.job = enqueue("assays.read", queue="uploads", upload=found.pk)
        else:
            # The round may have been recalled meanwhile.
            reading.bring_up_to_date(found.round, found.round.method)
            readable = found.runs.filter(state=Run.State.PENDING).exists()
            found.state = Upload.State.REVIEW if readable else Upload.State.UNREADABLE
        found.save(update_fields=["state", "job"])


@register("assays.call")
def call_codes(attempt: Attempt, round: str) -> None:
    recall = Recall.objects.filter(round__pk=round, state=Recall.State.PENDING)
    found = Round.objects.annotate(recalled=Exists(recall)).get(pk=round)
    # Reading every file again may take minutes, during which the labs must be able to work.
    pending = recall.first() if found.recalled else None
    ahead = reading.read_ahead(found, pending.new_version.method) if pending else []
    with attempt.commit():
        hold_round(found)
        calls.make(found, ahead)
