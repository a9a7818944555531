"""Results as the bench reads them: a grid of codes by analytes, and one code's peaks."""

from collections import defaultdict
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef

from apps.assays import measurements, selectors
from apps.assays.models import Result, Settlement
from apps.assays.overrides import selectors as review
from apps.assays.tables import takes_uploads
from apps.randomization.models import Aliquot
from apps.randomization.selectors import of_round
from apps.randomization.tables import lab_options
from apps.studies.endpoints.pages import StudyPage
from apps.studies.models import Member
from apps.studies.roles import Permission

GRID_ROWS = 50
FLAGGED, OVERRIDDEN = "flagged", Settlement.State.OVERRIDDEN


class GridPage(StudyPage):
    template_name = "assays/grid.html"
    permission = Permission.VIEW_BENCH

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        round, member = self.target, self.member
        asked = {
            name: self.request.GET.get(name, "").replace("\0", "")
            for name in ("lab", "search", "status")
        }
        method = round.method
        codes = of_round(Aliquot.objects.filter(is_retired=False), round, member)
        codes = codes.select_related("lab").order_by("-lab__kind", "lab__name", "position")
        results = selectors.results(round, member)
        scores = results.filter(analyte=method.score, aliquot__is_retired=False)
        if asked["lab"]:
            codes = codes.filter(lab__name=asked["lab"])
            scores = scores.filter(aliquot__lab__name=asked["lab"])
        own = Result.objects.filter(aliquot=OuterRef("pk"), assay_version=round.assay_version_id)
        counts = dict(scores.values_list("status").annotate(Count("analyte")))
        unreported = codes.count() - sum(counts.values())
        if asked["status"] == FLAGGED:
            own = own.exclude(flags="")
        elif asked["status"] == OVERRIDDEN:
            own = selectors.with_review(own).filter(review=OVERRIDDEN)
        elif asked["status"]:
            own = own.filter(analyte=method.score, status=asked["status"])
        if sought := asked["search"].strip()[:9]:
            codes = codes.filter(code__icontains=sought)
        page = Paginator(codes.filter(Exists(own)), GRID_ROWS).get_page(
            self.request.GET.get("page")
        )
        found: dict[Any, dict[str, Any]] = defaultdict(dict)
        fields = [
            "aliquot",
            "analyte",
            "value",
            "qualifier",
            "status",
            "positive",
            "reason",
            "flags",
            "review",
            "automatic_status",
        ]
        on_page = selectors.with_review(results.filter(aliquot__in=[code.pk for code in page]))
        for result in on_page.values(*fields):
            result["automatic"] = method.statuses.get(result["automatic_status"])
            result["word"] = method.statuses[result["status"]]
            found[result["aliquot"]][result["analyte"]] = result
        analytes = method.analytes(round.assay_version.rules)
        return super().get_context_data(
            title="Calls",
            page=page,
            analytes=analytes,
            rows=[
                (code, found[code.pk].get(method.score), [found[code.pk].get(a) for a in analytes])
                for code in page
            ],
            counts=[(s, word, counts[s]) for s, word in method.statuses.items() if s in counts],
            unreported=unreported,
            labs=lab_options(round, member)["lab"],
            asked=asked,
            pending=list(selectors.pending_calls(round, member)),
            to_review=review.queue(round, member).count(),
            takes_uploads=takes_uploads(round, member),
        )


def one_call(aliquot: Aliquot, by: Member, asked: str | None) -> dict[str, Any]:
    """A code's results, and the peaks of the marker asked for."""
    round = aliquot.round
    method, detail = round.method, selectors.code_detail(aliquot, by)
    found = {result.analyte: result for result in detail["results"]}
    score = found.pop(method.score, None)
    extras = [(label, found.pop(name)) for name, label in method.extras.items() if name in found]
    # Without a choice, the call that most needs a look.
    chosen = max(
        found.values(),
        key=lambda r: (r.analyte == asked, bool(r.positive), bool(r.flags)),
        default=None,
    )
    figure = None
    if chosen and (measured := measurements.for_calling([aliquot.pk])):
        row = {**vars(chosen), **chosen.detail}
        if chosen.automatic_status:
            row["reason"] = f"Overridden from {method.statuses[chosen.automatic_status]}"
        stated = selectors.lab_settings(round, aliquot.lab)
        figure = method.figure(*measured, chosen.analyte, row, round.assay_version.rules, stated)
    return {
        "score": score,
        "extras": extras,
        "results": list(found.values()),
        "chosen": chosen,
        "figure": figure,
        "readings": detail["readings"],
        "words": method.statuses,
    }


class CodePage(StudyPage):
    template_name = "assays/code.html"
    permission = Permission.VIEW_BENCH

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        aliquot, by = self.target, self.member
        shown = one_call(aliquot, by, self.request.GET.get("analyte"))
        fit = shown["score"] and shown["score"].status not in review.BEYOND_REVIEW
        return super().get_context_data(
            title=aliquot.code,
            reviewable=fit and not aliquot.is_retired and review.may_review(aliquot.round, by),
            **shown,
        )
