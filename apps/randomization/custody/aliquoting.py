"""Making tubes from specimens, and pulling the specimens of those who have withdrawn."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from django.db.models import F

from apps.core import audit
from apps.core.bulk import among
from apps.randomization.custody.scans import look_up
from apps.randomization.custody.schemas import Aliquoted, Aliquoting, Changed, Pulling
from apps.randomization.key import custody as key
from apps.randomization.models import Round, Tube
from apps.randomization.selectors import labs_in
from apps.randomization.services.rounds import changing
from apps.studies import selectors as design
from apps.studies.access import hold, service
from apps.studies.models import Member, Study
from apps.studies.roles import Permission
from biomarker_science.refusal import Problem, Refusal

WITHDRAWN = "Consent is withdrawn, so this must not be used. See To pull."


def _chosen(round: Round, data: Aliquoting, by: Member) -> list[Any]:
    rows = key.tubes(round, by).filter(aliquot__is_retired=False)
    if data.lab:
        rows = rows.filter(aliquot__lab=design.by_name(labs_in(round, by), data.lab, "lab"))
    if data.wave:
        if not round.waves.filter(number=data.wave).exists():
            raise Refusal("The round has no such wave.", field="wave")
        rows = rows.filter(aliquot__wave__number=data.wave)
    if data.type:
        types = round.tube_types.values()
        if data.type.lower() not in map(str.lower, types):
            raise Refusal(f"Choose one of: {', '.join(types)}.", field="type")
        rows = rows.filter(type__iexact=data.type)
    rows = rows.order_by("label")
    if not data.barcodes:
        return list(rows.filter(state=Tube.State.PLANNED))
    of_specimen = defaultdict(list)
    for tube in rows.filter(barcode__isnull=False):
        of_specimen[tube.barcode].append(tube)
    scanned = look_up(
        data.barcodes,
        of_specimen,
        "barcodes",
        "This specimen has no tube in this round, for the type, wave and lab chosen.",
        lambda tubes: WITHDRAWN if tubes[0].withdrawn else "",
    )
    return [tube for tubes in scanned for tube in tubes if tube.state == Tube.State.PLANNED]


def _volumes(round: Round, filled: list[Any], by: Member) -> dict[UUID, float]:
    """What these tubes take from each specimen, which must hold that much."""
    needed: dict[UUID, float] = defaultdict(float)
    for tube in filled:
        if tube.volume_ml is None:
            raise Refusal("Say how much went into each tube.", field="volume_ml")
        needed[tube.source] += tube.volume_ml
    stock = key.stock(round, by).filter(pk__in=among(needed)).order_by("barcode")
    short = [
        Problem(
            "Less is left than these tubes take. Use a smaller volume, or scan the others only.",
            value=f"{barcode}: {left:g} mL left, {needed[pk]:g} mL needed",
        )
        for pk, barcode, left in stock.values_list("pk", "barcode", "left_ml")
        if left is not None and needed[pk] - left > 10**-key.DECIMALS / 2
    ]
    if short:
        raise Refusal(short)
    return needed


@service(Permission.HANDLE_TUBES)
def aliquot(round: Round, data: Aliquoting, *, by: Member, dry_run: bool = False) -> Aliquoted:
    """Record that planned tubes were made, in one thaw of each specimen. Others are passed over."""
    hold(round.study)
    with changing(round):
        chosen = _chosen(round, data, by)
        made = [tube for tube in chosen if not tube.withdrawn]
        filled = [tube for tube in made if tube.source]
        for tube in filled:
            tube.volume_ml = data.volume_ml or tube.volume_ml
        volumes = _volumes(round, filled, by)
        if made and not dry_run:
            rows = Tube.objects.filter(pk__in=among(tube.pk for tube in made))
            rows.update(state=Tube.State.ALIQUOTED)
            rows = Tube.objects.filter(pk__in=among(tube.pk for tube in filled))
            rows.update(volume_ml=data.volume_ml or F("volume_ml"))
            key.draw(volumes, thawed=not data.no_thaw)
            key.log(((tube, "aliquoted", _filling(tube)) for tube in made), by=by)
            new = {
                **data.model_dump(include={"volume_ml", "no_thaw"}),
                "tubes": [tube.label for tube in made],
            }
            audit.record("tubes.aliquoted", round, by=by, new=new, sealed_by=round.pk)
        withheld = len(chosen) - len(made)
        return Aliquoted(
            dry_run=dry_run, tubes=len(made), specimens=len(volumes), withheld=withheld
        )


def _filling(tube: Any) -> str:
    return f"{tube.volume_ml:g} mL" if tube.source else "An empty kit tube"


@service(Permission.HANDLE_TUBES)
def mark_pulled(study: Study, data: Pulling, *, by: Member) -> Changed:
    """Consent outlasts a lock, and this changes no round's samples, so no round's state bars it."""
    hold(study)
    listed = {specimen.barcode: specimen for specimen in key.to_pull(by)}
    named = look_up(data.barcodes, listed, "barcodes", "This is not on the list to pull.")
    pulled = [specimen for specimen in named if not specimen.done]
    if pulled:
        tubes = key.dispose([specimen.pk for specimen in pulled])
        key.log(((tube, "pulled", "Consent withdrawn") for tube in tubes), by=by)
        barcodes = sorted(specimen.barcode for specimen in pulled)
        audit.record("specimens.pulled", study, by=by, new={"barcodes": barcodes})
        for round in {tube.aliquot.round for tube in tubes}:
            labels = [tube.label for tube in tubes if tube.aliquot.round_id == round.pk]
            audit.record("tubes.pulled", round, by=by, new={"tubes": labels}, sealed_by=round.pk)
    return Changed(changed=len(pulled))
