"""The visits that a new wave would take, and why the others are left out."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import F, QuerySet
from django.db.models.functions import Lower

from apps.randomization.key import kits
from apps.randomization.models import Round, Selection
from apps.randomization.schemas import NewWave
from apps.specimens.models import Specimen, Visit
from apps.studies.tables import PENDING
from biomarker_science.refusal import Refusal

# So that 0.3 mL less 0.1 is not short of 0.2.
ROUNDING_ML = 1e-9


@dataclass(frozen=True)
class Candidate:
    """A visit, with the ID of the specimen that would fill each tube."""

    visit: UUID
    participant: UUID
    site: str
    outcome: str
    specimens: dict[str, UUID]
    volume_unknown: bool


def _waiting(round: Round) -> Any:
    taken = round.inclusions.values("visit")
    return Visit.objects.filter(participant__cohort=round.cohort_id).exclude(pk__in=taken)


def waiting_visit_names(round: Round) -> list[str]:
    return sorted(_waiting(round).values_list("name", flat=True).distinct())


def _chosen(names: list[str], known: set[str], field: str) -> set[str]:
    """A name that matches nothing is a slip, and would silently shrink the wave."""
    lowered = {name.lower() for name in known}
    if unknown := [name for name in names if name.lower() not in lowered]:
        raise Refusal(f'"{unknown[0]}" is not one of: {", ".join(sorted(known))}.', field=field)
    return {name.lower() for name in names} or lowered


def selections(round: Round) -> QuerySet[Selection]:
    return Selection.objects.filter(cohort=round.cohort_id)


def _selected(round: Round, name: str) -> dict[UUID, tuple[str, UUID]]:
    """By visit: the type and ID of the specimen that passed the selection's filters."""
    selection = selections(round).filter(name__iexact=name).first()
    if selection is None:
        raise Refusal(f'The cohort {round.cohort} has no selection "{name}".', field="selection")
    rows = selection.selected.values_list("visit", "specimen__type", "specimen")
    return {visit: (kind, pk) for visit, kind, pk in rows}


def _sources(
    round: Round, needed_ml: float, selected: dict[UUID, tuple[str, UUID]]
) -> dict[UUID, dict[str, tuple[UUID, bool] | None]]:
    """By visit and type: the least thawed specimen that has enough left, and whether its volume
    is unknown; or None, if there are only specimens with too little."""
    specimens = Specimen.objects.filter(visit__in=_waiting(round)).annotate(
        left=F("volume_ml") - F("reserved_ml"), lowered=Lower("barcode")
    )
    banked = specimens.exclude(lowered__in=kits.barcodes(round))
    ranked = banked.order_by(F("freeze_thaws").asc(nulls_last=True), "barcode")
    best: dict[UUID, dict[str, tuple[UUID, bool] | None]] = defaultdict(dict)
    for pk, visit, kind, left in ranked.values_list("pk", "visit", "type", "left"):
        selected_kind, selected_pk = selected.get(visit, (kind, pk))
        if best[visit].get(kind) is None and (pk == selected_pk or kind != selected_kind):
            enough = left is None or left > max(needed_ml - ROUNDING_ML, ROUNDING_ML)
            best[visit][kind] = (pk, left is None) if enough else None
    return best


def candidates(
    round: Round, wanted: NewWave, needed_ml: float
) -> tuple[list[Candidate], Counter[str]]:
    """`needed_ml` is what the wave would take of each specimen. The caller holds the study."""
    study, tubes = round.study, round.tube_types
    visits = _waiting(round).order_by("participant__code", "name")
    of_person = ("participant", "participant__withdrawn_on", "participant__site__name")
    rows = list(visits.values_list("pk", *of_person, "outcome__name", "name"))
    all_groups = {PENDING, *study.outcomegroup_set.values_list("name", flat=True)}
    groups = _chosen(wanted.groups, all_groups, "groups")
    sites = _chosen(wanted.sites, set(study.site_set.values_list("name", flat=True)), "sites")
    names = _chosen(wanted.visits, {row[-1] for row in rows}, "visits")
    selected = _selected(round, wanted.selection) if wanted.selection else {}
    best = _sources(round, needed_ml, selected)

    taken, left_out = [], Counter[str]()
    for visit, participant, withdrawn_on, site, outcome, name in rows:
        outcome, held = outcome or PENDING, best[visit]
        found = {suffix: one for suffix, kind in tubes.items() if (one := held.get(kind.lower()))}
        if wanted.selection and visit not in selected:
            left_out["Not in the selection"] += 1
        elif (
            outcome.lower() not in groups or site.lower() not in sites or name.lower() not in names
        ):
            left_out["Not among the chosen outcomes, sites or visits"] += 1
        elif withdrawn_on:
            left_out["Consent withdrawn"] += 1
        elif lacking := [kind for kind in tubes.values() if kind.lower() not in held]:
            left_out[f"No {' or '.join(lacking)} specimen"] += 1
        elif short := [kind for suffix, kind in tubes.items() if suffix not in found]:
            left_out[f"Too little {' and '.join(short)} left"] += 1
        else:
            sources = {suffix: pk for suffix, (pk, _) in found.items()}
            unknown = any(unknown for _, unknown in found.values())
            taken.append(Candidate(visit, participant, site, outcome, sources, unknown))
    if not taken:
        causes = "".join(f" {reason}: {count:,}." for reason, count in left_out.items())
        raise Refusal(
            f"No visit in the cohort {round.cohort} is waiting with "
            f"{' and '.join(tubes.values())}.{causes}"
        )
    return taken, left_out


def require_cover(round: Round, taken: list[Candidate]) -> None:
    """A wave must be mixed enough that knowing the wave says little about anyone in it."""
    if round.state == Round.State.OPEN:
        return
    people = Counter(outcome for outcome, _ in {(c.outcome, c.participant) for c in taken})
    least = round.study.smallest_wave_group
    if small := sorted(f"{group} has {count}" for group, count in people.items() if count < least):
        raise Refusal(
            f"Each outcome in a blinded wave needs at least {least} participants, and "
            f"{', '.join(small)}. Wait for more, or leave that outcome for a later wave."
        )
    kinds = dict(round.study.outcomegroup_set.values_list("name", "kind"))
    if PENDING not in people and len({kinds[group] for group in people}) == 1:
        raise Refusal(
            f"Everyone in this wave counts as {kinds[next(iter(people))]}, so the wave itself "
            "would give the outcome away. A blinded wave needs cases and controls."
        )
