"""The stratum to leave out for each finding, as row filters that any analysis can take."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from biomarker_science.analyses.bias.findings import Findings
from biomarker_science.analyses.columns import as_typed
from biomarker_science.analyses.filters import filtered
from biomarker_science.design.comparability import ALPHA, DAY, EPOCH, as_text
from biomarker_science.design.fields import Field
from biomarker_science.refusal import Refusal
from biomarker_science.report import Repeat, display
from biomarker_science.report.measures import listed
from biomarker_science.stats.association import ranks

LEAST_KEPT = 10
MOST_CUTS = 40
YEARS_TO_CUT_BY_YEAR = 4


@dataclass(frozen=True)
class Offer:
    """`kept` marks the cohort's rows that pass. `cuts` are the filters' bounds, for a figure."""

    field: Field
    repeat: Repeat
    kept: np.ndarray
    cases: int
    controls: int
    cuts: tuple[float, ...]


@dataclass(frozen=True)
class _Search:
    """People with the field recorded. `target` is what should stop depending on the field."""

    values: np.ndarray
    case: np.ndarray
    target: np.ndarray

    def only(self, rows: np.ndarray) -> "_Search":
        return _Search(self.values[rows], self.case[rows], self.target[rows])

    def worth(self, rows: np.ndarray) -> float:
        """The information that these people hold on a difference between the classes."""
        cases, controls = (rows & self.case).sum(), (rows & ~self.case).sum()
        return cases * controls / (cases + controls) if min(cases, controls) >= LEAST_KEPT else 0

    def chi_squared(self, split: np.ndarray) -> float:
        if not (np.ptp(split.astype(float)) and np.ptp(self.target)):
            return 0
        return float((len(split) - 1) * np.corrcoef(split, self.target)[0, 1] ** 2)


def _search(found: Findings, field: Field) -> _Search:
    """Where the classes differ, results play no part: the choice cannot then favour the test."""
    values, people = found.people.fields[field.name], found.people
    target = people.case.astype(float)
    if not found.differs(field):
        result = found.against(field, [found.moves(field)[0].place])[:, 0]
        target = pd.Series(result).groupby(people.group).rank(pct=True).to_numpy()
    known = values.notna().to_numpy() & ~np.isnan(target)
    return _Search(values.to_numpy(), people.case, target).only(known)


def _cuts(values: np.ndarray, field: Field) -> np.ndarray:
    """Bounds that a person would write: a new year, a day, a round number."""
    inner = np.quantile(values, np.linspace(0, 1, MOST_CUTS + 1)[1:], method="higher")
    distinct = np.unique(values)
    cuts = distinct if len(distinct) <= MOST_CUTS else inner
    if field.kind != "date":
        digits = 1 - int(np.floor(np.log10(np.ptp(cuts) or 1)))
        return np.unique(cuts if cuts is distinct else cuts.round(digits))
    first, last = ((EPOCH + day * DAY).year for day in (distinct[0], distinct[-1]))
    if last - first < YEARS_TO_CUT_BY_YEAR:
        return np.unique(np.floor(cuts))
    return np.array([(pd.Timestamp(y, 1, 1) - EPOCH) / DAY for y in range(first + 1, last + 1)])


def _window(search: _Search, field: Field) -> dict[str, float]:
    """Cut where the target changes most, keep the better side, and go on while a trend stays."""
    bounds, cuts = {}, _cuts(search.values, field)
    while len(cuts):
        cut = max(cuts, key=lambda cut: search.chi_squared(search.values >= cut))
        above = search.values >= cut
        side, rows = max(((">=", above), ("<", ~above)), key=lambda pair: search.worth(pair[1]))
        if rows.all() or not search.worth(rows):
            break
        bounds[side], search = float(cut), search.only(rows)
        if special.chdtrc(1, search.chi_squared(ranks(search.values))) >= ALPHA:
            break
    return bounds


def _dropped(search: _Search) -> list[str]:
    """Values that lack a class, then the most unusual one, for as long as the rest differ."""
    sizes = pd.crosstab(search.values, search.case)
    # A few people of one class are no sign of anything: small batches are often so by chance.
    lacking = sizes[(sizes == 0).any(axis=1) & (sizes.sum(axis=1) >= LEAST_KEPT / 2)]
    dropped = list(lacking.index) if set(search.target) <= {0, 1} else []
    if not search.worth(rows := ~np.isin(search.values, dropped)):
        return []
    while True:
        search = search.only(rows)
        levels = pd.Series(search.target - search.target.mean()).groupby(search.values)
        sums, n = levels.sum(), levels.size()
        spread = search.target.var(ddof=1)
        if len(n) < 2 or not spread:
            return sorted(dropped)
        if dropped and special.chdtrc(len(n) - 1, (sums**2 / n).sum() / spread) >= ALPHA:
            return sorted(dropped)
        level = (sums**2 / n).idxmax()
        if not search.worth(rows := search.values != level):
            return sorted(dropped)
        dropped.append(level)


def _offer(found: Findings, field: Field) -> Offer | None:
    search, data = _search(found, field), found.cohort.data
    column, bounds = as_typed(data, field.name), {}
    if field.kind == "category":
        dropped = _dropped(search)
        where = [f"{column}!={'|'.join(dropped)}"] if dropped else []
        without = listed(dropped)
    else:
        bounds = _window(search, field)
        written = {side: as_text(cut, field, digits=15) for side, cut in sorted(bounds.items())}
        where = [f"{column}{side}{cut}" for side, cut in written.items()]
        words = ("before {}", "from {} on") if field.kind == "date" else ("under {}", "{} or more")
        without = " or ".join(
            words[side == "<"].format(written[side]) for side in reversed(written)
        )
    if not where:
        return None
    try:
        passed = filtered(replace(data, table=data.table[[field.name]]), where).table.index
    except Refusal:  # a name or a value that no filter can spell, such as one with a bar in it
        return None
    kept = data.table.index.isin(passed)
    people = found.people
    stay = people.case[np.unique(people.person[kept & people.used])]
    cases, controls = int(stay.sum()), int((~stay).sum())
    label = (
        f"Leave out those whose {field.in_a_sentence} is {without} "
        f"(keeps {display.counted(cases, 'case')} and {display.counted(controls, 'control')})"
    )
    repeat = Repeat(label=label, where=where)
    return Offer(field, repeat, kept, cases, controls, tuple(bounds.values()))


def offers(found: Findings) -> Iterator[Offer]:
    """One for each field with a finding, unless too few would be left or it repeats another."""
    seen = set()
    for field in found.distinct:
        if (offer := _offer(found, field)) and offer.kept.tobytes() not in seen:
            seen.add(offer.kept.tobytes())
            yield offer
