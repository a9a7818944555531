from django.db.models import Count, Q, QuerySet

from apps.randomization import selectors
from apps.randomization.models import Batch, Round
from apps.studies.access import looks_up
from apps.studies.models import Member
from apps.studies.roles import Role


@looks_up("batch")
def batches(by: Member) -> QuerySet[Batch]:
    """The bench's own, and all of them for the repository, which packs by them."""
    rows = Batch.objects.select_related("lab", "round__assay_version__assay")
    if by.has(Role.REPOSITORY):
        return rows.filter(round__study=by.study_id)
    return selectors.on_bench(rows, by)


def of_round(round: Round, by: Member) -> QuerySet[Batch]:
    rows = batches(by).filter(round=round)
    if not by.has(Role.REPOSITORY):
        rows = selectors.of_round(rows, round, by)
    return rows.annotate(codes=Count("aliquots", filter=Q(aliquots__is_retired=False)))
