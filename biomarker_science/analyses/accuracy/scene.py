"""From an accuracy analysis's findings to what its plots show."""

from biomarker_science.analyses.accuracy.findings import Findings
from biomarker_science.analyses.accuracy.plot import Point, Scene, short
from biomarker_science.analyses.accuracy.rivals import Equivalent, OtherTest
from biomarker_science.stats.predictive import FN, FP, TN, TP, Performance, performance
from biomarker_science.stats.tally import Tally


def scene_of(found: Findings) -> Scene:
    """Needs a curve."""
    assert found.curve
    assert found.operating
    assert found.prevalence is not None
    settings, at, resampled = found.settings, found.at, found.operating.resampled
    source = "the sample's, by design" if found.needs_prevalence else "the sample's"

    def at_plots_prevalence(table: Tally) -> Performance:
        """A table that lacks some of the curve's samples has another prevalence of its own."""
        whole = (table.total(TP, FN), table.total(FP, TN)) == (found.cases, found.controls)
        return performance(table, settings.prevalence if whole else found.prevalence)

    return Scene(
        found.marker,
        found.curve,
        found.auc,
        found.prevalence,
        source="set" if settings.prevalence else source,
        confidence=settings.confidence,
        repeated=found.cohort.repeated,
        limits=found.reading.limits,
        band=resampled.band if resampled and len(found.curve.tp) > 3 else None,
        at=(at.threshold, at_plots_prevalence(at.table)) if at else None,
        tests=[Point(_name(found, test), at_plots_prevalence(test.table)) for test in found.tests],
    )


def _name(found: Findings, test: OtherTest) -> str:
    name = short(test.calls.name)
    if not isinstance(test.equivalent, Equivalent):
        return name
    return f"{name}, nearest to {found.reading.limits.text(test.equivalent.threshold)}"
