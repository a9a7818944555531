"""What the heat maps show, in words and tables."""

from collections.abc import Mapping, Sequence

from biomarker_science.analyses.peak_diagnostics.maps.findings import WINDOW, Group, Trend
from biomarker_science.report import Column, Table, look
from biomarker_science.report.display import counted, decimal, p_value, stated_percent
from biomarker_science.report.measures import counts

LEVEL = 0.05


def within(round: str) -> str:
    return f" in the {round} round" if round else ""


def answer(trends: Sequence[Trend], adjusted: Sequence[float | None]) -> str:
    peaks = counted(len({trend.mass for trend in trends}), "peak")
    tested = [(p, trend) for p, trend in zip(adjusted, trends, strict=True) if p is not None]
    if not tested:
        return f"The maps show {peaks}, but no trend with the date is tested: {trends[0].why}."
    p, first = min(tested, key=lambda pair: pair[0])
    if p >= LEVEL:
        groups = "any group" + " that could be tested" * (len(tested) < len(trends))
        return (
            f"No peak shown changes clearly with the collection date within {groups} (smallest "
            f"adjusted p = {p_value(p)}), which does not rule out a difference in storage between "
            "the groups."
        )
    assert first.rho is not None
    drifting = len({trend.mass for p, trend in tested if p < LEVEL})
    return (
        f"Of {peaks} shown, {drifting} change{'s' * (drifting == 1)} with the collection date "
        f"within a group, so storage could pass for disease: m/z {first.mass:.1f} is "
        f"{'lower' if first.rho > 0 else 'higher'} in older {first.group} samples"
        f"{within(first.round)} (Spearman's ρ = {decimal(first.rho)}, adjusted p "
        f"{'= ' * (p >= 0.0001)}{p_value(p)})."
    )


def _named(rounds: bool) -> list[Column]:
    return [Column(title="Round")] * rounds


def _short(height: float | None) -> float | None:
    return None if height is None else look.rounded([height], 4)[0]


def trends_table(trends: Sequence[Trend], adjusted: Sequence[float | None]) -> Table:
    named = bool(trends[0].round)
    gaps = {f"{t.group}{within(t.round)}: {t.why}." for t in trends if t.why}
    return Table(
        title="Peak height against collection date",
        note=" ".join(["The halves are by date, and give median heights.", *sorted(gaps)]),
        columns=[
            *_named(named),
            *(Column(title=title) for title in ("m/z", "Group")),
            *counts("Participants"),
            *(Column(title=title, format="number") for title in ("Earlier half", "Later half")),
            Column(title="Spearman's ρ", format="decimal"),
            Column(title="Adjusted p", format="p"),
        ],
        rows=[
            [
                *[t.round] * named,
                *(f"{t.mass:.1f}", t.group, t.people, _short(t.earlier), _short(t.later), t.rho, p),
            ]
            for t, p in zip(trends, adjusted, strict=True)
        ],
    )


def dates_table(by_round: Mapping[str, Sequence[Group]]) -> Table:
    def days(group: Group) -> list[str | None]:
        known = group.dates.dropna()
        if known.empty:
            return [None] * 3
        return [f"{day:%Y-%m-%d}" for day in (known.min(), known.median(), known.max())]

    named = "" not in by_round
    return Table(
        title="When each group was collected",
        note="Where the groups' dates differ, a peak that changes in storage tells them apart.",
        columns=[
            *_named(named),
            Column(title="Group"),
            *counts("Participants", "With no date"),
            *(Column(title=title) for title in ("Earliest", "Median", "Latest")),
        ],
        rows=[
            [*[round] * named, g.name, len(g.dates), int(g.dates.isna().sum()), *days(g)]
            for round, groups in by_round.items()
            for g in groups
        ],
    )


def methods(chosen: str, combined: str, visit: str | None) -> str:
    named = f' (or at "{visit}", outside a model\'s training round)' if visit else ""
    return (
        f"{chosen} A row is one participant at their earliest visit{named}, with the {combined} "
        "of their replicates' processed spectra. A cell is the highest intensity in its stretch "
        "of m/z. A peak has one colour scale in all its maps. Its height is the highest intensity "
        f"within {stated_percent(WINDOW)} of its mass, and is set against the collection date "
        "within each group by Spearman's correlation, with two-sided p-values adjusted by Holm's "
        "method over the whole table. After “Analytical Validation of Serum Proteomic Profiling "
        "for Diagnosis of Prostate Cancer: Sources of Sample Bias”."
    )
