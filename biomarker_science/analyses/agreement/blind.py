"""Agreement for a reader who knows whose samples these are and must not learn their results.

Such a reader chooses who is in a wave, and can subtract yesterday's totals from today's. So this
says only whether labs agreed, never which way: no positive count, and no kappa or expected
agreement, from which the positive rate follows.
"""

from biomarker_science.analyses.agreement.findings import Pair, find
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import AgreementSettings
from biomarker_science.executor import Executor
from biomarker_science.report import Cell, Column, Report, Table
from biomarker_science.report.display import counted, percent
from biomarker_science.report.measures import counts, interval_columns, with_interval


def _row(pair: Pair) -> list[Cell]:
    agreed = pair.found.observed
    return [
        pair.name,
        pair.compared,
        agreed.hits,
        pair.no_call,
        agreed.value,
        agreed.low,
        agreed.high,
    ]


def run_blind(data: Dataset, settings: AgreementSettings, executor: Executor) -> Report:
    """For the headline marker. At least one sample must have a call from two labs."""
    headline = data.table[data.table["marker"] == settings.marker]
    pairs = find(Dataset(headline), settings, executor).compared
    shares = [pair.found.observed.value or 0.0 for pair in pairs]
    summary = {"pairs": len(pairs), "agreement_min": min(shares), "agreement_max": max(shares)}
    answer = (
        f"Over {len(pairs)} pairs of labs, agreement ranged from {percent(min(shares))} to "
        f"{percent(max(shares))}."
    )
    if len(pairs) == 1:
        [pair] = pairs
        agreed = pair.found.observed
        summary |= {"compared": pair.compared, "agreement": shares[0]}
        answer = (
            f"{pair.name} agreed on {agreed.hits:,} of the {counted(pair.compared, 'sample')} that "
            f"both called, or {with_interval(agreed, settings.confidence, percent)}."
        )
    columns = [
        Column(title="Labs"),
        *counts("Called by both", "Agreed", "No call in one or both"),
        *interval_columns("Agreement", "percent", settings.confidence),
    ]
    return Report(
        title="Agreement between labs",
        answer=answer,
        notes=[
            *data.notes,
            "Positive counts and kappa stay sealed until unblinding; the QC reviewer sees them "
            "now. Agreement is high by chance alone when nearly all calls go one way.",
        ],
        summary=summary,
        tables=[
            Table(title="Samples run by two labs", columns=columns, rows=list(map(_row, pairs)))
        ],
    )
