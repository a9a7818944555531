"""The calls that a recall changed."""

from apps.assays.models import ChangedCall, Recall, Result
from apps.core.bulk import copy_rows, frame, text


def record(recall: Recall) -> None:
    """Compare the round's results under the two versions, while both are up to date."""
    results = Result.objects.filter(aliquot__round=recall.round_id, aliquot__is_retired=False)
    old, new = (
        frame(
            results.filter(assay_version=version),
            aliquot_id=text("aliquot"),
            analyte="analyte",
            **{f"{side}_{name}": name for name in ("status", "value")},
        ).astype({f"{side}_value": float})
        for side, version in (("old", recall.old_version_id), ("new", recall.new_version_id))
    )
    both = old.merge(new, "outer", ["aliquot_id", "analyte"])
    both = both.fillna({"old_status": "", "new_status": ""})
    changed = both[both["old_status"] != both["new_status"]]
    if len(changed):
        rows = changed.assign(recall_id=str(recall.pk))
        copy_rows(ChangedCall, {name: rows[name] for name in rows.columns})
