"""What changes a lab's results after confirmation."""

from pydantic import BaseModel

from apps.assays import selectors
from apps.assays.models import LabSetup, Run
from apps.assays.schemas import Withdrawal
from apps.assays.services import calls
from apps.assays.services.uploads import own_labs, require_bench
from apps.core import audit
from apps.randomization.models import Round
from apps.randomization.services.rounds import changing
from apps.studies import selectors as design
from apps.studies.access import service
from apps.studies.models import Member
from apps.studies.roles import Permission
from apps.studies.schemas import Nothing
from biomarker_science.refusal import Refusal


@service(Permission.WITHDRAW_RUN)
def withdraw_run(run: Run, data: Withdrawal, *, by: Member) -> None:
    """Take a run out of every result. Its file stays, and what it superseded is in force again."""
    require_bench(run.round, by)
    with changing(run.round):
        run.refresh_from_db(fields=["state"])
        if run.state not in Run.CONFIRMED:
            raise Refusal(f"Only a confirmed run can be withdrawn. This one is {run.state}.")
        run.state, run.reason = Run.State.WITHDRAWN, data.reason
        run.save(update_fields=["state", "reason"])
        calls.request(run.round, run.lab, run.assignments.values_list("aliquot", flat=True))
        audit.record("run.withdrawn", run, by=by, reason=data.reason, sealed_by=run.round_id)


@service(Permission.RETRY_CALLS)
def retry_calls(round: Round, data: Nothing, *, by: Member) -> None:
    with changing(round):
        calls.retry(round)


def require_instrument(round: Round, by: Member) -> None:
    require_bench(round, by)
    if not round.method.has_lab_settings:
        raise Refusal("This round's assay needs nothing stated about your instrument.")


@service(Permission.UPLOAD)
def state_instrument(round: Round, data: BaseModel, *, by: Member) -> None:
    """The lab's codes in this round are called again under what it now states."""
    require_instrument(round, by)
    stated = data.model_dump(mode="json")
    lab = design.by_name(own_labs(round, by), stated.pop("lab"), "lab")
    with changing(round):
        old = selectors.lab_settings(round, lab).model_dump(mode="json")
        LabSetup.objects.update_or_create(round=round, lab=lab, defaults={"settings": stated})
        if stated != old:
            calls.request(round, lab, round.aliquots.filter(lab=lab).values_list("pk", flat=True))
        audit.record("instrument.stated", lab, by=by, old=old, new=stated, sealed_by=round.pk)
