from typing import Any

from apps.assays.overrides.actions import ALIQUOT, LAB, call_options
from apps.assays.overrides.selectors import may_review
from apps.assays.selectors import pending_calls
from apps.assays.services.uploads import own_labs
from apps.assays.spectra import schemas, selectors, services
from apps.core.inputs.forms import named
from apps.core.listing import ID, Column
from apps.randomization.models import Aliquot, Round
from apps.randomization.tables import lab_options
from apps.studies.endpoints import Action, Button, Detail, Listing
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.seldi import reference, screening
from biomarker_science.seldi.quality import LABELS

CODE = Column("code", path="aliquot__code", search=True, link="spectrum", link_path="aliquot")
TO_QUALITY = Button("Spectrum quality", "spectrum-quality", Permission.VIEW_BENCH)


def _quality_context(round: Round, by: Member) -> dict[str, Any]:
    return {
        "may_rate": may_review(round, by),
        "pending": pending_calls(round, by).exists(),
        "least_good": screening.LEAST_GOOD,
        "least_degraded": screening.LEAST_DEGRADED,
        "least_to_compare": screening.LEAST_TO_COMPARE,
        "labels": LABELS,
    }


def _lab_choices(round: Round, by: Member) -> dict[str, Any]:
    return {"lab": named(own_labs(round, by).values_list("name", flat=True))}


def _viewer_context(aliquot: Aliquot, by: Member) -> dict[str, Any]:
    round = aliquot.round
    return {
        "result": selectors.spectra(round, by).filter(aliquot=aliquot).first(),
        "may_rate": may_review(round, by),
        "sees_replicates": by.at_center and round.is_revealed,
    }


SPECTRA = Listing(
    "Spectra",
    Permission.VIEW_BENCH,
    rows=selectors.spectra,
    columns=[
        CODE,
        LAB,
        Column("status", "Call", filter=True),
        *(
            Column(name, label[0].upper() + label[1:], type="number", show="{:.3g}".format)
            for name, label in LABELS.items()
        ),
        Column("reason"),
        Column("flags"),
        ALIQUOT,
    ],
    ordering=["aliquot"],
    options=call_options,
    intro="Choose a code to see its spectrum. The three measures are of the normalized spectrum.",
    empty="Spectra appear here once their upload is confirmed.",
    buttons=[TO_QUALITY],
)
RATINGS = Listing(
    "Ratings",
    Permission.VIEW_BENCH,
    rows=selectors.ratings,
    columns=[
        CODE,
        LAB,
        Column("file", path="run__name"),
        Column("degraded", type="boolean"),
        Column("by", path="by__user__name"),
        Column("created_at", "Rated (UTC)", type="date-time"),
        ALIQUOT,
        ID,
    ],
    ordering=["-created_at"],
    options=lab_options,
    intro="Every rating stays listed. A spectrum's last one counts.",
    empty="Spectra that have been rated good or degraded appear here.",
    buttons=[TO_QUALITY],
)
QUALITY = Detail(
    "Spectrum quality",
    Permission.VIEW_BENCH,
    selectors.quality,
    schemas.QualityReply,
    "assays/spectra/quality.html",
    _quality_context,
)
SPECTRUM = Detail(
    "A code's spectrum and its reruns",
    Permission.VIEW_BENCH,
    selectors.own_spectra,
    schemas.Spectra,
    "assays/spectra/viewer.html",
    _viewer_context,
)
REPLICATES = Detail(
    "A sample's replicates",
    Permission.VIEW_BENCH,
    selectors.replicates,
    schemas.Spectra,
    "assays/spectra/replicates.html",
)
REFERENCES = Detail(
    "Reference spots",
    Permission.VIEW_BENCH,
    selectors.reference_spots,
    schemas.References,
    "assays/spectra/references.html",
    lambda round, by: {"measures": reference.MEASURES[:-1], "rules": round.method.rules},
)
RATE = Action(
    "Rate a spectrum",
    services.rate,
    schemas.Rated,
    then="spectrum-quality",
    ready=lambda aliquot, by: services.require_rater(aliquot.round, by),
    template="assays/spectra/rate.html",
)
FIT = Action(
    "Fit the quality model",
    services.fit_model,
    schemas.Fitting,
    then="spectrum-quality",
    reply=schemas.ModelReply,
    intro="The model is fitted to the ratings of this lab's spectra, and its codes are called "
    "again.",
    button="Fit the model",
    done="The model is fitted.",
    ready=services.require_rater,
    choices=_lab_choices,
)
REMOVE = Action(
    "Remove the quality model",
    services.remove_model,
    schemas.Removing,
    then="spectrum-quality",
    reply=schemas.ModelReply,
    intro="The spectra that this lab's model excludes count again, and outliers are flagged for "
    "review. The ratings stay.",
    button="Remove the model",
    done="The model is removed.",
    ready=services.require_rater,
    choices=_lab_choices,
)
