"""Tables and phrases that several analyses share."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from biomarker_science.report import display
from biomarker_science.report.model import Cell, Column, Format, Table
from biomarker_science.stats.estimate import Estimate

Measure = tuple[str, Estimate, Format]

INTERVAL_NAMES = {"exact": "exact (Clopper-Pearson)", "wilson": "Wilson score"}
NAMED_IN_A_LIST = 12


def measures_table(
    title: str, measures: Sequence[Measure], confidence: float, note: str = ""
) -> Table:
    """A row for each estimate. The note gains the reason for each gap."""
    rows: list[list[Cell]] = [
        [name, found.hits, found.total, found.value, found.low, found.high]
        for name, found, _ in measures
    ]
    gaps = [f"{name}: {found.why}" for name, found, _ in measures if found.why]
    return Table(
        title=title,
        note=" ".join(filter(None, [*gaps, note])),
        columns=[
            Column(title="Measure"),
            *counts("Count", "Of"),
            *interval_columns("Estimate", None, confidence),
        ],
        rows=rows,
        row_formats=[format for _, _, format in measures],
    )


def counts(*titles: str) -> list[Column]:
    return [Column(title=title, format="count") for title in titles]


def interval_columns(title: str, format: Format | None, confidence: float) -> list[Column]:
    level = display.stated_percent(confidence)
    return [Column(title=t, format=format) for t in (title, f"Lower {level}", f"Upper {level}")]


def left_out_note(left_out: Mapping[str, int]) -> list[str]:
    reasons = [f"{reason} ({n:,})" for reason, n in left_out.items() if n]
    rows = display.counted(sum(left_out.values()), "row")
    return [f"{rows} left out: {'; '.join(reasons)}."] if reasons else []


def with_interval(
    found: Estimate, confidence: float, show: Callable[[float], str] = display.percent
) -> str:
    """Such as `58.6% (95% CI 48.8% to 67.8%)`."""
    assert found.value is not None
    if found.low is None or found.high is None:
        return show(found.value)
    level = display.stated_percent(confidence)
    return f"{show(found.value)} ({level} CI {show(found.low)} to {show(found.high)})"


def listed(names: Iterable[str]) -> str:
    names = list(names)
    if len(names) > NAMED_IN_A_LIST:
        names[NAMED_IN_A_LIST - 1 :] = [f"{len(names) - NAMED_IN_A_LIST + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
