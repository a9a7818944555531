from collections.abc import Mapping
from typing import Any

from apps.core.downloads import Attachment, spreadsheet
from apps.core.inputs.forms import named
from apps.core.listing import Column
from apps.randomization.custody import schemas, selectors
from apps.randomization.key import custody as key
from apps.randomization.models import Round, Shipment, Tube
from apps.randomization.tables import TUBES_LAB, lab_options
from apps.studies.endpoints import Button, Detail, Download, Listing
from apps.studies.models import Member
from apps.studies.roles import Permission

STATES: dict[str, str] = {state.value: str(state.label) for state in Tube.State}
STATUSES = {**STATES, "retired": "Retired: do not use", "withdrawn": "Withdrawn: do not use"}
EVENTS = {
    **STATES,
    "lost": "Lost",
    "retired": "Retired",
    "issued": "Issued",
    "declined": "Replacement declined",
    "pulled": "Pulled",
}
YES_NO = {True: "yes", False: "no"}


def wave_numbers(round: Round) -> dict[str, str]:
    return named(map(str, round.waves.order_by("number").values_list("number", flat=True)))


def _step(label: str, route: str) -> Button:
    return Button(label, route, Permission.HANDLE_TUBES, lambda round, by: not round.is_frozen)


TUBES = Listing(
    "Tubes",
    Permission.VIEW_LABELS,
    rows=selectors.tubes,
    columns=[
        Column("label", search=True, link="custody", link_path="aliquot"),
        Column("barcode", "Specimen barcode", search=True),
        Column("type"),
        TUBES_LAB,
        Column("wave", type="integer", filter=True),
        Column("position", "Run order", type="integer"),
        Column("batch", type="integer", filter=True),
        Column("place"),
        Column("volume_ml", "Volume (mL)", type="number"),
        Column("status", labels=STATUSES, filter=True),
        Column("aliquot", "Aliquot ID", type="uuid", on_page=False),
    ],
    ordering=["position", "lab", "suffix"],
    options=lambda round, by: {**lab_options(round, by), "wave": wave_numbers(round)},
    intro="In run order: choose a lab to pack its tubes. A label leads to its custody history. "
    "This list is the key: keep it from the labs and from the clinic.",
    empty="The list fills when the coordinator randomizes the round.",
    buttons=[
        _step("Record aliquoting", "aliquoting"),
        _step("Print labels", "print-labels"),
        _step("Ship", "ship"),
        Button("What is left", "stock", Permission.HANDLE_TUBES),
    ],
)
STOCK = Listing(
    "What is left of each specimen",
    Permission.HANDLE_TUBES,
    rows=key.stock,
    columns=[
        Column("barcode", "Specimen barcode", search=True),
        Column("type"),
        Column("taken_ml", "Taken (mL)", type="number"),
        Column("left_ml", "Left (mL)", type="number"),
        Column("thaws_here", "Thawed here", type="integer"),
        Column("thaws", "Thaws in all", type="integer"),
    ],
    ordering=["barcode"],
    intro="Counted over all rounds, and shown only to the repository. A cell is empty if the site "
    "recorded no volume or no freeze-thaw count.",
    empty="The list fills when the coordinator randomizes the round.",
)
CUSTODY = Listing(
    "Custody history",
    Permission.VIEW_LABELS,
    rows=key.history,
    columns=[
        Column("at", "When (UTC)", type="date-time"),
        Column("by", "Who", path="by__user__email"),
        Column("label", "Tube or code"),
        Column("event", "What", labels=EVENTS),
        Column("detail"),
    ],
    ordering=["at", "id"],
    empty="The history starts when this code's tubes are aliquoted.",
)


def _for_those_who_see_tubes(round: Round, by: Member) -> list[Column]:
    if not selectors.sees_tubes(round, by):
        return []
    return [
        Column("carrier"),
        Column("id", "ID", type="uuid", on_page=False),
        Column.button("Open", "shipment"),
    ]


SHIPMENTS = Listing(
    "Shipments",
    Permission.VIEW_SHIPMENTS,
    rows=selectors.shipment_totals,
    columns=[
        Column("lab", path="lab__name", filter=True),
        Column("number", "Shipment", type="integer"),
        Column("shipped_at", "Shipped (UTC)", type="date-time"),
        Column("tubes", path="tube_count", type="integer"),
        *(Column(state.value, type="integer") for state in selectors.COUNTED),
        Column("unrecorded", "Not yet recorded", type="integer"),
    ],
    more_columns=_for_those_who_see_tubes,
    ordering=["-shipped_at"],
    options=lab_options,
    intro="Counts are of tubes. Until unblinding the center sees only these totals.",
    empty="The repository ships tubes once it has aliquoted them.",
    buttons=[_step("Ship", "ship")],
)
SHIPMENT = Detail(
    "Shipment",
    Permission.VIEW_SHIPMENTS,
    selectors.contents,
    schemas.ShipmentReply,
    "custody/shipment.html",
    context=lambda shipment, by: {
        "states": STATES,
        "receives": by.can(Permission.RECEIVE) and selectors.may_receive(shipment, by),
    },
)


def _packing_list(shipment: Shipment, by: Member, query: Mapping[str, Any]) -> Attachment:
    headers = list(schemas.ShippedTube.model_fields)
    rows = [[tube[name] for name in headers] for tube in selectors.contents(shipment, by)["tubes"]]
    name = f"{shipment.round} - {shipment.lab} - {shipment}"
    return spreadsheet(name, query.get("export", "csv"), headers, rows)


PACKING_LIST = Download("Shipment manifest", Permission.VIEW_SHIPMENTS, _packing_list, ["export"])


def _while_any_waits(label: str, route: str) -> Button:
    def waits(round: Round, by: Member) -> bool:
        return not round.is_frozen and selectors.to_replace(round, by).exists()

    return Button(label, route, Permission.HANDLE_TUBES, waits)


REPLACEMENTS = Listing(
    "Waiting for replacement",
    Permission.HANDLE_TUBES,
    rows=selectors.to_replace,
    columns=[
        Column("code", search=True, link="custody"),
        Column("lab", path="lab__name", filter=True),
        Column("reason", path="replacement_reason"),
        Column("withdrawn", "Consent withdrawn", type="boolean"),
    ],
    ordering=["code"],
    options=lab_options,
    intro="Replace several at once if you can: a lab that is sent one can guess what it replaces.",
    empty="Codes appear here when a tube is lost, arrives thawed or damaged, or fails at the lab.",
    buttons=[
        _while_any_waits("Replace", "replace"),
        _while_any_waits("Decline", "decline-replacement"),
        _step("Report lost tubes", "report-lost"),
    ],
)
TO_PULL = Listing(
    "To pull",
    Permission.HANDLE_TUBES,
    rows=lambda study, by: key.to_pull(by),
    columns=[
        Column("barcode", "Specimen barcode", search=True),
        Column("tubes_here", "Tubes made, not shipped", type="array"),
        Column("tubes_shipped", "Tubes already shipped", type="array"),
        Column("done", type="boolean", labels=YES_NO, filter=True),
        Column("done_at", "Done (UTC)", type="date-time"),
    ],
    ordering=["barcode"],
    intro="Consent for these specimens is withdrawn. Pull or destroy them and the tubes that you "
    "hold. Tell no lab until its round is unblinded: that would link a code to a person.",
    empty="A specimen appears here as soon as consent for it is withdrawn.",
    buttons=[
        Button(
            "Mark as done",
            "mark-pulled",
            Permission.HANDLE_TUBES,
            lambda study, by: selectors.to_pull(by).exists(),
        )
    ],
)
