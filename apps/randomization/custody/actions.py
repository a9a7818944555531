from django.template.defaultfilters import pluralize

from apps.core.inputs.forms import Choices, named
from apps.randomization.custody import aliquoting, replacement, schemas, selectors, shipping
from apps.randomization.custody.tables import STATES, wave_numbers
from apps.randomization.models import Round, Shipment
from apps.randomization.selectors import labs_in
from apps.randomization.services.rounds import require_unlocked
from apps.studies import selectors as design
from apps.studies.endpoints import Action
from apps.studies.models import Member


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{pluralize(number)}"


def _unlocked(round: Round, by: Member) -> None:
    require_unlocked(round)


def _aliquoting_choices(round: Round, by: Member) -> Choices:
    return {
        "type": named(round.tube_types.values()),
        "wave": wave_numbers(round),
        "lab": design.names(labs_in(round, by)),
    }


ALIQUOT = Action(
    "Record aliquoting",
    aliquoting.aliquot,
    schemas.Aliquoting,
    then="tubes",
    intro="This takes every planned tube, unless you narrow it. Each specimen counts one thaw, so "
    "record together what you made together.",
    button="Check",
    done=lambda made: f"Recorded {_count(made.tubes, 'tube')} as aliquoted.",
    reply=schemas.Aliquoted,
    choices=_aliquoting_choices,
    hide=lambda round, by: [n for n, c in _aliquoting_choices(round, by).items() if len(c) < 2],
    ready=_unlocked,
    preview="custody/aliquoting_preview.html",
)


def _shipping_choices(round: Round, by: Member) -> Choices:
    ready = selectors.to_ship(round, by).filter(aliquot__batch__isnull=False)
    numbers = sorted(ready.values_list("aliquot__batch__number", flat=True).distinct())
    return {
        "lab": design.names(labs_in(round, by)),
        "batches": {number: f"Batch {number}" for number in numbers},
    }


SHIP = Action(
    "Ship to a lab",
    shipping.ship,
    schemas.NewShipment,
    then="shipments",
    intro="Pack the tubes in run order, with the manifest and nothing that bears a specimen's "
    "barcode.",
    button="Check",
    done=lambda sent: (
        f"Shipment {sent.number} to {sent.lab} holds {_count(sent.tubes, 'tube')}. "
        "Open it to print its manifest."
    ),
    reply=schemas.Shipped,
    choices=_shipping_choices,
    hide=lambda round, by: [n for n, c in _shipping_choices(round, by).items() if len(c) < 2],
    ready=_unlocked,
    template="custody/ship.html",
    preview="custody/ship_preview.html",
)


def _may_receive(shipment: Shipment, by: Member) -> None:
    selectors.require_receiver(shipment, by)
    require_unlocked(shipment.round)


def _after_receipt(receipt: schemas.Received) -> str:
    words = f"Recorded {_count(receipt.changed, 'tube')}."
    if receipt.unrecorded:
        words += f" Still to record: {receipt.unrecorded:,}."
    if receipt.retired:
        words += f" Retired, so not to be run: {', '.join(receipt.retired)}."
    return words


RECEIVE = Action(
    "Record what arrived",
    shipping.receive,
    schemas.Receipt,
    then="shipment",
    intro="Scan or tick each tube, and mark any that is thawed, damaged or missing. You can come "
    "back to add or correct.",
    done=_after_receipt,
    reply=schemas.Received,
    ready=_may_receive,
    context=lambda shipment, by: {
        "detail": selectors.contents(shipment, by),
        "states": {state.value: STATES[state] for state in selectors.COUNTED},
    },
    template="custody/receive.html",
)
REPORT_LOST = Action(
    "Report lost tubes",
    replacement.report_lost,
    schemas.Loss,
    then="replacements",
    intro="For tubes lost or spoilt here or on the way. Their codes then wait for replacement.",
    button="Report as lost",
    done=lambda lost: f"Recorded {_count(lost.changed, 'tube')} as lost.",
    reply=schemas.Changed,
    ready=_unlocked,
)


def _waiting(round: Round, by: Member, **only: bool) -> dict[str, str]:
    rows = selectors.to_replace(round, by).filter(**only).order_by("lab__name", "code")
    waiting = rows.values_list("code", "lab__name", "replacement_reason")
    return {code: f"{code}, {lab}: {reason}" for code, lab, reason in waiting}


REPLACE = Action(
    "Replace aliquots",
    replacement.replace,
    schemas.Codes,
    then="tubes",
    intro="Each code is retired for good. Its specimens get a new code, last in the lab's run "
    "order, whose tubes you then label, aliquot and ship.",
    button="Replace under new codes",
    done=lambda done: (
        f"Issued {_count(len(done.replacements), 'new code')}. Print the labels and aliquot."
    ),
    reply=schemas.Replaced,
    choices=lambda round, by: {"codes": _waiting(round, by, withdrawn=False)},
    initial=lambda round, by: {"codes": list(_waiting(round, by, withdrawn=False))},
    ready=_unlocked,
)
DECLINE = Action(
    "Decline to replace",
    replacement.decline,
    schemas.Declining,
    then="replacements",
    intro="The codes stay in use, and no new tubes are made.",
    button="Decline",
    done=lambda done: f"Declined {_count(done.changed, 'replacement')}.",
    reply=schemas.Changed,
    choices=lambda round, by: {"codes": _waiting(round, by)},
    ready=_unlocked,
)
MARK_PULLED = Action(
    "Mark as pulled",
    aliquoting.mark_pulled,
    schemas.Pulling,
    then="to-pull",
    intro="Tick each specimen that you have pulled or destroyed, with its tubes that you held.",
    button="Mark as done",
    done=lambda done: f"Marked {_count(done.changed, 'specimen')} as pulled.",
    reply=schemas.Changed,
    choices=lambda study, by: {
        "barcodes": named(sorted(selectors.to_pull(by).values_list("barcode", flat=True)))
    },
)
