"""Randomizing a wave: blind codes, each lab's batches, and the QC lab's share."""

from collections import Counter

from django.db.models import F
from django.utils import timezone

from apps.core import audit
from apps.core.bulk import among, insert
from apps.randomization import eligibility, key
from apps.randomization.eligibility import Candidate
from apps.randomization.models import Inclusion, Round, Wave
from apps.randomization.schemas import LabShare, LeftOut, NewWave, Stratum, WaveReply
from apps.randomization.selection.check import design_check
from apps.randomization.services import planning
from apps.randomization.services.issuing import Issue
from apps.randomization.services.planning import LabLayout
from apps.randomization.services.rounds import changing
from apps.specimens.models import Specimen
from apps.studies import selectors as design
from apps.studies.access import hold, service
from apps.studies.models import Lab, Member
from apps.studies.roles import Permission
from biomarker_science.refusal import Refusal

MOST_CODES = 100_000


def _labs(data: NewWave, by: Member) -> tuple[list[Lab], Lab | None]:
    testing, qc = (design.labs(by).filter(kind=kind) for kind in (Lab.Kind.TESTING, Lab.Kind.QC))
    chosen = {design.by_name(testing, name, "labs") for name in data.labs} or set(testing)
    if not chosen:
        raise Refusal("The study has no testing lab. Add one under Set-up.", field="labs")
    if data.qc_percent and not qc.exists():
        raise Refusal("The study has no QC lab. Add one, or enter 0 here.", field="qc_percent")
    qc_lab = design.by_name(qc, data.qc_lab, "qc_lab") if data.qc_percent else None
    return sorted(chosen, key=str), qc_lab


def _issue(wave: Wave, data: NewWave, taken: list[Candidate], layouts: list[LabLayout]) -> None:
    round = wave.round
    tested = list(round.tube_types)[-1]
    inclusions = {
        c.visit: Inclusion(
            round=round, wave=wave, visit_id=c.visit, specimen_id=c.specimens[tested]
        )
        for c in taken
    }
    insert(list(inclusions.values()))
    entries = []
    for layout in layouts:
        issue = Issue(wave, layout.lab, layout.batch.size)
        for drawn in layout.maps:
            batch = issue.batch(str(data.layout), drawn.controls)
            for seat in drawn.seats:
                c = layout.samples[seat.sample]
                entries += [
                    (tube, c.specimens[tube.suffix], inclusions[c.visit], seat.replicate)
                    for tube in issue.code(batch, seat.places, data.volume_ml)
                ]
        issue.save()
    key.record(entries)


@service(Permission.RANDOMIZE)
def randomize(round: Round, data: NewWave, *, by: Member, dry_run: bool = False) -> WaveReply:
    """Take the cohort's waiting visits into the round. Whoever does it learns no code."""
    # The study's row, since another round may want the same specimens.
    hold(round.study)
    with changing(round):
        data, (testing, qc) = planning.completed(round, data), _labs(data, by)
        labs, batch_design = [*testing, *filter(None, [qc])], planning.batch_design(round, data)
        # Of every specimen, as if it went to the QC lab, so that what is left does not tell.
        needed_ml = (data.volume_ml or 0) * data.replicates * len(labs)
        taken, left_out = eligibility.candidates(round, data, needed_ml)
        eligibility.require_cover(round, taken)
        if len(taken) * data.replicates * len(labs) > MOST_CODES:
            raise Refusal(f"A wave holds {MOST_CODES:,} codes at most. Take fewer sites or labs.")

        number, settings = round.waves.count() + 1, data.model_dump(exclude={"fingerprint"})
        factors = planning.factors(round, taken, data.covariates)
        inputs = planning.fingerprint(
            round.pk, number, settings, [lab.pk for lab in labs], taken, factors.to_csv()
        )
        if not dry_run and data.fingerprint not in ("", inputs):
            raise Refusal("The wave has changed since its preview. Preview it again.")
        rng = key.generator(round, inputs)
        layouts = planning.draw(taken, factors, labs, data, batch_design, rng)
        specimens = [pk for c in taken for pk in c.specimens.values()]

        check = None
        if dry_run:
            check = design_check(round.study, [c.visit for c in taken], specimens)
        else:
            wave = Wave.objects.create(round=round, number=number, settings=settings)
            key.keep_seed(wave, inputs)
            _issue(wave, data, taken, layouts)
            Specimen.objects.filter(pk__in=among(specimens)).update(
                in_round=True, reserved_ml=F("reserved_ml") + needed_ml, updated_at=timezone.now()
            )
            audit.record("wave.randomized", wave, by=by, new={**settings, "taken": len(taken)})

        strata = sorted(Counter((c.site, c.outcome) for c in taken).items())
        sizes = [len(drawn.seats) for drawn in layouts[0].maps]
        return WaveReply(
            dry_run=dry_run,
            number=number,
            visits=len(taken),
            strata=[Stratum(site=site, outcome=group, visits=n) for (site, group), n in strata],
            left_out=[LeftOut(reason=reason, visits=n) for reason, n in left_out.items()],
            labs=[
                LabShare(lab=x.lab.name, codes=x.batch.size, batches=len(x.maps)) for x in layouts
            ],
            layout=data.layout,
            controls=Counter(batch_design.controls),
            smallest_batch=min(sizes),
            largest_batch=max(sizes),
            balance=planning.balance_report(factors, layouts[: len(testing)]),
            reserved_ml=needed_ml or None,
            volume_unknown=sum(c.volume_unknown for c in taken),
            design_check=check,
            fingerprint=inputs,
        )
