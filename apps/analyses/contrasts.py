"""Starting a table of contrasts, and going on from one of its rows to that classifier."""

from collections.abc import Set
from dataclasses import replace
from typing import Any

from pydantic import Field

from apps.analyses import classifier, dataset, inputs, schemas, selectors, services
from apps.analyses.models import Analysis
from apps.analyses.setups import Setup, Values
from apps.core.inputs.forms import Choices
from apps.core.inputs.schema import Input, validate
from apps.randomization.models import Round
from apps.studies.access import service
from apps.studies.endpoints import Action
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.analyses import cohort
from biomarker_science.analyses.contrasts.choosing import chosen, none_can_run
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import ContrastsSettings
from biomarker_science.refusal import Refusal

NAME = "contrasts"


class NewContrasts(schemas.new_analysis(NAME)):  # type: ignore[misc]
    features: list[str] = classifier.NewClassifier.model_fields["features"]


class ContrastsEstimate(classifier.Estimate):
    """Participants, splits and permutations are the most that any row has."""

    contrasts: list[str]
    not_run: list[str] = Field(description="Those already known to be impossible, with the cause.")


class ContrastsReply(classifier.ClassifierReply):
    estimate: ContrastsEstimate


class Row(Input):
    row: int = Field(ge=1, title="Row", description="Of the table of contrasts, counting from 1.")


def _settle(round: Round, settings: Values, stated: Set[str]) -> Values:
    settings = classifier.SETUP.settle(round, settings, {*stated, "model"})
    if settings["case"] or settings["contrasts"]:
        return settings
    usual = services.usual_settings(NAME, round)
    return settings | {"case": usual["case"], "control": settings["control"] or usual["control"]}


def estimate(round: Round, given: Values) -> ContrastsEstimate:
    settings = validate(ContrastsSettings, inputs.own_settings(round, given))
    visits = Dataset(dataset.visits_of(round, selectors.latest_revision(round)))
    asked, possible, refused = chosen(visits, settings), [], []
    for contrast in asked:
        try:
            cohort.select(visits, settings.model_copy(update={**contrast._asdict(), "where": []}))
        except Refusal as refusal:
            refused.append((contrast, refusal))
        else:
            possible.append(contrast)
    if not possible:
        raise none_can_run(refused)
    each = [settings.of_row(c, model, len(asked)) for c in possible for model in settings.model]
    return ContrastsEstimate(
        **classifier.estimate_of(round, given, each).model_dump(),
        contrasts=list(map(str, possible)),
        not_run=[f"{contrast}: {refusal.problems[0].message}" for contrast, refusal in refused],
    )


@service(Permission.ANALYSE)
def start(round: Round, data: NewContrasts, *, by: Member, dry_run: bool = False) -> Any:
    return classifier.estimated(round, data, NAME, estimate, by, dry_run)


def _form(usual: Action) -> Action:
    form = classifier.SETUP.form(usual)
    return replace(
        form,
        run=start,
        schema=NewContrasts,
        preview="analyses/compounds/estimate.html",
        reply=ContrastsReply,
        initial=lambda round, by: {
            k: v for k, v in form.initial(round, by).items() if k != "model"
        },
        hide=lambda round, by: [*form.hide(round, by), "prevalence", "published_order"],
        first=["case", "control", "contrasts", *form.first[2:]],
    )


SETUP = Setup(settle=_settle, form=_form)


def rows(analysis: Analysis) -> list[dict[str, Any]]:
    """None unless it is a finished table of contrasts."""
    return analysis.report["artifacts"]["rows"] if analysis.name == NAME and analysis.report else []


def _require_rows(analysis: Analysis, by: Member) -> None:
    if not rows(analysis):
        raise Refusal("Only a finished table of contrasts has rows to go on from.")


def row_of(analysis: Analysis, number: int) -> dict[str, Any]:
    if number > len(listed := rows(analysis)):
        raise Refusal(f"The table's last row is number {len(listed)}.", field="row")
    return listed[number - 1]


@service(Permission.ANALYSE)
def go_on(analysis: Analysis, data: Row, *, by: Member) -> Analysis:
    """On unchanged data the classifier gives the row's numbers, and it can be frozen."""
    _require_rows(analysis, by)
    row = row_of(analysis, data.row)
    settings = {k: v for k, v in analysis.settings.items() if k != "contrasts"} | row["settings"]
    notes = [services.EXPLORATORY]
    if (count := len(rows(analysis))) > 1:
        notes.append(
            f"This is one of {count} rows of a table of contrasts ({row['label']}), chosen with "
            "their results in view. Its p does not allow for that."
        )
    return services.queue(analysis.round, classifier.NAME, settings, analysis.lab, by, False, notes)


def _choices(analysis: Analysis, by: Member) -> Choices:
    return {"row": {str(number): row["label"] for number, row in enumerate(rows(analysis), 1)}}


GO_ON = Action(
    "Run a row's classifier",
    go_on,
    Row,
    then="analysis",
    to_result=True,
    intro="It gives the row's numbers again, with its curves and a bias audit, and can be frozen.",
    button="Run the classifier",
    reply=schemas.AnalysisReply,
    choices=_choices,
    ready=_require_rows,
)
