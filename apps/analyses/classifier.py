"""Starting a classifier: its features in the portal, and how long it will take."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from uuid import UUID

import pandas as pd
from django.conf import settings as deployment
from pydantic import BaseModel, Field

from apps.analyses import dataset, fitting, inputs, schemas, selectors, services
from apps.analyses.setups import Setup, Values
from apps.assays.schemas import JobReply
from apps.core.inputs.forms import Choices, named
from apps.core.inputs.schema import Reply, validate
from apps.randomization.models import Round
from apps.studies.access import service
from apps.studies.endpoints import Action
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.analyses import cohort, columns
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import ClassifierSettings, SignatureSettings
from biomarker_science.refusal import Refusal
from biomarker_science.report import display

NAME = "classifier"
MOST_BOXES = 60


class NewClassifier(schemas.new_analysis(NAME)):  # type: ignore[misc]
    features: list[str] = Field(
        default=[],
        title="Features",
        description="With none, all the assay's own measurements; for MSA, each marker's call.",
    )


class Estimate(Reply):
    participants: int = Field(description="At most: row filters and missing results lower it.")
    features: int
    is_guess: bool = Field(description="The features have yet to be found, which the time covers.")
    splits: int
    permutations: int
    fits: int = Field(description="Tuned fits, of all the models together.")
    core_seconds: float = Field(description="Roughly, on one core.")
    workers: int
    duration: str = Field(description="In words, with that many workers free.")


class ClassifierReply(Reply):
    id: UUID | None = Field(None, description="Null in a dry run.")
    job: JobReply | None = None
    estimate: Estimate


@dataclass(frozen=True)
class DryRun:
    estimate: Estimate


def own_features(round: Round) -> list[str]:
    """Where markers are parts of a score, as MSA's ratios are, their calls stand for them.

    A feature step's are not known beforehand. With none named, an analysis takes them all.
    """
    method = round.method
    if method.step:
        return []
    return [
        name + dataset.CALL * (not method.stands_alone) for name in method.analytes(method.rules)
    ]


def _measurements(round: Round) -> dict[str, str]:
    markers = dataset.markers(round)
    return {name: markers[name] for name in own_features(round)} | markers


def defaults(round: Round) -> Values:
    """The classifier's settings that follow from the kind of assay."""
    blanks = {"blanks": "median" if round.method.stands_alone or round.method.step else "zero"}
    return blanks | ({"model": [step.model]} if (step := round.method.step) else {})


def _settle(round: Round, settings: Values, stated: Set[str]) -> Values:
    usual = {name: value for name, value in defaults(round).items() if name not in stated}
    return settings | usual | {"features": settings["features"] or own_features(round)}


def _step(round: Round, settings: Values) -> tuple[int, float]:
    """How many features the step gives, and the seconds until it has given them."""
    if round.method.normalization:
        return len(round.method.analytes(round.method.rules)), 0
    if not (step := round.method.features):
        return 0, 0
    hashes = dataset.traces_of(round, selectors.latest_revision(round))
    fitting.require_traces(round, hashes)
    own = inputs.step_settings(round, settings)
    if found := fitting.kept(round, hashes, own):
        return found.features, 0
    return step.forecast(own, len(hashes))


def estimate(round: Round, given: Values) -> Estimate:
    own = validate(ClassifierSettings, inputs.own_settings(round, given))
    return estimate_of(round, given, [own])


def estimate_of(
    round: Round, given: Values, each: Sequence[ClassifierSettings | SignatureSettings]
) -> Estimate:
    """Of classifiers on the same features. From the visits alone, so that it is always quick."""
    settings = each[0]
    visits = dataset.visits_of(round, selectors.latest_revision(round))
    found, step_seconds = _step(round, given)
    # The job checks the names of a step's features.
    own = settings.features if found else [*_measurements(round), *round.method.reported]
    headers = Dataset(
        pd.DataFrame(columns=list(dict.fromkeys([*own, *visits.columns])), dtype=float)
    )
    named = {
        column
        for field in ("features", "covariates")
        for column in columns.each(headers, getattr(settings, field), field)
    }
    used = len(named) + (0 if settings.features else found)
    site = columns.first_column(Dataset(visits), settings.site or "site")
    seconds, fits, sizes = step_seconds, 0, []
    for one in each:
        chosen = cohort.select(Dataset(visits), one.model_copy(update={"where": [], "site": site}))
        sites = 1 if chosen.site is None else len(set(chosen.site))
        design, people = one.resampling(), chosen.participants
        design.require_feasible(sites)
        seconds += sum(design.seconds(m, people, used, sites, one.options()) for m in one.model)
        fits += design.fits(sites) * len(one.model)
        sizes.append((people, design.parts(sites), design.permutations))
    people, splits, permutations = map(max, zip(*sizes, strict=True))
    if seconds > 3600 * deployment.MAX_ANALYSIS_HOURS:
        raise Refusal(
            f"This would take {display.duration(seconds)} on one core, and the limit "
            f"(MAX_ANALYSIS_HOURS) is {deployment.MAX_ANALYSIS_HOURS:,}. Ask for fewer splits, "
            "permutations or models."
        )
    return Estimate(
        participants=people,
        features=used,
        is_guess=bool(step_seconds),
        splits=splits,
        permutations=permutations,
        fits=fits,
        core_seconds=seconds,
        workers=deployment.ANALYSIS_WORKERS,
        duration=display.duration(
            step_seconds + (seconds - step_seconds) / deployment.ANALYSIS_WORKERS
        ),
    )


@service(Permission.ANALYSE)
def start(round: Round, data: NewClassifier, *, by: Member, dry_run: bool = False) -> Any:
    return estimated(round, data, NAME, estimate, by, dry_run)


def estimated(
    round: Round,
    data: BaseModel,
    name: str,
    expect: Callable[[Round, Values], Estimate],
    by: Member,
    dry_run: bool,
) -> Any:
    """The estimate alone, or the queued analysis with it."""
    settings, lab = services.settled(round, data, name, by)
    expected = expect(round, settings)
    if dry_run:
        return DryRun(expected)
    analysis = services.queue(round, name, settings, lab, by, standard=False)
    analysis.estimate = expected  # type: ignore[attr-defined]
    return analysis


def ticked_features(round: Round) -> list[str]:
    return own_features(round) if len(_measurements(round)) <= MOST_BOXES else []


def with_features(usual: Choices, round: Round) -> Choices:
    """Too many features for a box each are typed or pasted."""
    offered, measured = dict(usual), _measurements(round)
    offered.pop("features", None)
    return offered | ({"features": measured} if 0 < len(measured) <= MOST_BOXES else {})


def _initial(round: Round, by: Member) -> dict[str, Any]:
    ticked = {"features": ticked_features(round)}
    return services.usual_settings(NAME, round) | defaults(round) | ticked


def _choices(usual: Action, round: Round, by: Member) -> Choices:
    visits = dataset.visits_of(round, selectors.latest_revision(round))
    numeric = visits.dropna(axis=1, how="all").select_dtypes("number").columns
    return {**with_features(usual.choices(round, by), round), "covariates": named(numeric)}


def _form(usual: Action) -> Action:
    """The usual form, with an estimate before the start."""
    return replace(
        usual,
        run=start,
        schema=NewClassifier,
        button="Estimate the run time",
        preview="analyses/estimate.html",
        reply=ClassifierReply,
        choices=partial(_choices, usual),
        initial=_initial,
        first=["case", "control", "lab", "model", "features", "covariates"],
    )


SETUP = Setup(settle=_settle, form=_form)
