from apps.assays import reading
from apps.assays.models import Run, Upload
from apps.assays.services import calls
from apps.core.jobs import Attempt, register
from apps.randomization.models import Round
from apps.randomization.services.rounds import hold_round
from biomarker_science.refusal import Refusal


@register("assays.read")
def read_upload(attempt: Attempt, upload: str) -> None:
    """A file that cannot be read is named with its cause, and does not sink the others."""
    found = Upload.objects.select_related("round__assay_version__assay").get(pk=upload)
    method, runs = found.round.method, list(found.runs.select_related("file"))
    for done, run in enumerate(runs):
        attempt.progress(done / len(runs))
        try:
            # Stored files are addressed by content, so a lost attempt leaves nothing wrong behind.
            reading.read(run, method)
        except Refusal as refusal:
            run.state, run.reason = Run.State.UNREADABLE, str(refusal)
    with attempt.commit():
        hold_round(found.round)
        Run.objects.bulk_update(runs, ["state", "reason", *reading.FIELDS], 200)
        readable = any(run.state == Run.State.PENDING for run in runs)
        found.state = Upload.State.REVIEW if readable else Upload.State.UNREADABLE
        found.save(update_fields=["state"])


@register("assays.call")
def call_codes(attempt: Attempt, round: str) -> None:
    found = Round.objects.get(pk=round)
    with attempt.commit():
        hold_round(found)
        calls.make(found)
