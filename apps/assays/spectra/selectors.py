from collections.abc import Iterable
from itertools import chain
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import Count, F, Q, QuerySet

from apps.assays import measurements, selectors
from apps.assays.measurements import Use
from apps.assays.models import Result, Run
from apps.assays.spectra import references, schemas, screening
from apps.assays.spectra.models import Rating
from apps.core.bulk import text
from apps.randomization import key
from apps.randomization.models import Aliquot, Round
from apps.randomization.selectors import labs_in, of_round
from apps.studies.models import Lab, Member
from biomarker_science.seldi.calls import DETAILS
from biomarker_science.seldi.figures import shown
from biomarker_science.seldi.screening import distances

MOST_OVERLAID = 36


def reading_id(use: Use) -> str:
    return f"{use.run}:{use.position}"


def in_use(aliquots: Iterable[Any]) -> dict[str, Use]:
    current = measurements.in_force(measurements.uses_of(list(aliquots)))
    return {use.sample: use for use in current.values()}


def points_of(use: Use) -> Any:
    return measurements.tables_of({(use.sample, use.tube, ""): use}, [use])[0]


def _reply(round: Round, use: Use, label: str, is_used: bool = True) -> schemas.SpectrumReply:
    return schemas.SpectrumReply(
        label=label,
        aliquot=UUID(use.sample),
        reading=reading_id(use),
        in_use=is_used,
        spectrum=shown(points_of(use), round.method.rules),
    )


def own_spectra(aliquot: Aliquot, by: Member) -> schemas.Spectra:
    """A code's spectrum and its reruns. Which other codes are its replicates is in the key."""
    if not screening.applies(aliquot.round):
        return schemas.Spectra(spectra=[])
    uses, used = measurements.uses_of([aliquot.pk]), in_use([aliquot.pk]).get(str(aliquot.pk))
    names = dict(Run.objects.filter(pk__in=[u.run for u in uses]).values_list(text("pk"), "name"))
    numbered = sorted(enumerate(uses, 1), key=lambda pair: pair[1] != used)[:MOST_OVERLAID]
    return schemas.Spectra(
        spectra=[
            _reply(aliquot.round, use, f"{number}. {names[use.run]}", use == used)
            for number, use in numbered
        ]
    )


def replicates(aliquot: Aliquot, by: Member) -> schemas.Spectra:
    """The spectra in use of every code of the same visit, at every lab."""
    round = aliquot.round
    entries = key.revealed(round, by)
    if not screening.applies(round):
        return schemas.Spectra(spectra=[])
    visit = entries.filter(aliquot=aliquot.pk).values("inclusion")
    same = entries.filter(inclusion__in=visit, is_retired=False).order_by("lab", "replicate")
    results = selectors.current_results(round).filter(aliquot__in=same.values("aliquot"))
    unfit = set(results.filter(value=None).values_list("aliquot", flat=True))
    labels = {
        str(pk): f"{lab}, {code}" + (" (excluded)" if pk in unfit else "")
        for pk, lab, code in same.values_list("aliquot", "lab", "code")
    }
    used = in_use(labels)
    order = sorted((pk for pk in labels if pk in used), key=lambda pk: pk != str(aliquot.pk))
    return schemas.Spectra(
        spectra=[_reply(round, used[pk], labels[pk]) for pk in order[:MOST_OVERLAID]]
    )


def spectra(round: Round, by: Member) -> QuerySet[Any]:
    rows = selectors.results(round, by).filter(aliquot__is_retired=False)
    rows = rows if screening.applies(round) else rows.none()
    return rows.annotate(**{name: F(f"numbers__{at}") for at, name in enumerate(DETAILS)})


def ratings(round: Round, by: Member) -> QuerySet[Rating]:
    rows: QuerySet[Rating] = of_round(Rating.objects.all(), round, by, via="aliquot__")
    return rows


def to_rate(round: Round, lab: Lab, by: Member, after: Any = None) -> list[str]:
    """The unrated codes, starting past `after`. The oddest alternate with those in run order.

    Degraded spectra are rare, so they are met early. Choosing by the measures does not bias a
    model of the ratings given the measures.
    """
    found = screening.measured(round, lab)
    oddness = np.abs(distances(found[list(DETAILS)].to_numpy())).max(axis=1, initial=0)
    oddest = found.index[np.argsort(-oddness, kind="stable")]
    order = list(dict.fromkeys(chain(*zip(found.index, oddest, strict=True))))
    if str(after) in order:
        at = order.index(str(after))
        order = order[at + 1 :] + order[:at]
    visible = set(spectra(round, by).values_list(text("aliquot"), flat=True))
    used, rated = in_use(visible.intersection(order)), screening.ratings(round, lab)
    return [pk for pk in order if pk in used and (used[pk].run, used[pk].position) not in rated]


def lab_quality(round: Round, lab: Lab, by: Member) -> schemas.LabQuality:
    counts = (
        spectra(round, by)
        .filter(aliquot__lab=lab)
        .exclude(status=Result.INCOMPLETE)
        .aggregate(
            spectra=Count("analyte"),
            excluded=Count("analyte", filter=Q(value=None)),
            excluded_by_model=Count("analyte", filter=Q(reason__startswith=screening.DEGRADED)),
            flagged=Count("analyte", filter=~Q(flags="")),
        )
    )
    rated, model = screening.ratings(round, lab).values(), screening.latest_model(round, lab)
    return schemas.LabQuality(
        lab=lab.name,
        **counts,
        rated_good=sum(not rating.degraded for rating in rated),
        rated_degraded=sum(rating.degraded for rating in rated),
        rated_since_fit=sum(not model or r.created_at > model.created_at for r in rated),
        next_to_rate=next(map(UUID, to_rate(round, lab, by)), None),
        model=schemas.ModelReply.model_validate(model) if model else None,
    )


def quality(round: Round, by: Member) -> schemas.QualityReply:
    visible = spectra(round, by).values("aliquot__lab")
    labs = labs_in(round, by).filter(pk__in=visible)
    return schemas.QualityReply(
        excluded_above=round.method.rules.degraded_above if screening.applies(round) else None,
        labs=[lab_quality(round, lab, by) for lab in labs],
    )


def reference_spots(round: Round, by: Member) -> schemas.References:
    labs = labs_in(round, by) if screening.applies(round) else ()
    return schemas.References(labs=[references.of_lab(round, lab, by) for lab in labs])
