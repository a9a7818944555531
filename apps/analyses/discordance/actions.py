from typing import Any

from apps.analyses.discordance import selectors
from apps.analyses.discordance.schemas import DiscordantPairs
from apps.assays.views.calls import one_call
from apps.randomization.models import Aliquot
from apps.randomization.selectors import aliquots
from apps.studies.endpoints import Detail
from apps.studies.models import Member
from apps.studies.roles import Permission


def _figures(aliquot: Aliquot, by: Member) -> dict[str, Any]:
    """By aliquot and analyte."""
    figures: dict[Any, dict[str, Any]] = {}
    drawn = aliquot.round.method.analytes(aliquot.round.assay_version.rules)
    for pair in selectors.of_aliquot(aliquot, by).pairs:
        for tube in aliquots(by).filter(pk__in=[tube.id for tube in pair.aliquots]):
            figures.setdefault(tube.pk, {}).update(
                (found.analyte, one_call(tube, by, found.analyte)["figure"])
                for found in pair.differences
                if found.analyte in drawn
            )
    return {"figures": figures}


PAIRS = Detail(
    "Discordant pairs",
    Permission.VIEW_TOTALS,
    selectors.of_round,
    DiscordantPairs,
    "analyses/discordance/pairs.html",
)
PAIR = Detail(
    "A code's discordant pairs",
    Permission.VIEW_TOTALS,
    selectors.of_aliquot,
    DiscordantPairs,
    "analyses/discordance/pair.html",
    context=_figures,
)
