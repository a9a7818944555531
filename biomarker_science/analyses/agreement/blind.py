"""Agreement for a reader who knows whose samples these are and must not learn their results.

Such a reader chooses who is in a wave, and can subtract yesterday's totals from today's. So this
says only whether labs agreed, never which way: no positive count, and no kappa or expected
agreement, from which the positive rate follows. Of numbers it says only how many were close: a
mean, a spread, a coefficient or a count of bounds would give away the one sample that was added.
"""

from biomarker_science.analyses.agreement.findings import find
from biomarker_science.analyses.agreement.numbers.findings import closeness
from biomarker_science.analyses.agreement.rows import read
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import AgreementSettings
from biomarker_science.executor import Executor
from biomarker_science.report import Column, Report, Table
from biomarker_science.report.display import counted, percent, stated_percent
from biomarker_science.report.measures import counts, interval_columns, with_interval


def run_blind(data: Dataset, settings: AgreementSettings, executor: Executor) -> Report:
    """For the headline marker. At least one sample must have a result from two labs."""
    rows = read(Dataset(data.table[data.table["marker"] == settings.marker]), settings)
    if rows.called:
        pairs = find(rows, settings, executor).compared
        found = [(pair.name, pair.no_call, pair.found.observed) for pair in pairs]
        done, missing = "called", "No call"
        note = (
            "Positive counts and kappa stay sealed until unblinding; the QC reviewer sees them "
            "now. Agreement is high by chance alone when nearly all calls go one way."
        )
    else:
        found = closeness(rows, settings, executor)
        done, missing = "measured", "No result"
        note = (
            f"Two numbers agree if they differ by at most {stated_percent(settings.tolerance)} of "
            "their mean. Differences, plots and coefficients stay sealed until unblinding; the QC "
            "reviewer sees them now."
        )
    shares = [agreed.value or 0.0 for _, _, agreed in found]
    summary = {"pairs": len(found), "agreement_min": min(shares), "agreement_max": max(shares)}
    answer = (
        f"Over {len(found)} pairs of labs, agreement ranged from {percent(min(shares))} to "
        f"{percent(max(shares))}."
    )
    if len(found) == 1:
        [(name, _, agreed)] = found
        compared = agreed.total or 0
        summary |= {"compared": compared, "agreement": shares[0]}
        answer = (
            f"{name} agreed on {agreed.hits:,} of the {counted(compared, 'sample')} that "
            f"both {done}, or {with_interval(agreed, settings.confidence, percent)}."
        )
    table = Table(
        title="Samples run by two labs",
        columns=[
            Column(title="Labs"),
            *counts(f"{done.capitalize()} by both", "Agreed", f"{missing} in one or both"),
            *interval_columns("Agreement", "percent", settings.confidence),
        ],
        rows=[
            [name, agreed.total, agreed.hits, gaps, agreed.value, agreed.low, agreed.high]
            for name, gaps, agreed in found
        ],
    )
    return Report(
        title="Agreement between labs",
        answer=answer,
        notes=[*data.notes, note],
        summary=summary,
        tables=[table],
    )
