"""Performance along a curve: at listed thresholds, and at those that a rule picks from the data."""

from dataclasses import dataclass

from biomarker_science.analyses.accuracy.scored import Scored
from biomarker_science.stats import roc_bootstrap, thresholds
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.predictive import Performance, performance
from biomarker_science.stats.roc_bootstrap import Aims, Resampled
from biomarker_science.stats.tally import Tally

LABELLED = 9
LISTED = 12

NOBODY = "Only calling nobody positive meets this aim."
EVERYBODY = "Only calling everybody positive meets this aim."
NO_BETTER = "No threshold does better than chance."


@dataclass(frozen=True)
class Chosen:
    """`apparent` is what these data show; `sensitivity` and `specificity` are corrected."""

    threshold: float
    apparent: Performance
    sensitivity: Estimate
    specificity: Estimate


@dataclass(frozen=True)
class Operating:
    """`listed` runs from lenient to strict. A rule that finds no threshold has its reason."""

    listed: dict[float, Tally]
    resampled: Resampled | None
    chosen: dict[str, Chosen | str]


def along(scored: Scored, aims: Aims) -> Operating:
    curve = scored.curve
    # Later ones win a shared point, so that the plot's labels can be looked up.
    shown = [*thresholds.spread(curve, LISTED), *thresholds.spread(curve, LABELLED)]
    points = {curve.point(threshold): threshold for threshold in shown}
    if not thresholds.is_discrete(curve) and len(points) > 1:
        points.pop(len(curve.tp) - 1, None)  # everybody is positive
    listed = [points[point] for point in sorted(points, reverse=True)]

    resampled = None
    if not scored.too_few:
        arrays = scored.value, scored.case, scored.participant
        resampled = roc_bootstrap.bootstrap(curve, *arrays, aims, **scored.options("ROC curve"))
    # With two values there is one threshold, and nothing to choose.
    choices = resampled.choices if resampled and len(curve.tp) > 3 else {}
    picked = {
        rule: thresholds.midway(curve, choice.point, scored.limits)
        for rule, choice in choices.items()
        if 0 < choice.point < len(curve.tp) - 1
    }
    wanted = [*listed, *picked.values()]
    tables = dict(
        zip(wanted, scored.tables("Thresholds", map(scored.positive, wanted)), strict=True)
    )

    chosen: dict[str, Chosen | str] = {}
    for rule, choice in choices.items():
        if rule not in picked:
            chosen[rule] = NO_BETTER if rule == "youden" else EVERYBODY if choice.point else NOBODY
            continue
        apparent = performance(tables[picked[rule]], None)
        chosen[rule] = Chosen(
            picked[rule],
            apparent,
            _lowered(apparent.sensitivity, choice.sensitivity_optimism),
            _lowered(apparent.specificity, choice.specificity_optimism),
        )
    return Operating({threshold: tables[threshold] for threshold in listed}, resampled, chosen)


def _lowered(share: Estimate, optimism: float) -> Estimate:
    """The interval moves with the estimate, but an end at 0 or 1 stays: nothing rules that out."""
    assert share.value is not None
    assert share.low is not None
    assert share.high is not None
    value, low, high = (
        min(max(apparent - optimism, 0.0), 1.0) for apparent in (share.value, share.low, share.high)
    )
    return Estimate(value, low if share.low else 0.0, high if share.high < 1 else 1.0)
