"""Technical validation: a round's results beside another round's, or another lab's."""

from dataclasses import replace
from uuid import UUID

import pandas as pd
from django.db.models import QuerySet
from pydantic import Field

from apps.analyses import dataset, selectors, services
from apps.analyses.frozen.services import refuse_fixed
from apps.analyses.models import Analysis
from apps.analyses.schemas import AnalysisReply
from apps.analyses.setups import Setup
from apps.core.inputs.forms import Choices
from apps.core.inputs.schema import Text
from apps.core.jobs import Attempt
from apps.core.totals import remembered
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in, rounds
from apps.studies import selectors as design
from apps.studies.access import service
from apps.studies.endpoints import Action, Button
from apps.studies.models import Lab, Member
from apps.studies.roles import Permission
from biomarker_science import discordance
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings.platforms import PlatformsSettings
from biomarker_science.refusal import Refusal

NAME = "platforms"
FIXED = {"participant", "scale", "detection_limit", "where"}
# Where the second platform's results are stays with the analysis, outside its method's settings.
OTHER_ROUND, OTHER_LAB = "other_round", "other_lab"


class NewPlatforms(PlatformsSettings):
    other_round: UUID = Field(
        title="Compare with",
        description="An unblinded or open round on the same visits; or this one, for two labs.",
    )
    lab: Text = Field("", title="Lab in this round", description="By default, the testing lab.")
    other_lab: Text = Field(
        "",
        title="Lab in that round",
        description="By default, its testing lab, or the other of two.",
    )


def _is_cq(round: Round) -> bool:
    return round.method.name == "qpcr"


def _markers(round: Round) -> list[str]:
    return round.method.rules.targets if _is_cq(round) else discordance.quantities(round.method)


def _on_offer(round: Round, by: Member) -> QuerySet[Round]:
    like = rounds(by).filter(state__in=Round.REVEALED, assay_version__assay__kind=round.method.name)
    if not _markers(round):
        return like.none()
    return like if len(labs_in(round, by)) > 1 else like.exclude(pk=round.pk)


def require_another(round: Round, by: Member) -> None:
    selectors.require_revealed(round, by)
    if not _markers(round):
        raise Refusal("Platforms are compared on a qPCR panel or on quantitative analytes.")
    if not _on_offer(round, by).exists():
        raise Refusal("This takes a second lab, or another unblinded round of this kind of assay.")


def _require_same_units(round: Round, other: Round) -> None:
    here, there = (
        {name.casefold(): measure.unit for name, measure in r.method.measured.items()}
        for r in (round, other)
    )
    for name in _markers(round):
        if (unit := here.get(name.casefold())) != there.get(name.casefold(), unit):
            raise Refusal(f"The two assays give {name} in different units.", field=OTHER_ROUND)


@service(Permission.ANALYSE)
def compare(round: Round, data: NewPlatforms, *, by: Member) -> Analysis:
    require_another(round, by)
    refuse_fixed(data, FIXED)
    if not (other := _on_offer(round, by).filter(pk=data.other_round).first()):
        raise Refusal("Choose an unblinded or open round of this kind of assay.", field=OTHER_ROUND)
    selectors.require_current(other)
    _require_same_units(round, other)
    lab, labs = design.primary_lab(labs_in(round, by), data.lab), labs_in(other, by)
    second = design.by_name(labs, data.other_lab, OTHER_LAB) if data.other_lab else None
    if not second:
        rest = labs.exclude(pk=lab.pk) if other == round else labs
        second = rest.get() if len(rest) == 1 else design.primary_lab(rest, "")
    if (other, second) == (round, lab):
        raise Refusal("Choose another lab or another round.", field=OTHER_LAB)
    settings = data.model_dump(mode="json", exclude={"lab"}) | {OTHER_LAB: str(second.pk)}
    if _is_cq(round):
        # Each round's own limit has already made its non-detects.
        settings["detection_limit"] = max(r.method.rules.detection_limit for r in (round, other))
    else:
        settings["scale"] = "as_measured"
    return services.queue(round, NAME, settings, lab, by, standard=False)


def _other(analysis: Analysis) -> tuple[Round, Lab]:
    settings = analysis.settings
    return Round.objects.get(pk=settings[OTHER_ROUND]), Lab.objects.get(pk=settings[OTHER_LAB])


def _samples(round: Round, lab: Lab) -> Dataset:
    return dataset.build(round, "samples", selectors.latest_revision(round), lab)


@remembered
def _digest_now(round: Round, lab: Lab) -> str:
    return dataset.digest(_samples(round, lab))


def _long(data: Dataset, round: Round, platform: str) -> pd.DataFrame:
    """A row for each code and marker. Nothing of the clinic's goes on but whose visit it is."""
    table, names = data.table, _markers(round)
    about = table[["participant", "replicate"]].assign(
        sample=table["participant"] + " / " + table["visit"], platform=platform
    )
    qualifiers = table.reindex(columns=[f"{name}_qualifier" for name in names])
    return about.loc[about.index.repeat(len(names))].assign(
        marker=names * len(table),
        result=table[names].to_numpy(float).ravel(),
        result_qualifier=qualifiers.to_numpy(object).ravel(),
    )


def _attach(data: Dataset, analysis: Analysis, attempt: Attempt | None) -> Dataset:
    round, (other, lab) = analysis.round, _other(analysis)
    selectors.require_current(other)
    theirs = _samples(other, lab)
    names = (str(analysis.lab), str(lab)) if other == round else (round.name, other.name)
    both = [_long(data, round, names[0]), _long(theirs, other, names[1])]
    said = f"{round} at {analysis.lab} is compared with {other} at {lab}"
    said += f" (SHA-256 {dataset.digest(theirs)})."
    return replace(
        data,
        table=pd.concat(both, ignore_index=True),
        notes=(*dict.fromkeys([*data.notes, *theirs.notes]), said),
        labels={},
    )


def _is_stale(analysis: Analysis) -> bool:
    """The report states the hash of the other side, which its own does not cover."""
    if not analysis.report:
        return False
    return _digest_now(*_other(analysis)) not in " ".join(analysis.report["notes"])


def _choices(round: Round, by: Member) -> Choices:
    return {
        OTHER_ROUND: {str(other.pk): other.name for other in _on_offer(round, by)},
        "lab": design.names(labs_in(round, by)),
        OTHER_LAB: design.names(Lab.objects.filter(study=by.study)),
    }


SETUP = Setup(attach=_attach, is_stale=_is_stale, for_attach=(OTHER_ROUND, OTHER_LAB))
COMPARE = Action(
    "Agreement between platforms",
    compare,
    NewPlatforms,
    then="analysis",
    to_result=True,
    intro="The same samples measured twice, marker by marker: concordance, bias, limits of "
    "agreement and agreement on detection.",
    button="Compare",
    reply=AnalysisReply,
    choices=_choices,
    initial=lambda round, by: {"references": getattr(round.method.rules, "references", [])},
    hide=lambda round, by: [*FIXED, "seed", *([] if _is_cq(round) else ["references"])],
    first=[OTHER_ROUND, "lab", OTHER_LAB, "references", "plots"],
    ready=require_another,
)
BUTTON = Button(
    "Compare platforms",
    "new-platforms",
    Permission.ANALYSE,
    lambda round, by: _on_offer(round, by).exists(),
)
