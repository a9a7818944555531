"""The visits that a new wave would take, and why the others are left out."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import F

from apps.randomization.models import Round
from apps.randomization.schemas import NewWave
from apps.specimens.models import Specimen, Visit
from apps.studies.tables import PENDING
from biomarker_science.refusal import Refusal


@dataclass(frozen=True)
class Candidate:
    """A visit, with the ID of the specimen that would fill each tube."""

    visit: UUID
    participant: UUID
    site: str
    outcome: str
    specimens: dict[str, UUID]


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


def candidates(round: Round, wanted: NewWave) -> tuple[list[Candidate], Counter[str]]:
    study, tubes = round.study, round.tube_types
    visits = _waiting(round).order_by("participant__code", "name")
    rows = list(
        visits.values_list("pk", "participant", "participant__site__name", "outcome__name", "name")
    )
    all_groups = {PENDING, *study.outcomegroup_set.values_list("name", flat=True)}
    groups = _chosen(wanted.groups, all_groups, "groups")
    sites = _chosen(wanted.sites, set(study.site_set.values_list("name", flat=True)), "sites")
    names = _chosen(wanted.visits, {row[4] for row in rows}, "visits")

    # Of several specimens of one type, the one thawed least is used.
    specimens = Specimen.objects.filter(visit__in=_waiting(round))
    ranked = specimens.order_by(F("freeze_thaws").asc(nulls_last=True), "barcode")
    best: dict[UUID, dict[str, UUID]] = defaultdict(dict)
    for pk, visit, kind in ranked.values_list("pk", "visit", "type"):
        best[visit].setdefault(kind, pk)

    taken, left_out = [], Counter[str]()
    for visit, participant, site, outcome, name in rows:
        outcome = outcome or PENDING
        lacking = [kind for kind in tubes.values() if kind.lower() not in best[visit]]
        if outcome.lower() not in groups or site.lower() not in sites or name.lower() not in names:
            left_out["Not among the chosen outcomes, sites or visits"] += 1
        elif lacking:
            left_out[f"No {' or '.join(lacking)} specimen"] += 1
        else:
            sources = {suffix: best[visit][kind.lower()] for suffix, kind in tubes.items()}
            taken.append(Candidate(visit, participant, site, outcome, sources))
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
