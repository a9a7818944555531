from typing import Any

from django.db.models import Count, QuerySet

from apps.assays.models import ChangedCall, Recall
from apps.assays.recall.versions import changed_settings
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in, of_round, rounds, sees_bench
from apps.studies.access import looks_up
from apps.studies.models import AssayVersion, Member


@looks_up("recall")
def recalls(by: Member) -> QuerySet[Recall]:
    related = ("round__assay_version__assay", "old_version__assay", "new_version__assay")
    return Recall.objects.filter(round__in=rounds(by)).select_related(*related)


def newer_versions(round: Round) -> QuerySet[AssayVersion]:
    now = round.assay_version
    return now.assay.versions.filter(number__gt=now.number).order_by("-number")


def changed_calls(recall: Recall, by: Member) -> QuerySet[ChangedCall]:
    return of_round(recall.changed_calls.all(), recall.round, by, via="aliquot__")


def detail(recall: Recall, by: Member) -> dict[str, Any]:
    """A blind center gets no count: it chose the settings, so it knows which way calls went."""
    changed = dict(recall.changed_calls.values_list("aliquot__lab").annotate(Count("pk")))
    is_counted = recall.state == Recall.State.DONE and sees_bench(recall.round, by)
    labs = labs_in(recall.round, by) if is_counted else ()
    return {
        "recall": recall,
        # The clinic wrote it, and may have named a participant.
        "reason": recall.reason if by.at_center else None,
        "settings": changed_settings(recall.old_version, recall.new_version),
        "labs": [{"lab": lab.name, "changed": changed.get(lab.pk, 0)} for lab in labs],
    }
