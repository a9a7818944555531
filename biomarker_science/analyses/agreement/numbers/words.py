"""The answer, notes and methods for numbers."""

from dataclasses import replace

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


def _uneven(found: Findings) -> list[str]:
    in_units = found.settings.model_copy(update={"differences": "absolute"})
    widening = [pair for pair in found.pairs if _widens(replace(pair, settings=in_units))]
    if not widening:
        return []
    said = (
        "Differences grow with the level, so the intervals of concordance and ICC may be too "
        "narrow."
    )
    if found.settings.differences == "percent":
        return [said]
    said += " Limits of agreement in the marker's unit then fit neither low nor high numbers."
    if len(found.pairs) > 1:
        return [f"{said} Set differences to percent."]
    in_percent = found.settings.model_copy(update={"differences": "percent"})
    limits = replace(widening[0], settings=in_percent).differences
    return [
        f"{said} As a percent of the two labs' mean, they are {limits.lower.value:.1f}% to "
        f"{limits.upper.value:.1f}%."
    ]


def notes(found: Findings) -> list[str]:
    cells, said = found.cells, _uneven(found)
    if bounds := int((cells.side != 0).sum()):
        said.append(
            f"Beyond the assay's range: {counted(bounds, 'result')}. Bounds are counted, not "
            "averaged, so the statistics describe only samples within the range."
        )
    if missing := int(cells.value.isna().sum()):
        said.append(f"Run but with no number: {counted(missing, 'result')}, counted below.")
    if failed := int((cells.runs - cells.n)[cells.value.notna()].sum()):
        said.append(f"With no number, and so left out of a mean: {counted(failed, 'replicate')}.")
    if (cells.n > 1).any():
        said.append(
            "Labs are compared on the means of their replicates, which agree better than single "
            "results do. The CVs are those of single results."
        )
    if found.rows.data.is_normalized:
        said.append("Differences are in cycles. CVs and the tolerance are of the amount, 2^−ΔCq.")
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
        "number on the first's, with rank intervals that are widened where the scatter is uneven. "
        "CVs come from a nested analysis of variance "
        "of the logarithms, with chi-square limits combined by MOVER. The share of close results "
        f"has the {INTERVAL_NAMES[settings.interval]} interval. Intervals are two-sided, at "
        f"{display.stated_percent(settings.confidence)}; where a participant has several samples, "
        "their number is divided by the statistic's design effect."
    )
