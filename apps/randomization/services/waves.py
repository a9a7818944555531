"""Randomizing a wave: blind codes, each lab's run order, and the QC lab's share."""

from collections import Counter

from django.db.models import Max
from django.utils import timezone

from apps.core import audit
from apps.core.bulk import among, insert
from apps.randomization import eligibility, key
from apps.randomization.codes import unused_codes
from apps.randomization.eligibility import Candidate
from apps.randomization.models import Aliquot, Inclusion, Round, Tube, Wave
from apps.randomization.schemas import LabShare, LeftOut, NewWave, Stratum, WaveReply
from apps.randomization.services.rounds import changing
from apps.specimens.models import Specimen
from apps.studies import selectors as design
from apps.studies.access import hold, service
from apps.studies.models import Lab, Member
from apps.studies.roles import Permission
from biomarker_science.design.codes import tube_label
from biomarker_science.design.splits import share_of, stratified_share
from biomarker_science.refusal import Refusal


def _labs(data: NewWave, by: Member) -> tuple[list[Lab], Lab | None]:
    testing, qc = (design.labs(by).filter(kind=kind) for kind in (Lab.Kind.TESTING, Lab.Kind.QC))
    chosen = {design.by_name(testing, name, "labs") for name in data.labs} or set(testing)
    if not chosen:
        raise Refusal("The study has no testing lab. Add one under Set-up.", field="labs")
    if data.qc_percent and not qc.exists():
        raise Refusal("The study has no QC lab. Add one, or enter 0 here.", field="qc_percent")
    qc_lab = design.by_name(qc, data.qc_lab, "qc_lab") if data.qc_percent else None
    return sorted(chosen, key=str), qc_lab


def _issue(
    wave: Wave, taken: list[Candidate], labs: list[Lab], qc: Lab | None, share: float
) -> None:
    round, rng, tube_types = wave.round, key.new_generator(wave), wave.round.tube_types
    tested = list(tube_types)[-1]
    inclusions = [
        Inclusion(round=round, wave=wave, visit_id=c.visit, specimen_id=c.specimens[tested])
        for c in taken
    ]
    shares = {lab: list(range(len(taken))) for lab in labs}
    if qc:
        shares[qc] = stratified_share([(c.outcome, c.site) for c in taken], share, rng).tolist()
    codes = unused_codes(sum(map(len, shares.values())))
    aliquots, entries = [], []
    for lab, rows in shares.items():
        last = round.aliquots.filter(lab=lab).aggregate(last=Max("position"))["last"] or 0
        for position, row in enumerate(rng.permutation(rows), last + 1):
            aliquot = Aliquot(round=round, wave=wave, lab=lab, code=next(codes), position=position)
            aliquots.append(aliquot)
            for suffix, kind in tube_types.items():
                label = tube_label(aliquot.code, suffix)
                tube = Tube(aliquot=aliquot, suffix=suffix, label=label, type=kind)
                entries.append((tube, taken[row].specimens[suffix], inclusions[row], 1))
    for records in (inclusions, aliquots, [tube for tube, *_ in entries]):
        insert(records)
    key.record(entries)
    used = Specimen.objects.filter(pk__in=among(pk for c in taken for pk in c.specimens.values()))
    used.filter(in_round=False).update(in_round=True, updated_at=timezone.now())


@service(Permission.RANDOMIZE)
def randomize(round: Round, data: NewWave, *, by: Member, dry_run: bool = False) -> WaveReply:
    """Take the cohort's waiting visits into the round. Whoever does it learns no code."""
    hold(round.study)
    with changing(round):
        labs, qc = _labs(data, by)
        taken, left_out = eligibility.candidates(round, data)
        eligibility.require_cover(round, taken)
        share = data.qc_percent / 100
        strata = sorted(Counter((c.site, c.outcome) for c in taken).items())
        plan = WaveReply(
            dry_run=dry_run,
            number=round.waves.count() + 1,
            visits=len(taken),
            strata=[Stratum(site=site, outcome=group, visits=n) for (site, group), n in strata],
            left_out=[LeftOut(reason=reason, visits=n) for reason, n in left_out.items()],
            labs=[LabShare(lab=lab.name, codes=len(taken)) for lab in labs]
            + ([LabShare(lab=qc.name, codes=share_of(len(taken), share))] if qc else []),
        )
        if not dry_run:
            wave = Wave.objects.create(round=round, number=plan.number, settings=data.model_dump())
            _issue(wave, taken, labs, qc, share)
            audit.record("wave.randomized", wave, by=by, new={**wave.settings, "taken": len(taken)})
        return plan
