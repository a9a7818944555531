from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Case, Count, F, Q, QuerySet, Value, When

from apps.randomization.key import custody as key
from apps.randomization.key.entries import sheet
from apps.randomization.models import Aliquot, Round, Shipment, Tube
from apps.randomization.selectors import on_bench, sees_bench
from apps.studies.access import looks_up
from apps.studies.models import Member
from apps.studies.roles import Role

PACKING_ORDER = ["aliquot__lab__name", "aliquot__position", "suffix"]
COUNTED = [Tube.State.RECEIVED, Tube.State.THAWED, Tube.State.DAMAGED, Tube.State.MISSING]


def _with_codes(rows: QuerySet[Any], by: Member) -> QuerySet[Any]:
    rows = rows.select_related("lab", "round__assay_version__assay")
    return rows.filter(round__study=by.study_id) if by.has(Role.REPOSITORY) else on_bench(rows, by)


@looks_up("shipment")
def shipments(by: Member) -> QuerySet[Shipment]:
    """Those whose tubes `by` may see."""
    return _with_codes(Shipment.objects.all(), by)


@looks_up("custody")
def traceable(by: Member) -> QuerySet[Aliquot]:
    """The aliquots whose custody history `by` may read."""
    rows = _with_codes(Aliquot.objects.all(), by)
    return rows if by.has(Role.REPOSITORY) or by.at_center else rows.none()


def sees_tubes(round: Round, by: Member) -> bool:
    return by.has(Role.REPOSITORY) or sees_bench(round, by)


def shipment_totals(round: Round, by: Member) -> QuerySet[Any]:
    counts: dict[str, Any] = {
        "tube_count": Count("tubes"),
        "unrecorded": Count("tubes", filter=Q(tubes__state=Tube.State.SHIPPED)),
        **{state.value: Count("tubes", filter=Q(tubes__state=state)) for state in COUNTED},
    }
    if sees_tubes(round, by):
        return shipments(by).filter(round=round).annotate(**counts)
    rows = round.shipments.annotate(**counts)
    return rows if by.at_center else rows.none()


def contents(shipment: Shipment, by: Member) -> dict[str, Any]:
    tubes = shipment.tubes.order_by(*PACKING_ORDER).values(
        *["label", "type", "place", "state", "received_at"],
        position=F("aliquot__position"),
        batch=F("aliquot__batch__number"),
        retired=F("aliquot__is_retired"),
    )
    facts = {name: getattr(shipment, name) for name in ("id", "number", "carrier", "shipped_at")}
    return {**facts, "lab": shipment.lab.name, "tubes": list(tubes)}


def may_receive(shipment: Shipment, by: Member) -> bool:
    if by.at_center:
        return shipment.round.state == Round.State.OPEN
    return by.has(Role.LAB) and by.lab_id == shipment.lab_id


def require_receiver(shipment: Shipment, by: Member) -> None:
    if not may_receive(shipment, by):
        raise PermissionDenied(f"Only {shipment.lab} records what arrived in this shipment.")


def to_receive(round: Round, by: Member) -> QuerySet[Shipment]:
    """Shipments with a tube of which the lab has said nothing yet."""
    return shipments(by).filter(round=round, tubes__state=Tube.State.SHIPPED).distinct()


def tubes(round: Round, by: Member) -> QuerySet[Any]:
    """`status` is a tube's state, unless something forbids its use."""
    rows = sheet(round, by).annotate(withdrawn=key.is_withdrawn(round, by, "aliquot"))
    return (rows.filter(withdrawn=False) if by.at_center else rows).annotate(
        status=Case(
            When(withdrawn=True, then=Value("withdrawn")),
            When(is_retired=True, then=Value("retired")),
            default="state",
        ),
    )


def usable(round: Round, by: Member) -> QuerySet[Any]:
    return key.tubes(round, by).filter(withdrawn=False, aliquot__is_retired=False)


def to_aliquot(round: Round, by: Member) -> QuerySet[Any]:
    return usable(round, by).filter(state=Tube.State.PLANNED)


def to_ship(round: Round, by: Member) -> QuerySet[Any]:
    """A code's tubes travel together, so all of them must be ready."""
    unready = Tube.objects.filter(aliquot__round=round).exclude(state=Tube.State.ALIQUOTED)
    return usable(round, by).exclude(aliquot__in=unready.values("aliquot"))


def with_a_call(round: Round) -> QuerySet[Aliquot]:
    return round.aliquots.filter(
        Q(results__value__isnull=False) | Q(results__positive__isnull=False),
        results__assay_version=round.assay_version_id,
        results__analyte=round.method.score,
    )


def to_replace(round: Round, by: Member) -> QuerySet[Any]:
    """A request lapses once the lab has a call after all."""
    asked = round.aliquots.filter(is_retired=False).exclude(replacement_reason="")
    return asked.exclude(pk__in=with_a_call(round)).annotate(
        withdrawn=key.is_withdrawn(round, by, "pk")
    )


def to_pull(by: Member) -> QuerySet[Any]:
    return key.to_pull(by).filter(done=False)
