"""The answer, notes and methods for numbers."""

import numpy as np
from scipy.stats import spearmanr

from biomarker_science.analyses.agreement.numbers.findings import Findings, Pair
from biomarker_science.report import display
from biomarker_science.report.display import counted, decimal
from biomarker_science.report.measures import INTERVAL_NAMES, with_interval
from biomarker_science.stats.concordance import TOO_FEW


def rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.4g}")


def amount(value: float | None, found: Findings) -> str:
    """A difference between labs, on the scale that was asked for."""
    unit = "%" if found.settings.differences == "percent" else ""
    return display.number(rounded(value) or 0) + unit


def answer(found: Findings) -> str:
    confidence = found.settings.confidence
    pairs = [pair for pair in found.pairs if pair.differences.sd is not None]
    if not pairs:
        why = TOO_FEW if found.pairs else "No sample was measured in two labs."
        said = why.removesuffix(".") + ", so there is no agreement to report"
        if found.within_lab.value is not None:
            said += f"; the within-lab CV is {with_interval(found.within_lab, confidence)}"
        return said + "."
    if len(pairs) == 1:
        [pair] = pairs
        found_by = pair.differences
        mean, lower, upper = (
            amount(estimate.value, found)
            for estimate in (found_by.mean, found_by.lower, found_by.upper)
        )
        said = (
            f"On {counted(len(pair.numbers), 'sample')}, {pair.labs[0]} minus {pair.labs[1]} "
            f"averaged {mean}, with 95% limits of agreement from {lower} to {upper}"
        )
        if pair.ccc.value is not None:
            said += f"; Lin's concordance is {with_interval(pair.ccc, confidence, decimal)}"
        return said + "."
    values = [pair.ccc.value for pair in pairs if pair.ccc.value is not None]
    said = f"Over {len(pairs)} pairs of labs, Lin's concordance " + (
        f"ranged from {decimal(min(values))} to {decimal(max(values))}"
        if values
        else "is undefined, as the samples do not differ"
    )
    if found.icc.value is not None:
        said += f"; the ICC of all labs is {with_interval(found.icc, confidence, decimal)}"
    return said + "."


def _widens(pair: Pair) -> bool:
    level, difference = pair.numbers.mean(axis=1), pair.each_difference
    if not pair.differences.sd or pair.numbers.min() < 0:
        return False
    scatter = np.abs(difference - np.median(difference))
    if not (np.ptp(level) and np.ptp(scatter)):
        return False
    trend = spearmanr(level, scatter)
    return bool(trend.statistic > 0.2 and trend.pvalue < 0.01)


def notes(found: Findings) -> list[str]:
    cells, said = found.cells, []
    if found.settings.differences == "absolute" and any(map(_widens, found.pairs)):
        said.append(
            "Differences grow with the level, so one pair of limits is too wide for low numbers "
            "and too narrow for high ones. Set differences to percent."
        )
    if bounds := int((cells.side != 0).sum()):
        said.append(
            f"Beyond the assay's range: {counted(bounds, 'result')}. Bounds are counted, not "
            "averaged, so the statistics describe only samples within the range."
        )
    if missing := int(cells.value.isna().sum()):
        said.append(f"Run but with no number: {counted(missing, 'result')}, counted below.")
    if (cells.n > 1).any():
        said.append(
            "Labs are compared on the means of their replicates, which agree better than single "
            "results do. The CVs are those of single results."
        )
    if unlogged := len(found.numbers) - len(found.above_zero):
        said.append(f"At or below zero, and so left out of the CVs: {counted(unlogged, 'result')}.")
    if cells.participant.nunique() < cells["sample"].nunique():
        said.append(
            "Some participants have several samples, so the intervals for numbers use an effective "
            "sample size."
        )
    return said


def methods(found: Findings) -> str:
    settings = found.settings
    of = f" for {found.rows.data.label(found.rows.headline)}" if found.rows.headline else ""
    scale = ", as a percent of their mean" if settings.differences == "percent" else ""
    return (
        f"Each pair of labs' numbers{of} were compared on the samples with a number from both; "
        "replicates were averaged, and a set with a bound in it counted as a bound. Differences "
        f"are the first lab's less the second's{scale}. Bland-Altman limits of agreement are their "
        "mean ± 1.96 SD, with exact intervals for normal differences. Lin's concordance has its "
        "interval on Fisher's z scale. The ICC is two-way, for absolute agreement of one "
        "measurement, ICC(2,1), with the F interval. The Passing-Bablok line is the second lab's "
        "number on the first's, with rank intervals. CVs come from a nested analysis of variance "
        "of the logarithms, with chi-square limits combined by MOVER. The share of close results "
        f"has the {INTERVAL_NAMES[settings.interval]} interval. Intervals are two-sided, at "
        f"{display.stated_percent(settings.confidence)}; where a participant has several samples, "
        "their number is divided by the statistic's design effect."
    )
