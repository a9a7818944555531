"""Results as the bench reads them: a grid of codes by analytes, and one code's results."""

from collections import defaultdict
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Count, Exists, OuterRef, QuerySet

from apps.assays import measurements, selectors
from apps.assays.models import Result, Settlement
from apps.assays.overrides import selectors as review
from apps.assays.tables import takes_uploads
from apps.core.totals import count_of, remembered
from apps.randomization.models import Aliquot, Round
from apps.randomization.selectors import of_round
from apps.randomization.tables import lab_options
from apps.studies.endpoints.pages import StudyPage
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.assay_kind import Method

GRID_ROWS, GRID_COLUMNS, MOST_COLUMNS = 50, 12, 30
FLAGGED, OVERRIDDEN = "flagged", Settlement.State.OVERRIDDEN


def _codes(round: Round, by: Member, lab: str) -> QuerySet[Aliquot]:
    codes = of_round(Aliquot.objects.filter(is_retired=False), round, by)
    return codes.filter(lab__name=lab) if lab else codes


def _with_results(round: Round, by: Member, lab: str, status: str) -> QuerySet[Aliquot]:
    own = Result.objects.filter(aliquot=OuterRef("pk"), assay_version=round.assay_version_id)
    if status == FLAGGED:
        own = own.exclude(flags="")
    elif status == OVERRIDDEN:
        own = selectors.with_review(own).filter(review=OVERRIDDEN)
    elif status:
        own = own.filter(analyte=round.method.score, status=status)
    return _codes(round, by, lab).filter(Exists(own))


@remembered
def _by_status(round: Round, by: Member, lab: str) -> dict[str, int]:
    scores = selectors.results(round, by).filter(
        analyte=round.method.score, aliquot__is_retired=False
    )
    scores = scores.filter(aliquot__lab__name=lab) if lab else scores
    return dict(scores.values_list("status").annotate(Count("analyte")))


def parts(method: Method) -> dict[str, str]:
    """The templates in which a kind shows a result."""
    names = ("cell", "legend", "score", "value")
    folder = "trace" if method.features else method.words.templates
    return {name: f"assays/kinds/{folder}/{name}.html" for name in names}


def _is_wide(method: Method) -> bool:
    return bool(method.normalization) or len(method.analytes(method.rules)) > MOST_COLUMNS


def _columns(method: Method, sought: str, number: str | None) -> "Page[str]":
    """A large panel is shown a few analytes at a time, and is searched by name."""
    analytes = method.analytes(method.rules)
    if not _is_wide(method):
        return Paginator(analytes, MOST_COLUMNS).get_page(1)
    parts = [part.strip().casefold() for part in sought.split(",") if part.strip()] or [""]
    named = [name for name in analytes if any(part in name.casefold() for part in parts)]
    return Paginator(named, GRID_COLUMNS).get_page(number)


class GridPage(StudyPage):
    template_name = "assays/grid.html"
    permission = Permission.VIEW_BENCH

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        round, member = self.target, self.member
        asked = {
            name: self.request.GET.get(name, "").replace("\0", "")
            for name in ("lab", "search", "status", "analyte")
        }
        method, results = round.method, selectors.results(round, member)
        labs = lab_options(round, member)["lab"]
        # Only choices that the page offers, so that no address can fill the cache.
        lab = asked["lab"] = asked["lab"] if asked["lab"] in labs else ""
        if asked["status"] not in (*method.statuses, FLAGGED, OVERRIDDEN):
            asked["status"] = ""
        counts = _by_status(round, member, lab)
        unreported = count_of(_codes, round, member, lab) - sum(counts.values())
        scope = round, member, lab, asked["status"]
        codes = _with_results(*scope).select_related("lab").order_by("position", "lab")
        if sought := asked["search"].strip()[:9]:
            pages = Paginator(codes.filter(code__icontains=sought), GRID_ROWS)
        else:
            pages = Paginator(codes, GRID_ROWS)
            pages.count = count_of(_with_results, *scope)
        page = pages.get_page(self.request.GET.get("page"))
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
        columns = _columns(method, asked["analyte"], self.request.GET.get("columns"))
        analytes = list(columns)
        on_page = selectors.with_review(
            results.filter(
                aliquot__in=[code.pk for code in page], analyte__in=[method.score, *analytes]
            )
        )
        for result in on_page.values(*fields):
            result["automatic"] = method.statuses.get(result["automatic_status"])
            result["word"] = method.statuses[result["status"]]
            result["measure"] = method.measured.get(result["analyte"])
            found[result["aliquot"]][result["analyte"]] = result
        return super().get_context_data(
            title="Calls",
            columns=columns,
            is_wide=_is_wide(method),
            page=page,
            analytes=[method.measured[a].label if a in method.measured else a for a in analytes],
            parts=parts(method),
            rows=[
                (code, found[code.pk].get(method.score), [found[code.pk].get(a) for a in analytes])
                for code in page
            ],
            counts=[(s, word, counts[s]) for s, word in method.statuses.items() if s in counts],
            unreported=unreported,
            labs=labs,
            asked=asked,
            pending=list(selectors.pending_calls(round, member)),
            to_review=count_of(review.queue, round, member),
            takes_uploads=takes_uploads(round, member),
        )


def one_call(aliquot: Aliquot, by: Member, asked: str | None) -> dict[str, Any]:
    """A code's results, and the figure of the analyte asked for."""
    round = aliquot.round
    method, detail = round.method, selectors.code_detail(aliquot, by)
    found = {result.analyte: result for result in detail["results"]}
    score = found.get(method.score) if method.stands_alone else found.pop(method.score, None)
    extras = [(label, found.pop(name)) for name, label in method.extras.items() if name in found]
    # Without a choice, the call that most needs a look.
    chosen = max(
        found.values(),
        key=lambda r: (
            r.analyte == asked,
            bool(r.positive) and not method.stands_alone,
            bool(r.flags),
        ),
        default=None,
    )
    figure = None
    if chosen and (measured := measurements.for_calling([aliquot.pk])):
        row = {**vars(chosen), **chosen.detail}
        if chosen.automatic_status:
            row["reason"] = f"Overridden from {method.statuses[chosen.automatic_status]}"
        stated = selectors.lab_settings(round, aliquot.lab)
        figure = method.figure(*measured, chosen.analyte, row, round.assay_version.rules, stated)
    results = list(found.values())
    if is_long := len(results) > MOST_COLUMNS:
        results.sort(key=lambda r: (r is not chosen, r.status != Result.FAILED, not r.flags))
    return {
        "is_long": is_long,
        "score": score,
        "extras": extras,
        "results": results,
        "chosen": chosen,
        "figure": figure,
        "readings": detail["readings"],
        "words": method.statuses,
        "parts": parts(method),
    }


class CodePage(StudyPage):
    template_name = "assays/code.html"
    permission = Permission.VIEW_BENCH

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        aliquot, by = self.target, self.member
        shown = one_call(aliquot, by, self.request.GET.get("analyte"))
        if aliquot.round.method.stands_alone:
            chosen = shown["chosen"]
            fit = (
                chosen
                and (chosen.automatic_status or chosen.status) not in review.NOTHING_TO_SETTLE
            )
        else:
            fit = shown["score"] and shown["score"].status not in review.BEYOND_REVIEW
        return super().get_context_data(
            title=aliquot.code,
            reviewable=fit and not aliquot.is_retired and review.may_review(aliquot.round, by),
            **shown,
        )
