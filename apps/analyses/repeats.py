"""Taking up a report's offer to run again without a suspect stratum."""

from typing import Any

from pydantic import Field

from apps.analyses import schemas, selectors, services
from apps.analyses.models import Analysis
from apps.core.inputs.forms import Choices
from apps.core.inputs.schema import Input
from apps.studies.access import service
from apps.studies.endpoints import Action
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.analyses.registry import ON_REQUEST
from biomarker_science.refusal import Refusal


class Offer(Input):
    offer: int = Field(
        ge=1, title="Offer", description="Which of the report's repeats, counting from 1."
    )
    accuracy: bool = Field(
        default=False,
        title="Repeat the round's accuracy analysis instead",
        description="Only from a bias audit. The audit's own row filters apply too.",
    )


def _offers(analysis: Analysis, by: Member) -> list[dict[str, Any]]:
    selectors.require_revealed(analysis.round, by)
    offers = (analysis.report or {}).get("repeats")
    if not offers or analysis.name not in ON_REQUEST:
        raise Refusal("This analysis offers no repeat.")
    return offers


@service(Permission.ANALYSE)
def repeat(analysis: Analysis, data: Offer, *, by: Member) -> Analysis:
    """The same settings and lab with the offer's filters added. The first analysis stays."""
    offers = _offers(analysis, by)
    if data.offer > len(offers):
        raise Refusal(f"The report's last offer is number {len(offers)}.", field="offer")
    name, settings, offer = analysis.name, analysis.settings, offers[data.offer - 1]
    where = list(dict.fromkeys([*settings.get("where", []), *offer["where"]]))
    if data.accuracy:
        if name != "bias":
            raise Refusal("Only a bias audit offers this. Leave it out.", field="accuracy")
        if analysis.round.method.step:
            raise Refusal("This assay has no marker of its own. Leave it out.", field="accuracy")
        name, settings = "accuracy", services.usual_settings("accuracy", analysis.round)
    notes = [services.EXPLORATORY, f"A repeat, chosen with the results in view. {offer['label']}."]
    settings = settings | {"where": where}
    return services.queue(analysis.round, name, settings, analysis.lab, by, False, notes)


def _choices(analysis: Analysis, by: Member) -> Choices:
    return {"offer": {str(n): o["label"] for n, o in enumerate(_offers(analysis, by), 1)}}


REPEAT = Action(
    "Repeat without a stratum",
    repeat,
    Offer,
    then="analysis",
    to_result=True,
    intro="The repeat is listed as exploratory, beside the analysis that it repeats.",
    button="Run the repeat",
    reply=schemas.AnalysisReply,
    choices=_choices,
    hide=lambda analysis, by: (
        [] if analysis.name == "bias" and not analysis.round.method.step else ["accuracy"]
    ),
    ready=_offers,
)
