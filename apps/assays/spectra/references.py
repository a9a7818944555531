"""Pooled reference spots: measured once they are confirmed, and summed up by lab."""

from collections import defaultdict
from statistics import median
from typing import Any

from django.db.models import Q

from apps.assays import measurements, review
from apps.assays.models import ControlValue, Run
from apps.assays.spectra.models import ReferenceSpot
from apps.assays.spectra.schemas import LabReferences, PeakSummary, Spot
from apps.core.bulk import text
from apps.randomization.models import Round
from apps.randomization.selectors import sees_bench
from apps.studies.models import Lab, Member
from biomarker_science.design.layouts import REFERENCE
from biomarker_science.refusal import Refusal
from biomarker_science.seldi import reference
from biomarker_science.seldi.settings import ReferencePeak, SeldiSettings
from biomarker_science.seldi.stored import processed


def record(round: Round, lab: Lab) -> None:
    """Measure those not yet measured under the round's assay version. The caller holds it."""
    runs = round.runs.filter(lab=lab, state=Run.State.ACTIVE)
    stale = ReferenceSpot.objects.filter(run__in=runs).exclude(assay_version=round.assay_version)
    ControlValue.objects.filter(run__in=stale.values("run")).delete()
    stale.delete()
    # A file of one spectrum that went to a code need not be opened.
    possible = runs.filter(Q(assignments=None) | Q(summary__spectra__gt=1)).distinct()
    known = set(ReferenceSpot.objects.filter(run__in=runs).values_list(text("run"), "position"))
    spots = [
        (run, seen)
        for run, readings, roles in review.roles(
            list(possible.order_by("upload__confirmed_at", "number"))
        )
        for seen, role in zip(readings, roles, strict=True)
        if role == REFERENCE
    ]
    # A spot that was exported twice counts once. Its copy steps in if its run is withdrawn.
    counted = {seen.fingerprint for _, seen in spots if seen.id in known}
    new: dict[Run, list[int]] = defaultdict(list)
    for run, seen in spots:
        if seen.fingerprint not in counted:
            counted.add(seen.fingerprint)
            new[run].append(seen.position)
    for run, places in new.items():
        _measure(round, run, places)


def _measure(round: Round, run: Run, places: list[int]) -> None:
    read, rules, spots, values = measurements.load(run), round.method.rules, [], []
    readings = read.arrays.groupby("reading")
    for at in places:
        spot = ReferenceSpot(
            run=run, position=at, assay_version=round.assay_version, name=read.readings["name"][at]
        )
        spots.append(spot)
        try:
            found = reference.measure(processed(readings.get_group(at), rules), rules)
        except Refusal as refusal:
            spot.fault = refusal.problems[0].message
            continue
        values += [
            ControlValue(run=run, position=at, analyte=peak, measure=measure, value=value)
            for peak, own in found.items()
            for measure, value in own.items()
        ]
    ReferenceSpot.objects.bulk_create(spots)
    ControlValue.objects.bulk_create(values)


def _summary(known: ReferencePeak, spots: list[Spot], rules: SeldiSettings) -> PeakSummary:
    found = [spot.peaks[known.label] for spot in spots if known.label in spot.peaks]
    cv = reference.intensity_cv(found)
    return PeakSummary(
        peak=known.label,
        found=len(found),
        within_limits=sum(not reference.faults(values, known, rules) for values in found),
        medians={m: median(values[m] for values in found) for m in reference.MEASURES if found},
        intensity_cv=cv,
        cv_within_limit=None if cv is None else cv <= rules.most_intensity_cv,
    )


def of_lab(round: Round, lab: Lab, by: Member) -> LabReferences:
    """Bench totals. Only those who see the bench get names and uploads."""
    rules, named = round.method.rules, sees_bench(round, by)
    scope = {"run__round": round, "run__lab": lab, "run__state": Run.State.ACTIVE}
    values: dict[Any, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    stored = ControlValue.objects.filter(**scope)
    for run, at, peak, measure, value in stored.values_list(
        "run", "position", "analyte", "measure", "value"
    ):
        values[run, at][peak][measure] = value
    order = "run__upload__confirmed_at", "run__number", "position"
    rows = ReferenceSpot.objects.filter(**scope).order_by(*order)
    spots: list[Spot] = []
    for when, run, at, name, fault, upload in rows.values_list(
        order[0], "run", "position", "name", "fault", "run__upload"
    ):
        peaks = values[run, at]
        faults = [
            f"{known.label}: {', '.join(out)}"
            for known in rules.reference_peaks
            if (out := reference.faults(peaks.get(known.label), known, rules))
        ]
        spots.append(
            Spot(
                number=len(spots) + 1,
                confirmed_on=when.date(),
                name=name if named else "",
                upload=upload if named else None,
                peaks=peaks,
                faults=[fault] if fault else faults,
            )
        )
    summaries = [_summary(known, spots, rules) for known in rules.reference_peaks]
    return LabReferences(lab=lab.name, peaks=summaries, spots=spots)
