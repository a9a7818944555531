"""The audit's tests: each field against the outcome, and against the results within each group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from biomarker_science.analyses.bias.fields import Fields
from biomarker_science.analyses.cohort import Cohort
from biomarker_science.design import comparability, differences
from biomarker_science.design.comparability import ALPHA, CASES, Comparison
from biomarker_science.design.differences import Difference
from biomarker_science.design.fields import Field
from biomarker_science.executor import unit_rng
from biomarker_science.stats.association import LEAST_PEOPLE, Associations, associations

# With fewer than this share of a class in reach of the other, field and outcome cannot be parted.
LEAST_OVERLAP = 0.2
MIRROR = 0.99


@dataclass(frozen=True)
class Results:
    """A column of `values` for each label, along the cohort's rows. The score, if any, is first."""

    labels: Sequence[str]
    values: np.ndarray
    has_score: bool


@dataclass(frozen=True)
class Effect:
    """A field against the score, or against the feature that follows it most, in one group."""

    field: Field
    group: str
    is_score: bool
    place: int
    people: int
    strength: float
    test: str
    p: float
    corrected: float
    moved: tuple[int, ...]


@dataclass(frozen=True)
class People:
    """A row for each participant. `used` marks the cohort's rows that speak for them."""

    used: np.ndarray
    person: np.ndarray
    case: np.ndarray
    group: np.ndarray
    fields: pd.DataFrame


@dataclass(frozen=True)
class Findings:
    cohort: Cohort
    fields: Fields
    results: Results
    people: People
    comparisons: list[Comparison]
    corrected: dict[Comparison, float]
    effects: list[Effect]
    tests: int

    def differs(self, field: Field) -> bool:
        return any(one.field == field for one in self.differing)

    @cached_property
    def differing(self) -> list[Comparison]:
        """This includes differences in whether a field is recorded."""
        found = [one for one, p in self.corrected.items() if p < ALPHA]
        return sorted(found, key=self.corrected.__getitem__)

    def moves(self, field: Field) -> list[Effect]:
        """The score's first, then the surest."""
        found = [one for one in self.effects if one.field == field and one.moved]
        return sorted(found, key=lambda one: (not one.is_score, one.p))

    def moved(self, field: Field) -> list[int]:
        """The places of the results that go with the field in any group."""
        return list(dict.fromkeys(place for one in self.moves(field) for place in one.moved))

    @cached_property
    def confounding(self) -> list[Field]:
        return [field for field in self.flagged if self.differs(field) and self.moves(field)]

    @cached_property
    def inseparable(self) -> list[Field]:
        """Fields that all but are the outcome, so that no test within a group could clear them."""
        return [
            field
            for field in self.flagged
            if self.differs(field)
            and not self.moves(field)
            and self._overlap(field) < LEAST_OVERLAP
        ]

    @cached_property
    def flagged(self) -> list[Field]:
        """Those with any finding, the gravest first."""

        def gravity(field: Field) -> tuple[bool, ...]:
            differs, moves = self.differs(field), self.moves(field)
            return not (differs and moves), not differs, not any(one.is_score for one in moves)

        return sorted(
            (f for f in self.fields.found if self.differs(f) or self.moves(f)), key=gravity
        )

    @cached_property
    def distinct(self) -> list[Field]:
        """The flagged fields but for mirrors of earlier ones, as storage time often is of date."""
        ordered = [field.name for field in self.flagged if field.kind != "category"]
        alike = self.people.fields[ordered].corr("spearman", min_periods=len(self.people.case) // 2)
        mirrors = np.array(ordered)[np.tril(alike.abs() > MIRROR, -1).any(axis=1)].tolist()
        return [field for field in self.flagged if field.name not in mirrors]

    def _overlap(self, field: Field) -> float:
        values, case = self.people.fields[field.name], self.people.case
        one, other = values[case].dropna(), values[~case].dropna()
        return min(
            (a.isin(b) if field.kind == "category" else a.between(b.min(), b.max())).mean()
            for a, b in ((one, other), (other, one))
        )

    def against(self, field: Field, places: Sequence[int]) -> np.ndarray:
        """Each participant's results, as they are tested against this field."""
        return _by_person(self.people, self.fields, field, self.results.values[:, list(places)])


def _people(cohort: Cohort, fields: Fields) -> People:
    """Someone with rows in several groups counts in one: their first as a case, or their first."""
    rows = pd.DataFrame({"case": cohort.case, "group": cohort.group, "person": cohort.participant})
    first = rows.sort_values("case", ascending=False, kind="stable").groupby("person").first()
    person = first.index.get_indexer(pd.Index(cohort.participant))
    used = cohort.group == first["group"].to_numpy()[person]
    values = {
        field.name: comparability.by_participant(
            fields.values[field.name][used], person[used], field
        )
        for field in fields.found
    }
    case, group = first["case"].to_numpy(), first["group"].to_numpy()
    return People(used, person, case, group, pd.DataFrame(values, pd.RangeIndex(len(first))))


def _by_person(people: People, fields: Fields, field: Field, values: np.ndarray) -> np.ndarray:
    """The mean of the rows that gave the person's value of the field."""
    if len(people.person) == len(people.case):
        return values[np.argsort(people.person)]
    cells = fields.values[field.name]
    rows = people.used & cells.notna().to_numpy()
    if field.kind == "category":
        rows &= (cells == people.fields[field.name].to_numpy()[people.person]).to_numpy()
    means = pd.DataFrame(values[rows]).groupby(people.person[rows]).mean()
    # Single precision, so that the mean of equal values is still tied with them.
    return means.reindex(people.fields.index).to_numpy(np.float32).astype(float)


def _within_groups(
    people: People, fields: Fields, values: np.ndarray, seed: int
) -> Iterator[tuple[Field, str, Associations]]:
    groups = {str(name): people.group == name for name in sorted(set(people.group))}
    for field in fields.found if values.size else ():
        own, results = people.fields[field.name], _by_person(people, fields, field, values)
        is_category = field.kind == "category"
        for number, (group, members) in enumerate(groups.items()):
            rows = members & own.notna().to_numpy()
            distinct = own[rows].nunique()
            too_many = is_category and distinct > differences.MOST_LEVELS
            if rows.sum() >= LEAST_PEOPLE and distinct > 1 and not too_many:
                rng = unit_rng(seed, field.label, number)
                found = associations(
                    own[rows].to_numpy(), results[rows], is_category=is_category, rng=rng
                )
                if not np.isnan(found.p).all():
                    yield field, group, found


def _effect(field: Field, group: str, found: Associations, factor: int, first: int) -> Effect:
    best = int(np.lexsort((-np.abs(found.strength), found.p))[0])
    test = "Kruskal-Wallis" if field.kind == "category" else "Spearman"
    moved = np.flatnonzero(found.p * factor < ALPHA)
    return Effect(
        field,
        group,
        is_score=False,
        place=first + best,
        people=int(found.people[best]),
        strength=float(found.strength[best]),
        test=f"{test}, permuted" if found.permuted[best] else test,
        p=float(found.p[best]),
        corrected=min(float(found.p[best]) * factor, 1),
        moved=tuple((first + moved[np.argsort(found.p[moved])]).tolist()),
    )


def find(cohort: Cohort, fields: Fields, results: Results, seed: int) -> Findings:
    """Outcome, score and features share ALPHA equally, so many features cannot drown the rest."""
    people = _people(cohort, fields)
    classes = pd.Series(people.case).map({True: CASES})
    comparisons = [
        one
        for field in fields.found
        for one in comparability.of_field(field, people.fields[field.name], classes)
    ]
    raw = {one: one.found.p for one in comparisons if isinstance(one.found, Difference)}
    scores = int(results.has_score)
    of_score, of_features = (
        list(_within_groups(people, fields, values, seed))
        for values in (results.values[:, :scores], results.values[:, scores:])
    )
    families = sum(map(bool, (raw, of_score, of_features)))
    corrected = (differences.holm(list(raw.values())) * families).clip(max=1).tolist()
    effects, tests = [], len(raw)
    for blocks, first in ((of_score, 0), (of_features, scores)):
        size = sum(int(np.isfinite(found.p).sum()) for *_, found in blocks)
        tests += size
        effects += [
            replace(_effect(*block, size * families, first), is_score=blocks is of_score)
            for block in blocks
        ]
    by_comparison = dict(zip(raw, corrected, strict=True))
    return Findings(cohort, fields, results, people, comparisons, by_comparison, effects, tests)
