from typing import Any

from django.db.models import QuerySet

from apps.analyses import clinical
from apps.analyses.selectors import latest_revision
from apps.assays.overrides.selectors import review_counts
from apps.assays.selectors import totals
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in
from apps.randomization.services.kits import claim_kits
from apps.studies.access import looks_up
from apps.studies.models import Member
from apps.validation.models import Amendment, Plan, Unblinding

_PEOPLE = ("asked_by__user", "approved_by__user")


@looks_up("amendment")
def amendments(by: Member) -> QuerySet[Amendment]:
    rows = Amendment.objects.filter(round__study=by.study).select_related("revision", *_PEOPLE)
    return rows if by.at_center else rows.none()


def plan(round: Round) -> Plan | None:
    return round.plans.order_by("number").last()


def unblinding(round: Round) -> Unblinding | None:
    return Unblinding.objects.filter(round=round).select_related(*_PEOPLE).first()


def gaps(round: Round, by: Member) -> list[str]:
    """What a lock would freeze unfinished."""
    found = []
    for lab in totals(round, by):
        if lab.reported < lab.codes:
            found.append(f"{lab.lab} has no result for {lab.codes - lab.reported:,} of its codes.")
        if lab.uploads_waiting:
            found.append(f"{lab.lab} has not confirmed {lab.uploads_waiting:,} of its uploads.")
    counts = review_counts(round)
    # With no count, which in a small wave would hint at its results.
    found += [
        f"{lab} has calls that nobody has reviewed."
        for lab in labs_in(round, by)
        if counts[lab.pk].unsettled
    ]
    if stray := len(claim_kits(round, dry_run=True).problems):
        found.append(f"Kits whose specimens are recorded wrongly, and so are left out: {stray:,}.")
    consenting = round.inclusions.filter(visit__participant__withdrawn_on=None)
    if pending := consenting.filter(visit__outcome=None).count():
        found.append(f"The outcome is pending for {pending:,} of the round's visits.")
    return found


def unamended(round: Round) -> list[dict[str, Any]]:
    """Edits to the round's visits since its latest revision, which its analyses do not see."""
    revision = latest_revision(round)
    return clinical.differences(clinical.frozen(revision), clinical.live(round)) if revision else []


def history(round: Round, by: Member) -> dict[str, Any]:
    return {
        "revisions": list(round.revisions.order_by("-number")),
        "amendments": list(amendments(by).filter(round=round).order_by("-asked_at")),
        "unamended": unamended(round),
    }
