"""What an analysis has found becomes part of a new assay version."""

from pydantic import BaseModel

from apps.analyses import selectors, setups
from apps.analyses.models import Analysis
from apps.core import audit
from apps.core.inputs.schema import validate
from apps.studies.access import hold, service
from apps.studies.models import Assay, Member
from apps.studies.roles import Permission
from apps.studies.schemas import Nothing
from apps.studies.services.setup import revise_assay
from biomarker_science.refusal import Refusal


def offered(analysis: Analysis) -> str:
    """What there is to take over, such as "limits", or nothing."""
    adoption = setups.of(analysis.name).adoption
    found = adoption and analysis.report and analysis.report["artifacts"].get(adoption.artifact)
    return adoption.artifact if adoption and found else ""


def require_adoptable(analysis: Analysis, by: Member) -> None:
    if not offered(analysis):
        raise Refusal("Only a finished analysis with limits or references has any to take over.")
    if selectors.is_stale(analysis):
        raise Refusal("The round's data have changed since this ran. Have it run again first.")


def _revised(assay: Assay, analysis: Analysis) -> BaseModel:
    adoption, version = setups.of(analysis.name).adoption, assay.latest
    assert adoption
    assert analysis.report
    settings = version.rules.model_dump()
    changed = settings | adoption.changes(version, analysis.report["artifacts"][adoption.artifact])
    if changed == settings:
        raise Refusal(f"{version} already has these {adoption.artifact}.")
    return validate(assay.method.settings, changed)


@service(Permission.SET_UP)
def adopt(analysis: Analysis, data: Nothing, *, by: Member) -> Assay:
    """A new assay version: the newest one, with this analysis's findings. No round moves to it."""
    require_adoptable(analysis, by)
    assay = analysis.round.assay_version.assay
    hold(assay.study)
    revise_assay(assay, _revised(assay, analysis), by=by)
    audit.record(f"{analysis.name}.adopted", analysis, by=by, new={"assay": str(assay.latest)})
    return assay
