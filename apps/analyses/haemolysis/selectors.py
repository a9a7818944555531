from typing import Any

from django.db.models import QuerySet

from apps.analyses.haemolysis.models import DilutionSeries
from apps.studies.access import looks_up
from apps.studies.models import Member
from biomarker_science.qpcr.names import by_key, key
from biomarker_science.report.measures import listed

KIND = "qpcr"


@looks_up("dilutionseries")
def series(by: Member) -> QuerySet[DilutionSeries]:
    return DilutionSeries.objects.filter(assay__study=by.study).select_related("assay")


def proposal(found: DilutionSeries) -> tuple[dict[str, Any], list[str]]:
    """The newest version's settings with this series' findings, and the changes in words.

    A listed miRNA stays listed unless the series shows it to be unaffected.
    """
    if found.assay.kind != KIND:
        return {}, []
    now, made = found.assay.latest.all_settings, found.report["artifacts"]
    listed_now, cleared = by_key(now["haemolysis_affected"]), by_key(made["unaffected"])
    added = [name for name in made["affected"] if key(name) not in listed_now]
    dropped = [name for name in listed_now.values() if key(name) in cleared]
    curve = made["curve"] or now["haemolysis_curve"]
    changes = {
        f"Signatures will leave out {listed(added)}.": added,
        f"Signatures will no longer leave out {listed(dropped)}.": dropped,
        "Samples will get their contamination from this curve.": curve != now["haemolysis_curve"],
    }
    kept = [name for name in listed_now.values() if name not in dropped]
    new = now | {"haemolysis_affected": kept + added, "haemolysis_curve": curve}
    return new, [words for words, holds in changes.items() if holds]
