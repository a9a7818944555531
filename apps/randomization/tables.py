from typing import Any

from django.db.models import Q

from apps.core.listing import ID, Column
from apps.randomization import key, selectors
from apps.randomization.models import Round
from apps.studies import selectors as design
from apps.studies.endpoints import Button, Listing
from apps.studies.models import Lab, Member
from apps.studies.roles import Permission


def lab_options(target: Any, by: Member) -> dict[str, dict[str, str]]:
    labs = design.names(design.labs(by))
    return {"lab": labs if len(labs) > 1 else {}}


def lab_and_wave_options(round: Round, by: Member) -> dict[str, dict[str, str]]:
    numbers = [str(n) for n in round.waves.order_by("number").values_list("number", flat=True)]
    return {**lab_options(round, by), "wave": {n: n for n in numbers} if len(numbers) > 1 else {}}


ROUNDS = Listing(
    "Rounds",
    Permission.VIEW_ROUNDS,
    rows=lambda study, by: selectors.rounds(by),
    columns=[
        Column("name", link="round"),
        Column("state", labels=dict(Round.State.choices)),
        Column("assay", path="assay_version__assay__name"),
        Column("assay_version", path="assay_version__number", type="integer"),
        Column("created_at", "Opened (UTC)", type="date-time"),
        ID,
    ],
    ordering=["-created_at"],
    intro="A round is one assay run on a set of visits. It is blinded, locked, then unblinded.",
    empty="The coordinator opens a round once there are specimens to test.",
    buttons=[Button("Open a round", "add-round", Permission.RANDOMIZE)],
)


def _at_lab(name: str) -> Q:
    """By ID, for then Postgres knows how few tubes a small lab has, and starts from those."""
    return Q(at_lab__in=list(Lab.objects.filter(name__iexact=name).values_list("pk", flat=True)))


TUBES_LAB = Column("lab", description="The lab's name.", filter=True, match=_at_lab)
_PLACE = [
    TUBES_LAB,
    Column("batch", type="integer", filter=True),
    Column("place"),
    Column("position", "Run order", type="integer"),
    Column("wave", type="integer", filter=True),
]
LABELS = Listing(
    "Labelling sheet",
    Permission.VIEW_LABELS,
    rows=key.labels,
    columns=[
        Column("barcode", "Specimen barcode", search=True),
        Column("type"),
        Column("label", "Label for the new tube", search=True),
        Column("volume_ml", "Volume (mL)", type="number"),
        *_PLACE,
        Column(
            "warning",
            path="do_not_use",
            convert=lambda withdrawn: "Do not use" if withdrawn else "",
        ),
    ],
    ordering=["barcode", "lab", "position"],
    options=lab_and_wave_options,
    intro="This sheet is the key. Keep it from the labs and from the clinic. Put only the new "
    "label on each tube, and pack the tubes in run order. A kit's tube stays empty, and its KIT "
    "barcode goes with it on a slip, for the clinic to record.",
    empty="The sheet fills when the coordinator randomizes the round.",
)
KEY = Listing(
    "Key",
    Permission.VIEW_KEY,
    rows=key.revealed,
    columns=[
        Column("participant", search=True),
        Column("visit"),
        Column("barcode", "Specimen barcode", search=True),
        Column("code", search=True, link="aliquot", link_path="aliquot"),
        Column("type"),
        *_PLACE,
        Column("replicate", type="integer"),
        Column("is_retired", "Replaced", type="boolean", labels={True: "yes", False: "no"}),
    ],
    ordering=["participant", "visit", "lab", "label"],
    options=lab_and_wave_options,
    empty="The key fills when the coordinator randomizes the round.",
)
MANIFEST = Listing(
    "Manifest",
    Permission.VIEW_BENCH,
    rows=lambda round, by: selectors.manifest(round, by).filter(aliquot__is_retired=False),
    columns=[
        Column("position", "Run order", path="aliquot__position", type="integer"),
        Column("code", path="aliquot__code", search=True, link="aliquot", link_path="aliquot"),
        Column("label", "Tube label"),
        Column("type"),
        Column("lab", path="aliquot__lab__name", filter=True),
        Column(
            "batch",
            path="aliquot__batch__number",
            type="integer",
            filter=True,
            link="batch",
            link_path="aliquot__batch",
        ),
        Column("place"),
        Column("wave", path="aliquot__wave__number", type="integer", filter=True),
    ],
    ordering=["aliquot__position", "aliquot__lab__name", "suffix"],
    options=lab_and_wave_options,
    intro="Run the tubes in this order, and put each tube's label in its sample name.",
    empty="The manifest fills when the coordinator randomizes the round.",
)
