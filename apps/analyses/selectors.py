from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from apps.analyses import clinical, dataset, inputs, setups
from apps.analyses.models import Analysis, Revision
from apps.assays.selectors import current_results
from apps.randomization.models import Round
from apps.randomization.selectors import sees_bench
from apps.studies.access import looks_up
from apps.studies.models import Member
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.analyses.settings import AgreementSettings
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report


def require_revealed(round: Round, by: Member) -> None:
    if not (by.at_center and round.is_revealed):
        raise PermissionDenied("Outcomes and results stay apart until this round is unblinded.")


@looks_up("analysis")
def analyses(by: Member) -> QuerySet[Analysis]:
    rows = Analysis.objects.filter(round__study=by.study, round__state__in=Round.REVEALED)
    related = rows.select_related("job", "lab", "revision", "round__assay_version__assay")
    return related if by.at_center else related.none()


def of_round(round: Round, by: Member) -> QuerySet[Analysis]:
    require_revealed(round, by)
    return analyses(by).filter(round=round)


def latest_revision(round: Round) -> Revision | None:
    return round.revisions.order_by("number").last()


def verdict(round: Round) -> Analysis | None:
    return round.analyses.filter(name="verdict").order_by("created_at").last()


def require_current(round: Round) -> None:
    """A locked round goes on holding someone who withdraws, so it waits for the amendment."""
    revision = latest_revision(round)
    if revision and clinical.unamended_withdrawals(revision):
        raise Refusal(
            f"Someone in {round} has withdrawn consent since its lock. Nothing more is analysed "
            "or exported until an amendment has taken them out."
        )


def standard(round: Round, by: Member) -> list[Analysis]:
    """The parts of the round's report: the newest standard run of each analysis and lab."""
    newest = of_round(round, by).filter(is_standard=True).order_by("name", "lab", "-created_at")
    return sorted(
        newest.distinct("name", "lab"),
        key=lambda a: (a.name != "verdict", a.name != "validation", a.name, str(a.lab)),
    )


def require_fresh(analysis: Analysis) -> None:
    require_current(analysis.round)
    if is_stale(analysis):
        raise Refusal("The round's data have changed since this ran. Run it again first.")


def is_stale(analysis: Analysis) -> bool:
    """Whether its round's data have changed since: by an amendment or, in an open round, at all."""
    if setups.of(analysis.name).is_stale(analysis):
        return True
    if analysis.revision:
        return analysis.revision != latest_revision(analysis.round)
    if not analysis.input_hash:
        return False
    return inputs.hash_now(analysis) != analysis.input_hash


def agreement_so_far(round: Round, by: Member) -> Report | None:
    """Pooled totals, which the center and the QC reviewer may read while the round is blind."""
    # Whether labs agree on a trace's size, or a count of targets, says nothing.
    if round.method.step or not current_results(round).exists():
        return None
    if round.is_revealed:
        require_current(round)
    blind = not sees_bench(round, by)
    data = dataset.build(round, "results", latest_revision(round), score_only=blind)
    judged = "result_value" if round.method.positive_from is None else "result"
    scores = data.table[data.table["marker"] == round.method.score].dropna(subset=judged)
    if (scores.groupby("sample")["lab"].nunique() > 1).sum() < round.study.smallest_wave_group:
        return None
    settings = AgreementSettings(marker=round.method.score)
    executor = LocalExecutor(settings.seed, workers=1)
    if not blind:
        steady = data if round.is_revealed else dataset.renumbered(data)
        return ANALYSES["agreement"].run(steady, settings, executor)
    from biomarker_science.analyses.agreement.blind import run_blind  # loads SciPy

    return run_blind(data, settings, executor)
