from apps.assays.models import Recall
from apps.assays.recall import selectors, versions
from apps.assays.recall.schemas import NewRecall
from apps.assays.services import calls
from apps.core import audit
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in
from apps.randomization.services.rounds import changing, require_unlocked
from apps.studies.access import service
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.refusal import Refusal


def require_recallable(round: Round, by: Member) -> None:
    require_unlocked(round)
    if round.recalls.filter(state=Recall.State.PENDING).exists():
        raise Refusal("The round is being called again already. Wait until that is done.")
    if not selectors.newer_versions(round).exists():
        raise Refusal(
            f"{round.assay_version} is the newest. Change the assay under Set-up to make another."
        )


@service(Permission.RECALL)
def recall(round: Round, data: NewRecall, *, by: Member) -> Recall:
    """Have the round called under a newer version. There is no trial run, so none goes unseen."""
    with changing(round):
        require_recallable(round, by)
        newer = {version.number: version for version in selectors.newer_versions(round)}
        if data.version not in newer:
            numbers = ", ".join(map(str, newer))
            raise Refusal(f"Choose a newer version than the round's: {numbers}.", field="version")
        old, new = round.assay_version, newer[data.version]
        versions.require_fit(round, new)
        made = Recall.objects.create(
            round=round, old_version=old, new_version=new, reason=data.reason, by=by
        )
        changed = versions.changed_settings(old, new)
        audit.record(
            "round.recalled",
            round,
            by=by,
            old={"assay": str(old), **{row["setting"]: row["old"] for row in changed}},
            new={"assay": str(new), **{row["setting"]: row["new"] for row in changed}},
            reason=data.reason,
        )
        # Pending calls keep the lock waiting, and their job takes up the recall.
        labs = list(labs_in(round, by))
        for lab in labs:
            calls.request(round, lab, [])
        if not labs:
            calls.change_version(round)
            made.refresh_from_db()
    return made
