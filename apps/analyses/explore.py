"""Starting an exploration: of the assay's own measurements, at every lab unless one is named."""

from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import Field

from apps.analyses import classifier, schemas, services
from apps.analyses.models import Analysis
from apps.analyses.setups import Setup
from apps.core.inputs.forms import Choices
from apps.core.inputs.schema import Text
from apps.randomization.models import Round
from apps.studies.access import service
from apps.studies.endpoints import Action
from apps.studies.models import Member
from apps.studies.roles import Permission

NAME = "explore"


class NewExplore(schemas.new_analysis(NAME)):  # type: ignore[misc]
    features: list[str] = classifier.NewClassifier.model_fields["features"]
    lab: Text = Field("", title="Lab", description="Whose results. By default, every lab's.")


def _usual_lab(round: Round, by: Member) -> str:
    return next(iter(services.pooled_labs(NAME, round, by)), "")


@service(Permission.ANALYSE)
def start(round: Round, data: NewExplore, *, by: Member) -> Analysis:
    usual = {"features": classifier.own_features(round), "lab": _usual_lab(round, by)}
    given = {name: getattr(data, name) or value for name, value in usual.items()}
    return services.start(round, data.model_copy(update=given), name=NAME, by=by)


def _initial(round: Round, by: Member) -> dict[str, Any]:
    return {"features": classifier.ticked_features(round), "lab": _usual_lab(round, by)}


def _choices(usual: Action, round: Round, by: Member) -> Choices:
    return classifier.with_features(usual.choices(round, by), round)


def _form(usual: Action) -> Action:
    return replace(
        usual,
        run=start,
        schema=NewExplore,
        choices=partial(_choices, usual),
        initial=_initial,
        first=["colour", "lab", "features", "case", "control"],
    )


SETUP = Setup(form=_form, pools_labs=True)
