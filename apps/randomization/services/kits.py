"""Codes issued ahead, for a test that is done at the site itself."""

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Lower
from django.utils import timezone

from apps.core import audit
from apps.core.bulk import among, insert
from apps.core.inputs.schema import Input
from apps.randomization import key
from apps.randomization.key import kits
from apps.randomization.models import Inclusion, Round, Tube, Wave
from apps.randomization.schemas import ClaimReply, KitProblem, KitsReply, NewKits
from apps.randomization.services.issuing import Issue
from apps.randomization.services.rounds import changing
from apps.specimens.models import Specimen
from apps.studies import selectors as design
from apps.studies.access import hold, service
from apps.studies.models import Lab, Member
from apps.studies.roles import Permission

Kit = dict[str, Tube]


@service(Permission.RANDOMIZE)
def issue_kits(round: Round, data: NewKits, *, by: Member) -> KitsReply:
    with changing(round):
        lab = design.by_name(design.labs(by).filter(kind=Lab.Kind.TESTING), data.lab, "lab")
        settings = {"kits": data.count, "lab": lab.name}
        wave = Wave.objects.create(round=round, number=round.waves.count() + 1, settings=settings)
        issue = Issue(wave, lab, data.count)
        for _ in range(data.count):
            issue.code()
        issue.save()
        kits.reserve(issue.tubes)
        audit.record("kits.issued", wave, by=by, new=settings)
        return KitsReply(number=wave.number, lab=lab.name, kits=data.count)


def _problem(round: Round, kit: Kit, recorded: dict[str, Specimen]) -> str:
    for barcode, tube in kit.items():
        if barcode not in recorded:
            return f"The kit's {tube.type} specimen is not recorded."
        if recorded[barcode].type != tube.type.lower():
            return f"{barcode} is for {tube.type}, but is recorded as {recorded[barcode].type}."
    if len({recorded[barcode].visit_id for barcode in kit}) > 1:
        return "The kit's specimens are recorded under different visits."
    if recorded[min(kit)].cohort != round.cohort_id:  # type: ignore[attr-defined]
        return f"The participant is not in the cohort {round.cohort}."
    return ""


def _include(round: Round, used: list[Kit], recorded: dict[str, Specimen]) -> None:
    """A further kit of one visit is a replicate."""
    inclusions = {inclusion.visit_id: inclusion for inclusion in round.inclusions.all()}
    replicates, tested = kits.last_replicates(round), list(round.tube_types)[-1]
    new, entries = [], []
    for kit in used:
        specimen, aliquot = next(
            (recorded[barcode], t.aliquot) for barcode, t in kit.items() if t.suffix == tested
        )
        visit = specimen.visit_id
        if visit not in inclusions:
            new.append(
                Inclusion(round=round, wave_id=aliquot.wave_id, visit_id=visit, specimen=specimen)
            )
            inclusions[visit] = new[-1]
        number = replicates[visit, aliquot.lab_id] = replicates.get((visit, aliquot.lab_id), 0) + 1
        entries += [(t, recorded[code].pk, inclusions[visit], number) for code, t in kit.items()]
    insert(new)
    key.record(entries)
    specimens = Specimen.objects.filter(pk__in=among(entry[1] for entry in entries))
    specimens.update(in_round=True, updated_at=timezone.now())


@transaction.atomic
def claim_kits(round: Round, *, by: Member | None = None, dry_run: bool = False) -> ClaimReply:
    """Take in each kit whose barcodes are recorded as one visit's specimens. It can be repeated.

    Nothing on the bench's side changes. With `by`, the audit trail says how many were taken in.
    """
    if not kits.issued(round):
        return ClaimReply(claimed=0, unused=0, problems=[])
    hold(round.study)
    with changing(round):
        specimens = Specimen.objects.filter(study=round.study_id).annotate(
            lowered=Lower("barcode"), cohort=F("visit__participant__cohort")
        )
        recorded: dict[str, Specimen] = {
            s.barcode.upper(): s for s in specimens.filter(lowered__in=kits.barcodes(round))
        }
        used, problems, unused = [], [], 0
        for kit in kits.unclaimed(round):
            if not (seen := kit.keys() & recorded.keys()):
                unused += 1
            elif problem := _problem(round, kit, recorded):
                problems.append(KitProblem(barcode=min(seen), problem=problem))
            else:
                used.append(kit)
        problems += [
            KitProblem(barcode=barcode, problem="No kit has this barcode. Check it on the slip.")
            for barcode in kits.mistyped(round)
        ]
        if used and not dry_run:
            _include(round, used, recorded)
            if by:
                audit.record("kits.claimed", round, by=by, new={"kits": len(used)})
        return ClaimReply(claimed=len(used), unused=unused, problems=problems)


@service(Permission.RANDOMIZE)
def take_in(round: Round, data: Input, *, by: Member, dry_run: bool = False) -> ClaimReply:
    return claim_kits(round, by=by, dry_run=dry_run)
