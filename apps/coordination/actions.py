"""The pages that draw on every other app: a round's overview and the audit trail."""

import json
from typing import Any

from django.db.models import Q, QuerySet
from pydantic import AliasPath, Field

from apps.analyses.selectors import latest_revision
from apps.assays.schemas import LabTotals
from apps.assays.selectors import totals
from apps.assays.tables import takes_uploads
from apps.coordination import todo
from apps.core.inputs.schema import Reply
from apps.core.listing import Column
from apps.core.models import AuditEntry
from apps.core.templatetags.cells import in_words
from apps.randomization.models import Round
from apps.randomization.schemas import RoundReply
from apps.randomization.selectors import labs_in
from apps.studies.actions import settings_on_page
from apps.studies.endpoints import Detail, Listing
from apps.studies.models import Member, Study
from apps.studies.roles import Permission
from apps.validation.schemas import RevisionReply, TwoPeopleReply
from apps.validation.selectors import unblinding


class QualificationReply(Reply):
    lab: str = Field(validation_alias=AliasPath("lab", "name"))
    samples: int
    concordant: int
    passed: bool


class RoundOverview(Reply):
    round: RoundReply
    totals: list[LabTotals]
    qualifications: list[QualificationReply]
    revision: RevisionReply | None
    unblinding: TwoPeopleReply | None


def _overview(round: Round, by: Member) -> dict[str, Any]:
    return {
        "round": round,
        "totals": totals(round, by),
        "qualifications": list(
            round.qualifications.filter(lab__in=labs_in(round, by)).order_by("lab__name")
        ),
        "revision": latest_revision(round) if by.at_center else None,
        "unblinding": unblinding(round) if by.at_center else None,
    }


def _trail(study: Study, by: Member) -> QuerySet[AuditEntry]:
    """Entries from a round's bench or key open with the round."""
    revealed = study.rounds.filter(state__in=Round.REVEALED).values("pk")
    return AuditEntry.objects.filter(
        Q(sealed_by=None) | Q(sealed_by__in=revealed), study_id=study.pk
    )


def _values(name: str) -> Column:
    def text(values: Any) -> str:
        return json.dumps(values, ensure_ascii=False) if values else ""

    title = f"{name.capitalize()} values"
    return Column(name, title, convert=text, show=in_words, description="As JSON.")


ROUND = Detail(
    "Round",
    Permission.VIEW_ROUNDS,
    _overview,
    RoundOverview,
    "coordination/round.html",
    context=lambda round, by: {
        "tasks": list(todo.for_round(round, by)),
        "takes_uploads": takes_uploads(round, by),
        **settings_on_page(round.assay_version),
    },
)
AUDIT = Listing(
    "Audit trail",
    Permission.VIEW_AUDIT,
    rows=_trail,
    columns=[
        Column("at", "When (UTC)", type="date-time"),
        Column("by", path="actor__email", search=True),
        Column("action", search=True),
        Column("subject", search=True),
        _values("old"),
        _values("new"),
        Column("reason"),
    ],
    ordering=["-at", "-pk"],
    intro="Entries that name a code, a file or a result appear when their round is unblinded.",
    empty="Every change to the study is recorded here.",
)
