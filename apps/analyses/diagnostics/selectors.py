from itertools import combinations
from typing import Any

from django.db.models import Q, QuerySet

from apps.analyses import selectors as analyses
from apps.analyses.frozen import selectors as frozen
from apps.analyses.models import Analysis, FrozenModel
from apps.randomization.models import Round
from apps.randomization.selectors import rounds
from apps.studies.models import Lab, Member
from biomarker_science.report import Report

MOST_MODELS = 4
PARTS = ("heat_maps", "validation", "peak_errors")


def has_spectra(round: Round, by: Member) -> bool:
    step = round.method.features
    return step is not None and step.x_label == "m/z"


def of_assay(round: Round, by: Member) -> QuerySet[FrozenModel]:
    rows = frozen.finished(by).filter(assay_version__assay=round.assay_version.assay_id)
    return rows.order_by("-number")


def of_other_rounds(round: Round, by: Member) -> QuerySet[FrozenModel]:
    return of_assay(round, by).exclude(analysis__round=round)


def _latest(runs: QuerySet[Analysis]) -> dict[str, Any] | None:
    if not (run := runs.order_by("created_at").last()):
        return None
    answer = run.report and run.report["answer"]
    return {"id": run.pk, "answer": answer, "is_stale": analyses.is_stale(run), "job": run.job}


def of_model(model: FrozenModel, by: Member) -> list[dict[str, Any]]:
    """Its training round, then the assay's others, with the newest run of each diagnostic."""
    if not model.file_id:
        return []
    runs = analyses.analyses(by).filter(settings__frozen=model.file_id)
    runs = runs.exclude(Q(name="heat_maps") & ~Q(settings__around=[]))  # Not of its own peaks.
    same = rounds(by).filter(assay_version__assay=model.assay_version.assay_id)
    return [
        {
            "round": round.pk,
            "name": round.name,
            "is_training": round == model.analysis.round,
            "is_revealed": round.is_revealed,
            "has_spectra": has_spectra(round, by),
            **{name: _latest(runs.filter(round=round, name=name)) for name in PARTS},
        }
        for round in sorted(same, key=lambda round: (round != model.analysis.round, round.name))
    ]


def matrices(round: Round, by: Member) -> list[Report]:
    """From what the member may read of each model's agreement, and from nothing else."""
    from biomarker_science.analyses.agreement.two_models import side_by_side  # loads SciPy

    scored = [part for part in frozen.agreement(round, by) if part["report"]]
    newest = sorted(part["scored_at"] for part in scored)[-MOST_MODELS:]
    reports = [
        (p["name"], Report.model_validate(p["report"])) for p in scored if p["scored_at"] in newest
    ]
    labs = list(Lab.objects.filter(study=by.study).values_list("name", flat=True))
    return [side_by_side(dict(two), labs) for two in combinations(reports, 2)]
