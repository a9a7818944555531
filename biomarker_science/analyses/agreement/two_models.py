"""Two classifiers' agreement between labs in one matrix, from the finished report of each.

It only rearranges what those reports say, so a blind reader learns nothing more from it.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from biomarker_science.analyses.agreement.matrix import POSITIVE_RATES, cell, lab_by_lab
from biomarker_science.report import Column, Report, Table
from biomarker_science.report.display import percent

SEALED = (
    "Expected agreement, tests and positive counts stay sealed until unblinding; the QC reviewer "
    "sees them now. Agreement is high by chance alone when nearly all calls go one way."
)
NOT_ACCURACY = "Labs can agree on calls that are wrong. Only the validation shows accuracy."
Pairs = dict[tuple[str, str], dict[str, Any]]


def _is_blind(report: Report) -> bool:
    return "pairs" not in report.artifacts


def _pairs(report: Report, labs: Sequence[str]) -> Pairs:
    if not _is_blind(report):
        return {(pair["first"], pair["second"]): pair for pair in report.artifacts["pairs"]}
    [table] = report.tables
    place = [column.title for column in table.columns].index("Agreement")
    named = {" and ".join(two): two for two in combinations(sorted(labs), 2)}
    found: Pairs = {}
    for row in table.rows:
        # A lab may have been renamed since.
        first, _, second = str(row[0]).partition(" and ")
        found[named.get(str(row[0]), (first, second))] = {"agreement": row[place]}
    return found


def _cell(pair: Mapping[str, Any]) -> str | None:
    if "expected" in pair:
        return cell(pair)
    return None if pair["agreement"] is None else percent(pair["agreement"])


def _known(pairs: Pairs, name: str) -> list[float]:
    return [pair[name] for pair in pairs.values() if pair.get(name) is not None]


def _span(shares: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys([percent(min(shares)), percent(max(shares))]))


def _said(name: str, pairs: Pairs) -> str:
    expected = _known(pairs, "expected")
    chance = f" (by chance, {_span(expected)})" if expected else ""
    return f"{_span(_known(pairs, 'agreement'))} of samples under {name}{chance}"


def _positive_rates(reports: Mapping[str, Report]) -> list[Table]:
    tables = {n: t for n, r in reports.items() for t in r.tables if t.title == POSITIVE_RATES}
    rates = {
        name: {c.title: rate for c, rate in zip(t.columns[1:], t.rows[0][1:], strict=True)}
        for name, t in tables.items()
    }
    labs = sorted({lab for by_lab in rates.values() for lab in by_lab})
    return [
        Table(
            title=POSITIVE_RATES,
            note="Of all the samples that a lab called.",
            columns=[Column(title=title) for title in ("Model", *labs)],
            rows=[[name, *map(by_lab.get, labs)] for name, by_lab in rates.items()],
        )
    ] * bool(rates)


def side_by_side(reports: Mapping[str, Report], labs: Sequence[str]) -> Report:
    """`reports` are two, by the model's name: the first goes above the diagonal."""
    found = {name: _pairs(report, labs) for name, report in reports.items()}
    above, below = ({two: _cell(pair) for two, pair in half.items()} for half in found.values())
    is_blind = any(map(_is_blind, reports.values()))
    # A blind report's last note is its own way of saying what is sealed.
    notes = [n for r in reports.values() for n in (r.notes[:-1] if _is_blind(r) else r.notes)]
    shared = [note for note in dict.fromkeys(notes) if notes.count(note) > 1]
    own = [f"{name}: {n}" for name, r in reports.items() for n in r.notes if notes.count(n) == 1]
    return Report(
        title=" and ".join(reports),
        answer=f"Two labs agreed on {', and on '.join(_said(*half) for half in found.items())}.",
        notes=[*shared, *own, SEALED if is_blind else NOT_ACCURACY],
        summary={
            f"{side}_{end.__name__}": end(_known(half, "agreement"))
            for side, half in zip(("above", "below"), found.values(), strict=True)
            for end in (min, max)
        },
        tables=[lab_by_lab(above, below, list(reports)), *_positive_rates(reports)],
    )
