"""Starting a signature: the classifier's features, and how long the search will take."""

from collections.abc import Set
from dataclasses import replace
from typing import Any

from pydantic import Field

from apps.analyses import classifier, inputs, schemas, services
from apps.analyses.setups import Setup, Values
from apps.core.inputs.schema import validate
from apps.randomization.models import Round
from apps.studies.access import service
from apps.studies.endpoints import Action
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.analyses.settings import SignatureSettings

NAME = "signature"
# Too small a search to be refused for its time.
SIZE_ONLY = {"permutations": 0, "search": "backward", "candidates": 1, "repeats": 1}


class NewSignature(schemas.new_analysis(NAME)):  # type: ignore[misc]
    features: list[str] = classifier.NewClassifier.model_fields["features"]


class SignatureEstimate(classifier.Estimate):
    folds: int
    repeats: int


class SignatureReply(classifier.ClassifierReply):
    estimate: SignatureEstimate = Field(description="`fits` counts whole searches.")


def _settle(round: Round, settings: Values, stated: Set[str]) -> Values:
    return classifier.SETUP.settle(round, settings, {*stated, "model"})


def estimate(round: Round, given: Values) -> SignatureEstimate:
    asked = validate(SignatureSettings, inputs.own_settings(round, given))
    # The permutations, and whether the search is feasible, follow from the table's size.
    size = classifier.estimate_of(round, given, [asked.model_copy(update=SIZE_ONLY)])
    settings = asked.settled(size.participants, size.features)
    found = classifier.estimate_of(round, given, [settings])
    return SignatureEstimate(**found.model_dump(), folds=settings.folds, repeats=settings.repeats)


@service(Permission.ANALYSE)
def start(round: Round, data: NewSignature, *, by: Member, dry_run: bool = False) -> Any:
    return classifier.estimated(round, data, NAME, estimate, by, dry_run)


def _initial(round: Round, by: Member) -> dict[str, Any]:
    of_assay = {"blanks": classifier.defaults(round)["blanks"]}
    ticked = {"features": classifier.ticked_features(round)}
    return services.usual_settings(NAME, round) | of_assay | ticked


def _form(usual: Action) -> Action:
    return replace(
        classifier.SETUP.form(usual),
        run=start,
        schema=NewSignature,
        preview="analyses/signature_estimate.html",
        reply=SignatureReply,
        initial=_initial,
        first=["case", "control", "lab", "search", "candidates", "features"],
    )


SETUP = Setup(settle=_settle, form=_form)
