import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from django.db.models import Case, Count, F, FilteredRelation, Q, QuerySet, When

from apps.assays import measurements
from apps.assays.models import Assignment, LabSetup, PendingCalls, Result, Run, Settlement, Upload
from apps.assays.models.runs import HAS_RESULT
from apps.assays.schemas import LabTotals, ResultReply
from apps.core.bulk import text
from apps.core.totals import remembered
from apps.randomization.models import Aliquot, Round
from apps.randomization.selectors import labs_in, of_round, on_bench
from apps.studies.access import looks_up
from apps.studies.models import Lab, Member
from apps.studies.roles import Permission, Role
from biomarker_science.refusal import Refusal

_CONTEXT = ("lab", "round__assay_version__assay")


@looks_up("upload")
def uploads(by: Member) -> QuerySet[Upload]:
    return on_bench(Upload.objects.select_related("job", *_CONTEXT), by)


@looks_up("run")
def runs(by: Member) -> QuerySet[Run]:
    return on_bench(Run.objects.select_related("file", *_CONTEXT), by)


def withheld_runs(round: Round, by: Member) -> QuerySet[Run]:
    """Those whose content the center may not read, as it holds someone who has withdrawn."""
    if not by.at_center:
        return Run.objects.none()
    gone = round.aliquots.exclude(pk__in=on_bench(round.aliquots.all(), by).values("pk"))
    holding = Q(pk__in=Assignment.objects.filter(aliquot__in=gone).values("run"))
    if round.state != Round.State.OPEN:
        # Nothing records whose readings are in a file that a lab never confirmed.
        holding |= Q(lab__in=gone.values("lab")) & ~Q(state__in=Run.CONFIRMED)
    return round.runs.filter(holding)


def require_readable(run: Run, by: Member) -> None:
    if withheld_runs(run.round, by).filter(pk=run.pk).exists():
        raise Refusal(
            "This file may hold readings of someone who has withdrawn consent, so it stays with "
            "the lab. Everyone else's results are in the round's lists."
        )


def current_results(round: Round) -> QuerySet[Result]:
    """Every lab's results under the round's assay version. Not narrowed by member."""
    return Result.objects.filter(aliquot__round=round, assay_version=round.assay_version_id)


def with_results(round: Round) -> QuerySet[Any]:
    """The IDs of the codes that have every result which their lab owes."""
    owed = round.method.outcomes
    have = current_results(round).filter(HAS_RESULT, analyte__in=owed).values("aliquot")
    return have.annotate(n=Count("analyte")).filter(n=len(owed)).values("aliquot")


def results(round: Round, by: Member) -> QuerySet[Result]:
    return of_round(current_results(round), round, by, via="aliquot__")


def with_review(rows: QuerySet[Result]) -> QuerySet[Any]:
    """Adds each call's `review` state and, where it is overridden, the automatic call and why."""

    def if_overridden(name: str) -> Case:
        overridden = Q(settled__state=Settlement.State.OVERRIDDEN)
        return Case(When(overridden, then=f"settled__decision__{name}"))

    own = Q(aliquot__settlements__analyte=F("analyte"))
    return rows.annotate(
        settled=FilteredRelation("aliquot__settlements", condition=own),
        review=F("settled__state"),
        automatic_status=if_overridden("automatic_status"),
        automatic_value=if_overridden("automatic_value"),
        override_reason=if_overridden("reason"),
    )


def reviewed_results(round: Round, by: Member) -> QuerySet[Any]:
    return with_review(results(round, by))


def fingerprint(result: Mapping[str, Any]) -> str:
    """Changes with the call, so that nobody settles one that they have not seen."""
    said = [result[name] for name in ("status", "value", "reason", "flags", "numbers")]
    return hashlib.sha256(repr(said).encode()).hexdigest()[:16]


def pending_calls(round: Round, by: Member) -> QuerySet[PendingCalls]:
    return of_round(PendingCalls.objects.select_related("job"), round, by)


def lab_settings(round: Round, lab: Lab) -> Any:
    """What the lab stated for this round, or else last stated for this kind of assay."""
    of_kind = LabSetup.objects.filter(lab=lab, round__assay_version__assay__kind=round.method.name)
    stated = of_kind.filter(round=round).first() or of_kind.order_by("pk").last()
    return round.method.lab_settings.model_validate(stated.settings if stated else {})


def code_detail(aliquot: Aliquot, by: Member) -> dict[str, Any]:
    round = aliquot.round
    method = round.method
    order = method.reported
    found = {}
    for row in reviewed_results(round, by).filter(aliquot=aliquot).values():
        detail = dict(zip(method.details, row["numbers"], strict=True))
        more = {"detail": detail, "fingerprint": fingerprint(row)}
        found[row["analyte"]] = ResultReply.model_validate(row | more)
    uses = measurements.uses_of([aliquot.pk])
    current, seen = measurements.in_force(uses), measurements.readings_of(uses, method)
    upload_of = dict(aliquot.assignments.values_list(text("run"), "run__upload"))
    return {
        "code": aliquot.code,
        "lab": aliquot.lab.name,
        "position": aliquot.position,
        "results": [found[analyte] for analyte in order if analyte in found],
        "readings": [
            {
                **seen[use.run, use.position]._asdict(),
                "tube": use.tube,
                "upload": upload_of[use.run],
                "analytes": [a for a in use.analytes if current[use.sample, use.tube, a] is use],
            }
            for use in uses
        ],
    }


@remembered
def progress(round: Round) -> dict[tuple[Any, int | None], Counter[str]]:
    """By lab and batch: codes, and how many are reported and called. Not narrowed by member."""
    found: dict[Any, Counter[str]] = defaultdict(Counter)
    codes = round.aliquots.filter(is_retired=False).values_list("lab", "batch__number")
    for lab, batch, count in codes.annotate(Count("pk")):
        found[lab, batch]["codes"] = count
    scores = current_results(round).filter(analyte=round.method.score, aliquot__is_retired=False)
    counts = scores.values_list("aliquot__lab", "aliquot__batch__number").annotate(
        reported=Count("analyte", filter=~Q(status=Result.INCOMPLETE)),
        called=Count("analyte", filter=HAS_RESULT),
    )
    for lab, batch, reported, called in counts:
        found[lab, batch].update(reported=reported, called=called)
    return dict(found)


def totals(round: Round, by: Member) -> list[LabTotals]:
    """Bench totals: counts by lab, with no code and nothing about a participant."""
    if not (by.can(Permission.VIEW_TOTALS) or by.has(Role.LAB)):
        return []
    done: dict[Any, Counter[str]] = defaultdict(Counter)
    for (lab_id, _), counts in progress(round).items():
        done[lab_id] += counts
    unsettled = round.uploads.filter(state__in=Upload.UNSETTLED)
    waiting = dict(unsettled.values_list("lab").annotate(Count("pk")))
    return [
        LabTotals(
            lab=lab.name,
            kind=lab.kind,
            uploads_waiting=waiting.get(lab.pk, 0),
            **{name: done[lab.pk][name] for name in ("codes", "reported", "called")},
        )
        for lab in labs_in(round, by)
    ]
