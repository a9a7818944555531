from apps.analyses import dataset
from apps.analyses import selectors as analyses
from apps.analyses.frozen import selectors as frozen
from apps.analyses.schemas import AnalysisReply
from apps.analyses.services import OWN_COLUMNS, usual_settings
from apps.analyses.setups.accuracy import NOT_TESTS
from apps.analyses.updating import schemas, services
from apps.core.inputs.forms import Choices, named
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in
from apps.studies import selectors as design
from apps.studies.endpoints import Action
from apps.studies.models import Member
from biomarker_science.analyses.registry import ANALYSES


def _choices(round: Round, by: Member) -> Choices:
    visits = dataset.visits_of(round, analyses.latest_revision(round)).dropna(axis=1, how="all")
    groups = named(sorted(visits["outcome"].dropna().unique()) if "outcome" in visits else [])
    recorded = [name for name in visits.columns if name == "age" or name not in NOT_TESTS]
    models = frozen.choices(by)
    return {
        "frozen": models,
        "existing_model": models,
        "existing": named(recorded) | ({} if round.method.step else dataset.markers(round)),
        "case": groups,
        "control": groups,
        "lab": design.names(labs_in(round, by)),
    }


def _hidden(round: Round, by: Member) -> list[str]:
    offered = _choices(round, by)
    hidden = [*OWN_COLUMNS, *["existing_model"] * (len(offered["frozen"]) < 2)]
    return hidden if offered["existing"] else [*hidden, "existing", "test_positive"]


UPDATE = Action(
    "Update a frozen model",
    services.start,
    schemas.NewUpdate,
    then="analysis",
    to_result=True,
    intro=f"{ANALYSES['update'].description} The model itself stays as it is: you can freeze the "
    "updated one from the report.",
    button="Run the analysis",
    reply=AnalysisReply,
    choices=_choices,
    initial=lambda round, by: usual_settings("update", round),
    hide=_hidden,
    first=["frozen", "case", "control", "existing", "existing_model", "prevalence"],
    ready=services.require_updatable,
)
