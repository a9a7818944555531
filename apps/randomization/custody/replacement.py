"""Replacing a lost or failed aliquot under a new code."""

import secrets
from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet

from apps.core import audit
from apps.core.bulk import among, insert
from apps.randomization.codes import unused_codes
from apps.randomization.custody import selectors
from apps.randomization.custody.aliquoting import WITHDRAWN
from apps.randomization.custody.scans import look_up
from apps.randomization.custody.schemas import (
    Changed,
    Codes,
    Declining,
    Loss,
    Replaced,
    Replacement,
)
from apps.randomization.key import custody as key
from apps.randomization.models import Aliquot, Round, Tube
from apps.randomization.services.rounds import changing
from apps.studies.access import hold, service
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.design.codes import tube_label
from biomarker_science.refusal import Refusal

# The bench may read an aliquot's reason, so the repository's own words go only into the history.
LOST = "The repository reported a tube lost."
CALLED = "This code already has a call, and a call is never replaced."


def _rows(aliquots: list[Aliquot]) -> QuerySet[Aliquot]:
    return Aliquot.objects.filter(pk__in=among(aliquot.pk for aliquot in aliquots))


def _asked_for(
    round: Round, data: Codes, objection: Callable[[Aliquot], str] = lambda aliquot: ""
) -> list[Aliquot]:
    asked = round.aliquots.filter(is_retired=False, code__in=data.codes)
    known = {aliquot.code: aliquot for aliquot in asked.exclude(replacement_reason="")}
    unknown = "This code is not waiting for a replacement."
    return look_up(data.codes, known, "codes", unknown, objection)


@service(Permission.HANDLE_TUBES)
def report_lost(round: Round, data: Loss, *, by: Member) -> Changed:
    with changing(round):
        called = set(selectors.with_a_call(round).values_list("pk", flat=True))

        def objection(tube: Tube) -> str:
            if tube.state == Tube.State.PLANNED:
                return "This tube is not recorded as aliquoted. Just make it again."
            if tube.state in Tube.ARRIVED:
                return "The lab has recorded that this tube arrived. It can mark it as missing."
            return CALLED if tube.aliquot_id in called else ""

        rows = Tube.objects.filter(aliquot__round=round, aliquot__is_retired=False)
        known = {tube.label: tube for tube in rows.filter(label__in=data.labels)}
        named = look_up(data.labels, known, "labels", "No such tube is in use here.", objection)
        asking = round.aliquots.filter(pk__in=among(tube.aliquot_id for tube in named))
        waiting = set(asking.exclude(replacement_reason="").values_list("pk", flat=True))
        # Naming a missing tube again reopens a request that was declined.
        lost = [t for t in named if t.state != Tube.State.MISSING or t.aliquot_id not in waiting]
        if lost:
            rows.filter(pk__in=among(tube.pk for tube in lost)).update(state=Tube.State.MISSING)
            asking.filter(replacement_reason="").update(replacement_reason=LOST)
            key.log(((tube, "lost", data.note) for tube in lost), by=by)
            new = {"tubes": [tube.label for tube in lost]}
            audit.record("tubes.lost", round, by=by, new=new, reason=data.note, sealed_by=round.pk)
        return Changed(changed=len(lost))


def _obstacles(round: Round, tubes: list[Any], by: Member) -> dict[Any, str]:
    """Why an aliquot cannot be replaced, by its ID."""
    sources = key.stock(round, by).filter(pk__in=among(t.source for t in tubes if t.source))
    empty = set(sources.filter(left_ml__lte=0).values_list("pk", flat=True))
    return {
        **{t.aliquot_id: f"Nothing is left of {t.barcode}." for t in tubes if t.source in empty},
        **{t.aliquot_id: WITHDRAWN for t in tubes if t.withdrawn},
        **dict.fromkeys(selectors.with_a_call(round).values_list("pk", flat=True), CALLED),
    }


def _successors(round: Round, old: list[Aliquot], kits: set[Any]) -> dict[Aliquot, Aliquot]:
    """In random order, and in the lab's latest wave, so that neither points to the old code."""
    ends = round.aliquots.order_by("lab", "-position").distinct("lab")
    last = {aliquot.lab_id: aliquot for aliquot in ends}
    banked = round.aliquots.exclude(pk__in=key.kit_aliquots(round))
    waves = dict(banked.order_by("lab", "-position").distinct("lab").values_list("lab", "wave"))
    codes, successors = unused_codes(len(old)), {}
    for aliquot in secrets.SystemRandom().sample(old, len(old)):
        before = last[aliquot.lab_id]
        successors[aliquot] = last[aliquot.lab_id] = Aliquot(
            round=round,
            # A new kit stands for nobody, and stays among the kits.
            wave_id=aliquot.wave_id if aliquot.pk in kits else waves[aliquot.lab_id],
            lab_id=aliquot.lab_id,
            code=next(codes),
            position=before.position + 1,
        )
    return successors


@service(Permission.HANDLE_TUBES)
def replace(round: Round, data: Codes, *, by: Member) -> Replaced:
    """Retire codes that have no call, and plan the same material again under new ones."""
    hold(round.study)
    with changing(round):
        if round.pending_calls.exists():
            raise Refusal("A lab's readings are being called. Try again once that is done.")
        tubes = list(key.tubes(round, by).filter(aliquot__code__in=data.codes))
        obstacles = _obstacles(round, tubes, by)
        old = _asked_for(round, data, lambda aliquot: obstacles.get(aliquot.pk, ""))
        successors = _successors(round, old, {tube.aliquot_id for tube in tubes if not tube.source})
        new_of = {aliquot.pk: new for aliquot, new in successors.items()}
        new_tubes = {
            tube.pk: Tube(
                aliquot=new_of[tube.aliquot_id],
                suffix=tube.suffix,
                label=tube_label(new_of[tube.aliquot_id].code, tube.suffix),
                type=tube.type,
                volume_ml=tube.volume_ml,
            )
            for tube in tubes
        }
        insert(list(successors.values()))
        insert(list(new_tubes.values()))
        key.carry_over(round, new_tubes)
        _rows(old).update(is_retired=True)
        pairs = [(aliquot, successors[aliquot]) for aliquot in old]
        key.log(
            [(a, "retired", f"Replaced by {new}. {a.replacement_reason}") for a, new in pairs]
            + [(new, "issued", f"In place of {a}") for a, new in pairs],
            by=by,
        )
        codes = {"retired": sorted(map(str, old)), "issued": sorted(map(str, new_of.values()))}
        audit.record("aliquots.replaced", round, by=by, new=codes, sealed_by=round.pk)
        return Replaced(replacements=[Replacement(old=a.code, new=new.code) for a, new in pairs])


@service(Permission.HANDLE_TUBES)
def decline(round: Round, data: Declining, *, by: Member) -> Changed:
    """The codes stay in use as they are."""
    with changing(round):
        asked = _asked_for(round, data)
        _rows(asked).update(replacement_reason="")
        details = {a: f"{data.reason} (Asked for because: {a.replacement_reason})" for a in asked}
        key.log(((aliquot, "declined", detail) for aliquot, detail in details.items()), by=by)
        old = {aliquot.code: aliquot.replacement_reason for aliquot in asked}
        audit.record(
            "replacement.declined", round, by=by, old=old, reason=data.reason, sealed_by=round.pk
        )
        return Changed(changed=len(asked))
