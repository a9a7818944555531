"""The answer, notes and methods for calls."""

from biomarker_science.analyses.agreement.findings import Findings, Pair
from biomarker_science.report import display
from biomarker_science.report.display import counted, percent
from biomarker_science.report.measures import INTERVAL_NAMES, listed, with_interval
from biomarker_science.stats.agreement import BOTH, NEITHER

# Reached when both labs call about 85% of the samples one way.
ONE_SIDED = 0.74

REPLICATE_RULES = {
    "unanimous": "a lab's call stands when its replicates agree, and is otherwise no call",
    "majority": "a lab's call is that of most of its replicates, and a tie is no call",
    "any_positive": "a lab's call is positive if any of its replicates is",
}


def answer(found: Findings) -> str:
    pairs, confidence = found.compared, found.settings.confidence
    if not pairs:
        return "No sample has a call from two labs, so there is no agreement to report."
    if len(pairs) > 1:
        summary = found.summary()
        ranges = [
            f"{name} ranged from {show(low)} to {show(high)}"
            for name, show in (("agreement", percent), ("kappa", display.decimal))
            if (low := summary[f"{name}_min"]) is not None
            and (high := summary[f"{name}_max"]) is not None
        ]
        fleiss = found.fleiss[found.rows.headline]
        overall = ""
        if fleiss.value is not None:
            overall = f"; Fleiss' kappa is {with_interval(fleiss, confidence, display.decimal)}"
        return f"Over {len(pairs)} pairs of labs, {listed(ranges)}{overall}."
    (pair,) = pairs
    observed, kappa = pair.found.observed, pair.found.kappa
    beyond_chance = (
        "kappa is undefined, as all calls are the same"
        if kappa.value is None
        else f"kappa is {with_interval(kappa, confidence, display.decimal)}"
    )
    return (
        f"{pair.name} agreed on {observed.hits:,} of the {counted(pair.compared, 'sample')} that "
        f"both called, or {with_interval(observed, confidence)}; {beyond_chance}."
    )


def notes(found: Findings) -> list[str]:
    calls = found.headline
    said = _one_sided(found.compared)
    if len(found.pairs) == 1 and (no_call := found.pairs[0].no_call):
        said.append(
            f"Measured by both labs but with no call from one or both: {counted(no_call, 'sample')}"
            ", counted below and not compared."
        )
    if replicated := int((calls.replicates > 1).sum()):
        said.append(
            f"Replicates within a lab count once: {REPLICATE_RULES[found.settings.replicates]}. "
            f"They disagreed in {int(calls.split.sum()):,} of {counted(replicated, 'set')}."
        )
    if any(pair.repeated for pair in found.pairs):
        said.append(
            "Some participants have several samples. Counts are of samples; intervals come from "
            "resampling participants."
        )
    if len(found.loci) == 1 and (pooled := found.loci[0].pooled).compared:
        observed = pooled.found.observed
        said.append(
            f"Marker by marker, the labs agreed at {observed.hits:,} of the {pooled.compared:,} "
            "loci informative in both, or "
            f"{with_interval(observed, found.settings.confidence)}. Another "
            f"{pooled.homozygous[0]:,} were homozygous in both, and do not count as agreement."
        )
    return said


def is_one_sided(pair: Pair) -> bool:
    return (pair.found.expected or 0) >= ONE_SIDED


def _one_sided(pairs: list[Pair]) -> list[str]:
    flagged = list(filter(is_one_sided, pairs))
    if not flagged:
        return []
    if len(pairs) > 1:
        return [
            f"In {len(flagged)} of the {len(pairs)} pairs nearly everything was called one way, so "
            f"chance alone would give {ONE_SIDED:.0%} agreement or more. Judge those by kappa and "
            "by agreement on the rarer call."
        ]
    found = flagged[0].found
    negative = found.counts[NEITHER] > found.counts[BOTH]
    common, rare = ("negative", "positive") if negative else ("positive", "negative")
    on_rare = (found.positive if negative else found.negative).value
    judge = (
        f"With no {rare} call, these samples cannot show that the labs agree on one."
        if on_rare is None
        else f"Judge by kappa and by {rare} percent agreement, which is {percent(on_rare)}."
    )
    return [
        f"Nearly everything was called one way ({common}), so chance alone would give "
        f"{percent(found.expected or 0)} agreement. {judge}"
    ]


def methods(found: Findings) -> str:
    settings = found.settings
    of = f" of {found.rows.data.label(found.rows.headline)}" if found.rows.headline else ""
    said = [
        f"Each pair of labs' calls{of} were compared on the samples that both called.",
        f"With replicates, {REPLICATE_RULES[settings.replicates]}; one with no call has no say.",
        "Expected agreement is that of labs that keep their positive rates but call independently.",
        "Positive percent agreement is 2a / (2a + b + c), where a samples are positive in both "
        "labs and b + c in one, so that neither lab is the reference; negative likewise.",
        f"Intervals are two-sided, at {display.stated_percent(settings.confidence)}: "
        f"{INTERVAL_NAMES[settings.interval]} for proportions, and for Cohen's kappa its range "
        "over the tables that Pearson's chi-square test (1 df) accepts.",
        "Fisher's exact test is two-sided, against independent calls.",
    ]
    if len(found.pairs) > 1:
        said.append(
            "Fleiss' kappa is over the samples that at least two labs called, each weighing the "
            "same. Its interval is Cohen's, at the sample size that its sandwich variance implies."
        )
    pooled = (loci.pooled for loci in found.loci)
    if any(pair.repeated for pair in (*found.pairs, *found.other_markers, *pooled)):
        said.append(
            f"Participants were resampled {settings.resamples:,} times with all their samples "
            f"(seed {settings.seed}), and intervals use the effective sample size that the "
            "resamples' variance implies."
        )
    return " ".join(said)
