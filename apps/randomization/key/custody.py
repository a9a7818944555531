"""What the repository's handling needs of the key: sources, stock, withdrawals and history."""

from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

from django.contrib.postgres.expressions import ArraySubquery
from django.core.exceptions import PermissionDenied
from django.db import models
from django.db.models import Count, Exists, F, OuterRef, QuerySet, Subquery, Sum, Value
from django.db.models.functions import Cast, Coalesce, Concat
from django.db.models.functions import Round as Rounded

from apps.core.bulk import among, insert
from apps.randomization.key import kits
from apps.randomization.key.entries import SEALED, withdrawn_specimens
from apps.randomization.models import Aliquot, Round, Tube
from apps.randomization.models.key import KeyEntry, KitTube
from apps.randomization.models.key_custody import CustodyEvent, Disposal, Draw
from apps.specimens.models import Specimen
from apps.studies.models import Member
from apps.studies.roles import Permission, Role

# Volumes are compared to the nanolitre, so that three draws of 0.1 mL empty 0.3 mL.
DECIMALS = 6


def _require_key(round: Round, by: Member) -> None:
    if not (by.has(Role.REPOSITORY) or (by.at_center and round.is_revealed)):
        raise PermissionDenied(SEALED)


def _barred_ids(study: Any) -> QuerySet[Any]:
    """What has been destroyed stays out of use, even if the withdrawal was a slip."""
    # A union, since an OR would have Postgres look at every specimen.
    disposed = Disposal.objects.filter(specimen__study=study).values("specimen")
    return withdrawn_specimens(study).values("pk").union(disposed, all=True)


def _barred(study: Any) -> QuerySet[Specimen]:
    return Specimen.objects.filter(pk__in=_barred_ids(study))


def _barred_entries(study: Any) -> QuerySet[KeyEntry]:
    return KeyEntry.objects.filter(specimen__in=_barred_ids(study))


def is_withdrawn(round: Round, by: Member, aliquot: str) -> Exists:
    """For annotating: whether the aliquot at this path must not be used."""
    _require_key(round, by)
    return Exists(_barred_entries(round.study_id).filter(tube__aliquot=OuterRef(aliquot)))


def _from_the_bank(round: Round) -> QuerySet[KeyEntry]:
    """A kit is filled at its site, and looks the same here whether or not it was used."""
    in_kit = KitTube.objects.filter(tube=OuterRef("tube"))
    return KeyEntry.objects.filter(~Exists(in_kit), inclusion__round=round)


def kit_aliquots(round: Round) -> QuerySet[Any]:
    return KitTube.objects.filter(tube__aliquot__round=round).values("tube__aliquot")


def tubes(round: Round, by: Member) -> QuerySet[Any]:
    """The round's tubes with `source`, `barcode` and `withdrawn`. A kit's tube has no source."""
    entry = _from_the_bank(round).filter(tube=OuterRef("pk"))
    kit = KitTube.objects.filter(tube=OuterRef("pk"))
    return Tube.objects.filter(aliquot__round=round).annotate(
        withdrawn=is_withdrawn(round, by, "aliquot"),
        source=Subquery(entry.values("specimen")),
        barcode=Coalesce(
            Subquery(entry.values("specimen__barcode")), Subquery(kit.values("barcode"))
        ),
    )


def stock(round: Round, by: Member) -> QuerySet[Any]:
    """The round's specimens with what every round has taken. Unknown stays unknown.

    Not for the center even after unblinding, since another round may still be blinded.
    """
    by.require(Permission.HANDLE_TUBES)
    draws = Draw.objects.filter(specimen=OuterRef("pk")).values("specimen")
    taken = Coalesce(Subquery(draws.annotate(ml=Sum("volume_ml")).values("ml")), 0.0)
    thaws = Subquery(draws.filter(thawed=True).annotate(n=Count("pk")).values("n"))
    is_source = Exists(_from_the_bank(round).filter(specimen=OuterRef("pk")))
    return Specimen.objects.filter(is_source, study=round.study_id).annotate(
        taken_ml=Cast(Rounded(taken, DECIMALS), models.FloatField()),
        left_ml=Cast(Rounded(F("volume_ml") - taken, DECIMALS), models.FloatField()),
        thaws_here=Coalesce(thaws, 0),
        thaws=F("freeze_thaws") + F("thaws_here"),
    )


def draw(volumes: Mapping[UUID, float], *, thawed: bool) -> None:
    """The caller holds the study, since rounds share specimens."""
    insert([Draw(specimen_id=pk, volume_ml=ml, thawed=thawed) for pk, ml in volumes.items()])


def carry_over(round: Round, successors: Mapping[UUID, Tube]) -> None:
    """Give each new tube the specimen, inclusion and replicate of the tube that it replaces.

    The repository has nothing to fill a kit from, so a kit gives way to an empty one.
    """
    entries = list(_from_the_bank(round).filter(tube__in=among(successors)))
    for entry in entries:
        entry.tube = successors[entry.tube_id]
    insert(entries)
    filled = {entry.tube for entry in entries}
    kits.reserve([tube for tube in successors.values() if tube not in filled])


def to_pull(by: Member) -> QuerySet[Any]:
    """Specimens whose consent is withdrawn, with `done_at` and their tubes in every round."""
    by.require(Permission.HANDLE_TUBES)
    entries = KeyEntry.objects.filter(specimen=OuterRef("pk")).order_by("tube__label")
    sent = entries.filter(tube__shipment__isnull=False).annotate(
        where=Concat("tube__label", Value(" ("), "tube__aliquot__lab__name", Value(")"))
    )
    here = entries.filter(tube__state=Tube.State.ALIQUOTED)
    disposal = Disposal.objects.filter(specimen=OuterRef("pk"))
    return _barred(by.study_id).annotate(
        tubes_here=ArraySubquery(here.values("tube__label")),
        tubes_shipped=ArraySubquery(sent.values("where")),
        done=Exists(disposal),
        done_at=Subquery(disposal.values("at")),
    )


def dispose(specimens: list[UUID]) -> list[Tube]:
    """Mark specimens as pulled. Gives their tubes that were still at the repository."""
    insert([Disposal(specimen_id=pk) for pk in specimens])
    made = KeyEntry.objects.filter(specimen__in=among(specimens)).values("tube")
    here = Tube.objects.filter(pk__in=made, state=Tube.State.ALIQUOTED)
    return list(here.select_related("aliquot__round").order_by("label"))


def log(events: Iterable[tuple[Tube | Aliquot, str, str]], *, by: Member) -> None:
    """Append to custody histories: each tube or aliquot with its event and a detail."""
    rows = []
    for subject, event, detail in events:
        row = CustodyEvent(by=by, event=event, detail=detail)
        if isinstance(subject, Tube):
            row.aliquot_id, row.tube_id = subject.aliquot_id, subject.pk
        else:
            row.aliquot_id = subject.pk
        rows.append(row)
    insert(rows)


def history(aliquot: Aliquot, by: Member) -> QuerySet[Any]:
    _require_key(aliquot.round, by)
    return CustodyEvent.objects.filter(aliquot=aliquot).annotate(
        label=Coalesce("tube__label", "aliquot__code")
    )
