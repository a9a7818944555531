"""Results as the bench reads them: a grid of codes by analytes, and one code's peaks."""

from collections import defaultdict
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef

from apps.assays import measurements, selectors
from apps.assays.tables import takes_uploads
from apps.randomization.selectors import aliquots, of_round
from apps.randomization.tables import lab_options
from apps.studies.endpoints.pages import StudyPage
from apps.studies.roles import Permission

GRID_ROWS = 50
FLAGGED = "flagged"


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
        codes = of_round(aliquots(member), round, member).order_by(
            "-lab__kind", "lab__name", "position"
        )
        if asked["lab"]:
            codes = codes.filter(lab__name=asked["lab"])
        results = selectors.results(round, member)
        own = results.filter(aliquot=OuterRef("pk"))
        scores = results.filter(analyte=method.score, aliquot__in=codes)
        counts = dict(scores.values_list("status").annotate(Count("analyte")))
        unreported = codes.count() - sum(counts.values())
        if asked["status"] == FLAGGED:
            own = own.exclude(flags="")
        elif asked["status"]:
            own = own.filter(analyte=method.score, status=asked["status"])
        codes = codes.filter(Exists(own), code__icontains=asked["search"].strip()[:9])
        page = Paginator(codes, GRID_ROWS).get_page(self.request.GET.get("page"))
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
        ]
        for result in results.filter(aliquot__in=[code.pk for code in page]).values(*fields):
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
            takes_uploads=takes_uploads(round, member),
        )


class CodePage(StudyPage):
    template_name = "assays/code.html"
    permission = Permission.VIEW_BENCH

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        aliquot, round = self.target, self.target.round
        method, detail = round.method, selectors.code_detail(aliquot, self.member)
        score = next((r for r in detail["results"] if r.analyte == method.score), None)
        results = [result for result in detail["results"] if result is not score]
        asked = self.request.GET.get("analyte")
        # Without a choice, the call that most needs a look.
        chosen = max(
            results,
            key=lambda r: (r.analyte == asked, bool(r.positive), bool(r.flags)),
            default=None,
        )
        figure = None
        if chosen and (measured := measurements.for_calling([aliquot.pk])):
            row = {**vars(chosen), **chosen.detail}
            stated = selectors.lab_settings(round, aliquot.lab)
            figure = method.figure(
                *measured, chosen.analyte, row, round.assay_version.rules, stated
            )
        return super().get_context_data(
            title=aliquot.code,
            score=score,
            results=results,
            chosen=chosen,
            figure=figure,
            readings=detail["readings"],
            words=method.statuses,
        )
