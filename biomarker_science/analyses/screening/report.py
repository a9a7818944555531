"""The findings in words and a table."""

from itertools import compress

import numpy as np

from biomarker_science.analyses.screening.findings import Findings
from biomarker_science.report import Column, Table, display, measures
from biomarker_science.report.model import Cell

FIRST, ALL = 25, "Every feature"


def answer(found: Findings) -> str:
    hits, labels, names = found.hits, found.measured.labels, found.group_names
    between = "cases and controls" if found.settings.compare == "cases" else measures.listed(names)
    start = (
        f"{len(hits) or 'None':{',' if len(hits) else ''}} of "
        f"{display.counted(len(found.order), 'feature')} differ{'s' * (len(hits) < 2)} between "
        f"{between}{' within sites' * found.settings.within_site} at a false-discovery rate of "
        f"{display.stated_percent(found.settings.false_discovery_rate)}"
    )
    if not len(hits):
        best = found.order[0]
        return f"{start}; the nearest is {labels[best]}, with q {display.p_value(found.q[best])}."
    surest = measures.listed(labels[place] for place in hits[:5])
    return f"{start}{', led by' if len(hits) > 5 else ':'} {surest}."


def notes(found: Findings) -> list[str]:
    data, measured = found.cohort.data, found.measured
    said = [*data.notes, *measured.notes(), *measures.left_out_note(data.excluded), *found.notes]
    if untested := list(compress(measured.labels, np.isnan(found.tests.p))):
        said.append(f"Not tested, for too few values or no variation: {measures.listed(untested)}.")
    if found.effect == "ratio" and found.settings.effect == "auto":
        said.append(
            "Fold changes take the values as plain amounts. If they are in log2, set effect."
        )
    if len(found.sized) < len(found.order):
        said.append(
            f"With so many participants, only the first {len(found.sized):,} features have the "
            "size of their difference worked out. Name features to get theirs."
        )
    if len(found.hits):
        said.append(
            "The best of many features look better here than they will in new people. To judge a "
            "combination, let the signature or classifier choose among all features: one given "
            "only these hits reports too high an AUC."
        )
    return said


def _remark(found: Findings, place: int) -> str:
    remarks = {
        "Rough size": found.shift.is_rough[place],
        "Permuted": found.tests.permuted[place],
    }
    return "; ".join(compress(remarks, remarks.values()))


def ranking(found: Findings, *, whole: bool) -> Table:
    shift, order = found.shift, found.order if whole else found.order[:FIRST]
    sizes = np.array([shift.value, shift.low, shift.high])
    with np.errstate(over="ignore"):
        sizes = np.where(np.isfinite(sizes), 2**sizes if found.is_fold else sizes, np.nan)
    # Three decimals would show small differences as 0.
    is_small = not found.is_fold and bool(((np.abs(sizes) < 0.001) & (sizes != 0)).any())
    groups = found.group_names if (found.readings.bound < 0).any() else []
    shares = np.array([found.detected(name) for name in groups]).reshape(-1, len(found.auc))
    people, hits = (~np.isnan(found.readings.values)).sum(axis=0), len(found.hits)
    rows: list[list[Cell]] = [
        [
            *(rank, found.measured.labels[at], "Yes" if rank <= hits else "No", people[at]),
            *(float(f"{size:.4g}") if is_small else size for size in sizes[:, at]),
            *(found.auc[at], found.tests.p[at], found.q[at], *shares[:, at], _remark(found, at)),
        ]
        for rank, at in enumerate(order.tolist(), 1)
    ]
    size = "Fold change" if found.is_fold else "Difference"
    bounds = "" if groups else " No value is marked as a non-detect."
    if groups and found.cohort.data.is_normalized:
        bounds = " A value under its miRNA's floor counts as not detected, even if it had a Cq."
    return Table(
        title="All features, ranked" if whole else "Features, surest first",
        section=ALL if whole else "",
        note=f"{size} and AUC are of cases against controls: an AUC under 0.5 means lower in "
        "cases. q is the p-value adjusted for false discoveries; the intervals are not adjusted. "
        "A dash for a limit means that the data set none. A rough size rests on values beyond "
        "a limit of detection." + bounds,
        columns=[
            *measures.counts("Rank"),
            *(Column(title="Feature"), Column(title="Hit")),
            *measures.counts("Participants"),
            *measures.interval_columns(
                size, "number" if is_small else "decimal", found.settings.confidence
            ),
            Column(title="AUC", format="decimal"),
            *(Column(title=title, format="p") for title in ("p", "q")),
            *(Column(title=f"Detected: {name}", format="percent") for name in groups),
            Column(title="Remark"),
        ],
        rows=rows,
    )


def methods(found: Findings) -> str:
    names, data = found.group_names, found.cohort.data
    sizes = measures.listed(f"{name} (n = {(found.group == name).sum():,})" for name in names)
    test = "Mann-Whitney" if len(names) == 2 else "Kruskal-Wallis"
    said = [
        f"Each feature was compared between {sizes} by the two-sided {test} test, with ties "
        "allowed for and non-detects tied for the lowest rank. Blanks were left out.",
        f"A participant's samples were combined by the {data.combine} of their measured values; "
        "one with only non-detects counted as a non-detect." * found.cohort.repeated,
        "Ranks were taken within sites and combined with van Elteren's weights; AUC and size used "
        "only pairs from one site." * found.settings.within_site,
        "Where values were heavily tied or a group was very small, the p-value came from "
        "permutations." * bool(found.tests.permuted.any()),
        "P-values were adjusted by Benjamini and Hochberg's method. The size of a difference is "
        "the median of case minus control over all pairs (Hodges-Lehmann)"
        f"{', in log2,' * found.is_fold} with Moses's interval. It takes a non-detect at its "
        "limit, and the interval allows for any value below that.",
    ]
    return " ".join(filter(None, said))
