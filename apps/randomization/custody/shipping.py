"""Sending tubes to a lab, and the lab's word on how they arrived."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from apps.core import audit
from apps.core.bulk import LONG, among, refresh_statistics
from apps.randomization.custody import selectors
from apps.randomization.custody.schemas import NewShipment, Receipt, Received, Shipped
from apps.randomization.key import custody as key
from apps.randomization.models import Aliquot, Round, Shipment, Tube
from apps.randomization.selectors import labs_in, qualified_labs
from apps.randomization.services.rounds import changing
from apps.studies import selectors as design
from apps.studies.access import hold, service
from apps.studies.models import Lab, Member
from apps.studies.roles import Permission
from biomarker_science.refusal import Problem, Refusal

State = Tube.State
MISHAPS = {
    State.MISSING.value: "A tube is missing.",
    State.DAMAGED.value: "A tube arrived damaged.",
    State.THAWED.value: "A tube arrived thawed.",
}


def _require_qualified(round: Round, lab: Lab) -> None:
    if not round.study.require_qualification or round.pass_mark is not None:
        return
    assay = round.assay_version.assay
    if not qualified_labs(assay).filter(lab=lab).exists():
        raise Refusal(
            f"{lab} has not qualified for {assay}, which this study requires before shipping. "
            "Ask the coordinator for a round with a pass mark.",
            field="lab",
        )


def _require_ready(round: Round, lab: Lab, batches: list[int], by: Member) -> None:
    """A batch that is asked for by number goes whole, but for what is lost or withdrawn."""

    def numbers(tubes: Any) -> set[int]:
        return set(tubes.filter(aliquot__lab=lab).values_list("aliquot__batch__number", flat=True))

    unmade, ready = numbers(selectors.to_aliquot(round, by)), numbers(selectors.to_ship(round, by))
    problems = [
        Problem(
            "Some of this batch's tubes are not yet aliquoted."
            if number in unmade
            else f"{lab} has no such batch waiting to be shipped.",
            field="batches",
            row=row,
            value=str(number),
        )
        for row, number in enumerate(batches, 1)
        if number in unmade or number not in ready
    ]
    if problems:
        raise Refusal(problems)


@service(Permission.HANDLE_TUBES)
def ship(round: Round, data: NewShipment, *, by: Member, dry_run: bool = False) -> Shipped:
    hold(round.study)
    with changing(round):
        lab = design.by_name(labs_in(round, by), data.lab, "lab")
        _require_qualified(round, lab)
        asked: dict[str, Any] = {"aliquot__lab": lab, "state": State.ALIQUOTED}
        if data.batches:
            _require_ready(round, lab, data.batches, by)
            asked["aliquot__batch__number__in"] = data.batches
        going = list(selectors.to_ship(round, by).filter(**asked).order_by("label"))
        if not going:
            raise Refusal(
                f"Nothing is ready for {lab}. A code goes once all its tubes are aliquoted.",
                field="lab",
            )
        ids = among(tube.pk for tube in going)
        others = key.tubes(round, by).filter(**asked, aliquot__is_retired=False).exclude(pk__in=ids)
        staying = list(others.order_by("label").values_list("label", "withdrawn"))
        number = round.shipments.filter(lab=lab).count() + 1
        shipment = Shipment(round=round, lab=lab, number=number, carrier=data.carrier)
        if not dry_run:
            shipment.save()
            Tube.objects.filter(pk__in=ids).update(state=State.SHIPPED, shipment=shipment)
            if len(going) >= LONG:
                refresh_statistics(Tube)
            key.log(((tube, "shipped", f"{shipment} to {lab}") for tube in going), by=by)
            new = {"lab": lab.name, "carrier": data.carrier, "tubes": [t.label for t in going]}
            audit.record("shipment.sent", shipment, by=by, new=new, sealed_by=round.pk)
        return Shipped(
            dry_run=dry_run,
            id=None if dry_run else shipment.pk,
            lab=lab.name,
            number=number,
            codes=len({tube.aliquot_id for tube in going}),
            tubes=len(going),
            withheld=[label for label, withdrawn in staying if withdrawn],
            incomplete=[label for label, withdrawn in staying if not withdrawn],
        )


def _stated(data: Receipt, tubes: dict[str, Tube]) -> dict[Tube, str]:
    """A stranger's label gets one answer, whether or not it exists elsewhere."""
    stated: dict[Tube, str] = {}
    problems = []
    for state in (state.value for state in selectors.COUNTED):
        for row, label in enumerate(getattr(data, state), 1):
            if label not in tubes:
                message = "This is not in this shipment. Set it aside and tell the repository."
                problems.append(Problem(message, row, state, label))
            elif (first := stated.setdefault(tubes[label], state)) != state:
                problems.append(Problem(f"This is also listed as {first}.", row, state, label))
    if problems:
        raise Refusal(problems)
    if data.rest:
        return {tube: data.rest for tube in tubes.values() if tube.state == State.SHIPPED} | stated
    return stated


def _follow_mishaps(tubes: Iterable[Tube], changed: dict[Tube, str]) -> None:
    """Ask for a replacement, or stop asking. A reason that someone else gave is left alone."""
    states = defaultdict(set)
    for tube in tubes:
        states[tube.aliquot].add(tube.state)
    newly_bad = {tube.aliquot for tube, state in changed.items() if state in MISHAPS}
    by_reason = defaultdict(list)
    for aliquot in {tube.aliquot for tube in changed if not tube.aliquot.is_retired}:
        asked = aliquot.replacement_reason
        if asked in MISHAPS.values() or (not asked and aliquot in newly_bad):
            worst = next((why for state, why in MISHAPS.items() if state in states[aliquot]), "")
            by_reason[worst].append(aliquot.pk)
    for reason, ids in by_reason.items():
        Aliquot.objects.filter(pk__in=among(ids)).update(replacement_reason=reason)


@service(Permission.RECEIVE)
def receive(shipment: Shipment, data: Receipt, *, by: Member) -> Received:
    """A later word on a tube corrects an earlier one; the same word again changes nothing."""
    selectors.require_receiver(shipment, by)
    with changing(shipment.round):
        rows = shipment.tubes.select_related("aliquot").order_by(*selectors.PACKING_ORDER)
        tubes = {tube.label: tube for tube in rows}
        stated = _stated(data, tubes)
        changed = {tube: state for tube, state in stated.items() if tube.state != state}
        old = {tube.label: tube.state for tube in changed}
        first_seen = Coalesce("received_at", Value(timezone.now()))
        for state in set(changed.values()):
            ids = among(tube.pk for tube, new in changed.items() if new == state)
            arrived = first_seen if state in Tube.ARRIVED else None
            Tube.objects.filter(pk__in=ids).update(state=state, received_at=arrived)
        for tube, state in changed.items():
            tube.state = state
        if changed:
            _follow_mishaps(tubes.values(), changed)
            key.log(((tube, tube.state, f"At {shipment.lab}") for tube in changed), by=by)
            new = {tube.label: tube.state for tube in changed}
            audit.record(
                "shipment.received", shipment, by=by, old=old, new=new, sealed_by=shipment.round_id
            )
        return Received(
            changed=len(changed),
            unrecorded=sum(tube.state == State.SHIPPED for tube in tubes.values()),
            retired=[t.label for t in stated if t.aliquot.is_retired and t.state in Tube.ARRIVED],
        )
